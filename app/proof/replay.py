"""Does a change again, or undoes it, by a three-way merge that checks nothing out."""

import time
from collections.abc import Sequence
from contextlib import suppress

from app.core.reverts.verdicts import Replay
from app.proof.git import GitFailed, GitTimedOut
from app.proof.store import MISSING_FILE, MOST_FILES, TOO_MANY_FILES, CannotProve, Span, Store, mirrored

MOST_TARGETS = 100
MOST_SECONDS = 120


def replay(store: Store, landing: Span, target: Span) -> Replay:
    """Whether undoing the target before the landing gives exactly the tree after it."""
    changes = store.changes(landing)
    _check_size(store, [landing, target])
    if changes and changes == mirrored(store.changes(target)):
        return Replay.MATCHES
    before, after = _trees(store, landing)
    tree = undo(store, target, before)
    if tree is None:
        return Replay.CONFLICTS
    return Replay.MATCHES if tree == after != before else Replay.DIFFERS


def may_match(store: Store, landing: Span, target: Span) -> bool:
    """Rules out a replay from paths alone, which spares most of them."""
    ours, theirs = store.changes(landing), store.changes(target)
    untouched = [path for path in theirs if path not in ours]
    if len(ours) > len(theirs):
        return False
    # Each file of the target that the landing leaves alone must have been undone before, or have moved.
    held = store.files_at(landing[0], untouched)
    for path, blob in held.items():
        _, _, old, new, _ = theirs[path].split()
        if blob == new != old:
            return False
    return ours.keys() <= theirs.keys() or len(held) < len(untouched)


def replay_group(store: Store, landing: Span, targets: Sequence[Span]) -> list[Span]:
    """Undoes the targets in turn. If that gives the landing's tree, returns those that changed it."""
    _check_size(store, [landing, *targets])
    deadline = time.monotonic() + MOST_SECONDS
    tree, after = _trees(store, landing)
    members = []
    for target in targets:
        undone = undo(store, target, tree, deadline)
        if undone and undone != tree:
            tree = undone
            members.append(target)
    return members if tree == after else []


def undo(store: Store, change: Span, tree: str, deadline: float | None = None) -> str | None:
    """The tree with the change taken out, or None if that conflicts."""
    base, tip = change
    return apply(store, (tip, base), tree, deadline)


def apply(store: Store, change: Span, tree: str, deadline: float | None = None) -> str | None:
    """The tree with the change made, or None if that conflicts."""
    base, tip = change
    # Before git 2.40 `merge-tree` takes no merge base, so two throwaway children of `base` fix it.
    ours, theirs = (store.git.write_commit(side, base) for side in (tree, store.tree(tip)))
    deadline = deadline or time.monotonic() + MOST_SECONDS
    with suppress(GitFailed):
        return _merge(store, ours, theirs, deadline)
    # Git lacks a file. Mostly one that both sides changed, but following a move takes all that came and went.
    wanted, since = store.changes(change), store.changes((base, ours))
    shared = [*wanted.values(), *(since[path] for path in since.keys() & wanted.keys())]
    moved = [record for record in since.values() if record[-1] in "AD"]
    fetching = time.monotonic()
    complete = store.load_blobs(shared)
    deadline += time.monotonic() - fetching
    with suppress(GitFailed):
        return _merge(store, ours, theirs, deadline)
    if len(moved) > MOST_FILES:
        raise CannotProve(TOO_MANY_FILES)
    fetching = time.monotonic()
    complete &= store.load_blobs(moved)
    try:
        return _merge(store, ours, theirs, deadline + time.monotonic() - fetching)
    except GitFailed:
        if complete:
            raise
        raise CannotProve(MISSING_FILE) from None


def _merge(store: Store, ours: str, theirs: str, deadline: float) -> str | None:
    try:
        status, output = store.git.attempt(
            "merge-tree", "--write-tree", "--no-messages", ours, theirs, timeout=deadline - time.monotonic()
        )
    except GitTimedOut:
        raise CannotProve(f"the replay takes more than {MOST_SECONDS} s") from None
    if not output:
        raise GitFailed("git merge-tree gave no tree.")
    return None if status else output.strip()


def _trees(store: Store, span: Span) -> tuple[str, str]:
    return store.tree(span[0]), store.tree(span[1])


def _check_size(store: Store, spans: Sequence[Span]) -> None:
    if len({path for span in spans for path in store.changes(span)}) > MOST_FILES:
        raise CannotProve(TOO_MANY_FILES)
