"""Finds the stacked pull requests whose work goes when their carrier is reverted."""

from collections.abc import Iterator
from contextlib import suppress

from app.core.github import Pull
from app.core.reverts.edits import overlap
from app.proof.history import History
from app.proof.landings import Landing
from app.proof.replay import undo
from app.proof.store import CannotProve, Store
from app.proof.targets import Targets

_MOSTLY = 0.5
_MOST_REWRITTEN = 100


def taken_out(
    history: History, targets: Targets, revert: Landing, carrier: Landing, whole: bool, default_branch: str
) -> tuple[int, ...]:
    """`whole` says that the revert undoes all of the carrier."""
    found = []
    for pull in _stacked_on(history, carrier, default_branch):
        with suppress(CannotProve):
            if (landing := targets.landing_of(pull)) and _goes(
                history.store, landing, carrier, revert, whole
            ):
                found.append(pull.number)
    return tuple(sorted(found))


def _stacked_on(history: History, carrier: Landing, default_branch: str) -> Iterator[Pull]:
    assert history.pulls is not None
    waiting = list(carrier.pulls)
    seen = {pull.number for pull in waiting}
    own = {commit.id for commit in (*carrier.commits, *carrier.merged)}
    while waiting:
        below = waiting.pop()
        ended = below.merged_at or below.closed_at
        if below.from_fork or below.head_ref == default_branch or ended is None:
            continue
        own |= {commit.id for commit in history.originals.of(below) or ()}
        merged = [
            pull
            for pull in history.pulls.merged_into([below.head_ref])
            if pull.number not in seen and pull.merged_at and pull.merged_at <= ended
        ]
        # Rebasing the carrier's branch gives the carried commits new ids, so the latest are tried regardless.
        merged.sort(key=lambda pull: (pull.merged_at, pull.number), reverse=True)
        for rank, pull in enumerate(merged):
            commit = pull.merge_commit_sha
            if commit in own or (rank < _MOST_REWRITTEN and commit not in history.holding):
                seen.add(pull.number)
                waiting.append(pull)
                yield pull


def _goes(store: Store, carried: Landing, carrier: Landing, revert: Landing, whole: bool) -> bool:
    work, undoing = store.changes(carried.span), store.changes(revert.span)
    shared = {path: undoing[path] for path in undoing.keys() & work.keys()}
    if not shared:
        return False
    found = overlap(store.edits(work), store.edits(shared))
    if found.share >= _MOSTLY or not whole:
        return found.share >= _MOSTLY
    # Later commits reworked it. It was still there unless undoing it on the carrier changes nothing.
    return bool(found.undone) and undo(store, carried.span, carrier.tip.tree) != carrier.tip.tree
