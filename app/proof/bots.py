"""Tells whether a landing is the work of a pull request that was closed without merging."""

from contextlib import suppress

from app.core.github import Pull
from app.proof.replay import apply
from app.proof.store import CannotProve, Span, Store


def lands_work_of(store: Store, landing: Span, pull: Pull) -> bool:
    """Replays the pull request's change. The answer is noted in the cache, as every sync asks again."""
    note = store.git.folder / "upheld-landed" / "-".join([*landing, pull.head_sha])
    with suppress(FileNotFoundError):
        if said := note.read_text():
            return said == "yes"
    matches = _replays(store, landing, pull.head_sha)
    with suppress(FileNotFoundError):
        note.parent.mkdir(exist_ok=True)
        note.write_text("yes" if matches else "no")
    return matches


def _replays(store: Store, landing: Span, head: str) -> bool:
    before, after = landing
    fork = store.git.attempt("merge-base", before, head)[1].strip()
    changes = store.changes(landing)
    if not fork or not changes:
        return False
    if store.changes((fork, head)) == changes:
        return True
    try:
        return apply(store, (fork, head), store.tree(before)) == store.tree(after)
    except CannotProve:
        return False
