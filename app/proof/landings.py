"""A landing, and how its bounds are found from a pull request's original commits."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from app.core.github import Pull
from app.core.reverts.references import own_number, split_message
from app.proof.store import CannotProve, Commit, Span, Store
from app.proof.values import Landed

# GitHub writes all of a rebase's commits at once.
_ONE_REBASE_SECONDS = 600


@dataclass(eq=False, slots=True)
class Landing:
    commits: list[Commit]
    """Its first-parent commits, oldest first."""
    base: str
    """The commit before it. A root commit is its own base, and so changes nothing."""
    pulls: list[Pull] = field(default_factory=list)
    merged: Sequence[Commit] = ()
    """The commits that it brought in by merging."""
    opened: bool = False
    """A pushed merge. The commits on both of its sides are landings, so it says nothing of its own."""
    bounded: bool = True
    """False if it may be the end of a rebase whose original commits are lost."""
    depth: int = 0
    """How many landings follow it on the branch."""

    @property
    def tip(self) -> Commit:
        return self.commits[-1]

    @property
    def span(self) -> Span:
        return self.base, self.commits[-1].id

    @property
    def subject(self) -> str:
        return split_message(self.tip.message)[0]

    @property
    def is_pushed_commit(self) -> bool:
        return not self.pulls and len(self.tip.parents) == 1 and own_number(self.subject) is None

    def landed(self, pulls: Iterable[Pull]) -> Landed:
        numbers = tuple(sorted({pull.number for pull in pulls}))
        commits = tuple(commit.id for commit in self.commits)
        return Landed(self.tip.id, commits, committed_at(self.tip), self.subject, numbers)


def committed_at(commit: Commit) -> datetime:
    return datetime.fromtimestamp(commit.committed, UTC)


def lands_on(pull: Pull) -> str:
    return pull.stack_base_ref or pull.base_ref


def reachable(
    tips: Iterable[str], commits: Mapping[str, Commit], taken: Collection[str] = ()
) -> list[Commit]:
    """Those of `commits` that the tips reach without passing one that is taken, children first."""
    found: dict[str, Commit] = {}
    waiting = list(tips)
    while waiting:
        commit = commits.get(waiting.pop())
        if commit and commit.id not in found and commit.id not in taken:
            found[commit.id] = commit
            waiting += commit.parents
    return list(found.values())


class Originals:
    """The commits that pull requests had before they were squashed or rebased onto a branch."""

    def __init__(self, store: Store, head: str) -> None:
        self._store = store
        self._head = head
        self._by_head: dict[str, list[Commit] | None] = {}

    def load(self, pulls: Iterable[Pull]) -> None:
        """One fetch and one walk for them all."""
        wanted = [pull for pull in pulls if pull.head_sha not in self._by_head]
        held = self._store.obtain_heads(wanted)
        commits = self._store.log(held, [self._head]) if held else {}
        for pull in wanted:
            self._by_head[pull.head_sha] = (
                reachable([pull.head_sha], commits) if pull.head_sha in held else None
            )

    def of(self, pull: Pull) -> list[Commit] | None:
        """None if they cannot be had."""
        self.load([pull])
        return self._by_head[pull.head_sha]


def written_together(older: Commit, newer: Commit) -> bool:
    """Whether one rebase could have written both."""
    return len(older.parents) == len(newer.parents) == 1 and older.committer == newer.committer


def rebased_range(store: Store, line: Iterator[Commit], originals: Sequence[Commit]) -> list[Commit]:
    """From a line of commits, newest first, takes the run that repeats the original commits.

    A rebase drops a commit that the branch already has, and that earlier copy is not part of the run.
    """
    waiting = [commit for commit in originals if len(commit.parents) == 1]
    found = [next(line)]
    if len(waiting) < 2:
        return found
    # A rebase keeps each subject and author's date, which spares fetching files. A bot may rewrite both.
    keeps_names = _namesake(found[0], waiting) is not None
    original_of = _namesake if keeps_names else partial(_same_patch, store)
    while original := original_of(found[-1], waiting):
        waiting.remove(original)
        commit = next(line, None) if waiting else None
        if not commit or not written_together(commit, found[-1]) or _is_set_apart(commit, found):
            return found
        found.append(commit)
    return found[:-1] or found


def pushed_range(line: Iterator[Commit], is_own: Callable[[Commit], bool]) -> list[Commit]:
    """The same for a pull request whose very commits were pushed onto the branch."""
    found = [next(line)]
    for commit in line:
        if len(commit.parents) != 1 or not is_own(commit):
            break
        found.append(commit)
    return found


def same_change(store: Store, one: Span, other: Span) -> bool:
    """A patch id: the same lines come and go in the same files, wherever they stand."""
    first, second = store.changes(one), store.changes(other)
    if first == second or first.keys() != second.keys():
        return first == second
    try:
        return store.edits(first) == store.edits(second)
    except CannotProve:
        return False


def _namesake(commit: Commit, originals: list[Commit]) -> Commit | None:
    subject = split_message(commit.message)[0]
    alike = (each for each in originals if each.authored == commit.authored)
    return next((each for each in alike if split_message(each.message)[0] == subject), None)


def _same_patch(store: Store, commit: Commit, originals: list[Commit]) -> Commit | None:
    store.load_changes((each.parents[0], each.id) for each in [commit, *originals])
    span = (commit.parents[0], commit.id)
    return next((each for each in originals if same_change(store, span, (each.parents[0], each.id))), None)


def _is_set_apart(commit: Commit, run: list[Commit]) -> bool:
    """Whether the run was written at one go, and this commit at another time."""
    times = [each.committed for each in run]
    at_one_go = len(run) > 1 and max(times) - min(times) <= _ONE_REBASE_SECONDS
    return at_one_go and abs(times[-1] - commit.committed) > _ONE_REBASE_SECONDS
