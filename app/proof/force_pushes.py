"""Finds the merged pull requests whose work a force push took off their branch."""

from collections.abc import Iterable, Iterator

from app.core.github import Pull
from app.core.reverts.edits import overlap
from app.core.reverts.references import own_number
from app.proof.history import History
from app.proof.landings import Landing, same_change
from app.proof.replay import undo
from app.proof.store import CannotProve, Store
from app.proof.targets import RECENT, Targets

_MOSTLY = 0.5


def forced_off(
    history: History, targets: Targets, pulls: Iterable[Pull]
) -> Iterator[tuple[Pull, Landing | None]]:
    """Of pull requests whose commits the branch lacks, those whose work was not written again in new ones."""
    store = history.store
    history.extend_to(RECENT)
    recent = history.landings[:RECENT]
    for pull in pulls:
        landing = targets.landing_of(pull)
        if landing is None:
            if not any(own_number(each.subject) == pull.number for each in recent):
                yield pull, None
        elif store.changes(landing.span) and not _survives(store, landing, recent):
            yield pull, landing


def _survives(store: Store, landing: Landing, recent: list[Landing]) -> bool:
    store.load_changes(each.span for each in recent)
    if any(same_change(store, landing.span, each.span) for each in recent):
        return True
    head = recent[0].tip
    try:
        without = undo(store, landing.span, head.tree)
        if without is not None:
            return without != head.tree
        # The files have moved on, so count the lines that the head no longer has.
        work, since = store.changes(landing.span), store.changes((landing.tip.id, head.id))
        lost = {path: since[path] for path in since.keys() & work.keys()}
        return overlap(store.edits(work), store.edits(lost)).share < _MOSTLY
    except CannotProve:
        return False
