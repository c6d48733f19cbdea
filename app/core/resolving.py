"""From a run's keys to the fate of its pull requests. Names, branch keys and stacks resolve here alone."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct, field

from app.core.facts import RunFacts
from app.core.keys import GITHUB_TYPES, RecordKey, split_github_key
from app.core.ledger import GitHubFacts, Holder, Ledger, PullFacts, RevertFacts

# GitHub's times are whole seconds, and the window includes its last one.
LAST_SECOND = timedelta(seconds=1)
# A run may create the repository in which it then opens a pull request.
_CREATION_GRACE = timedelta(hours=1)


class PullState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    MERGED = "merged"
    REVERTED = "reverted"


class Fate(Struct, frozen=True):
    """What became of one pull request, under one agent's window."""

    record_key: RecordKey
    ledger: Ledger
    pull: PullFacts
    state: PullState
    carrier: PullFacts | None = None
    """The last pull request of the stack that carries this one."""
    matures_at: datetime | None = None
    mature: bool = False
    reverts: Sequence[RevertFacts] = ()
    """All that undo it, oldest first, whether or not they count."""
    reverted_by: RevertFacts | None = None

    @property
    def name(self) -> str:
        return f"{self.ledger.full_name}#{self.pull.number}"


class Resolved(Struct):
    fates: list[Fate]
    """One for each pull request, however many keys name it."""
    by_key: dict[RecordKey, Fate]
    unread: list[RecordKey]
    """Keys of repositories that this workspace does not read."""
    unknown: list[RecordKey]
    """Keys of a picked repository for which no pull request is known."""
    wanted: list[tuple[int, str]]
    """What to ask GitHub about: a repository, and `#number` or `:branch`."""
    repository_id: int | None = None
    """The first picked repository that a key names."""
    unopened: set[RecordKey] = field(default_factory=set)
    """The unknown that are branches, from which no pull request has been opened."""


def resolve(run: RunFacts, github: GitHubFacts, window: timedelta) -> Resolved:
    resolved = Resolved([], {}, [], [], [])
    fates: dict[tuple[int, int], Fate] = {}
    for record_key in run.record_keys:
        if record_key.type not in GITHUB_TYPES:
            continue
        name, part = split_github_key(record_key)
        repository_id = run.hosted_in or holder_of(github.holders.get(name, ()), run)
        if repository_id is None or (ledger := github.ledgers.get(repository_id)) is None:
            resolved.unread.append(record_key)
            continue
        resolved.repository_id = resolved.repository_id or repository_id
        if (pull := _find_pull(ledger, part, run.began_at, resolved.wanted)) is None:
            (resolved.unread if ledger.unreadable else resolved.unknown).append(record_key)
            if (
                isinstance(part, str)
                and not ledger.unreadable
                and _knows_branch(ledger, part, run.began_at, [])
            ):
                resolved.unopened.add(record_key)
            continue
        if (place := (repository_id, pull.number)) not in fates:
            fates[place] = fate_of(record_key, ledger, pull, window, resolved.wanted)
        resolved.by_key[record_key] = fates[place]
    resolved.fates += fates.values()
    return resolved


def holder_of(holders: Sequence[Holder], run: RunFacts) -> int | None:
    """A name means the repository that held it when the run began."""
    for holder in reversed(holders):
        if holder.since <= run.began_at:
            return holder.repository_id
    if not holders:
        return None
    first = holders[0]
    if first.created_at and run.received_at + _CREATION_GRACE < first.created_at:
        return None
    return first.repository_id


def _find_pull(
    ledger: Ledger, part: int | str, began_at: datetime, wanted: list[tuple[int, str]]
) -> PullFacts | None:
    if isinstance(part, int):
        if part not in ledger.pulls and f"#{part}" not in ledger.looked_up:
            wanted.append((ledger.repository_id, f"#{part}"))
        return ledger.pulls.get(part)
    # Until a branch's pull requests are all known, the first that is known may be the wrong one.
    if not _knows_branch(ledger, part, began_at, wanted):
        return None
    began_at = began_at.replace(microsecond=0)
    pulls = ledger.from_branch.get(part, ())
    return next((pull for pull in pulls if pull.closed_at is None or pull.closed_at >= began_at), None)


def _knows_branch(ledger: Ledger, branch: str, since: datetime, wanted: list[tuple[int, str]]) -> bool:
    if ledger.read_from is None:
        return False
    if since >= ledger.read_from or f":{branch}" in ledger.looked_up:
        return True
    wanted.append((ledger.repository_id, f":{branch}"))
    return False


def fate_of(
    record_key: RecordKey, ledger: Ledger, pull: PullFacts, window: timedelta, wanted: list[tuple[int, str]]
) -> Fate:
    if pull.merged_at is None:
        return Fate(record_key, ledger, pull, PullState.CLOSED if pull.closed_at else PullState.OPEN)
    stack, whole = _stack_of(ledger, pull, window, wanted)
    top = stack[-1]
    reverts = [
        revert
        for member in stack
        for revert in ledger.reverts.get(member.number, ())
        if member is pull or revert.takes_out is None or pull.number in revert.takes_out
    ]
    reverts.sort(key=lambda revert: (revert.occurred_at, revert.commit, revert.id))
    matures_at = top.merged_at + window if top.merged_at else None
    turned_down = top.merged_at is None and top.closed_at is not None
    deadline = pull.merged_at + window if turned_down else matures_at
    reverted_by = next((revert for revert in reverts if revert.stands and inside(revert, deadline)), None)
    mature = (
        whole
        and matures_at is not None
        and ledger.watched_until is not None
        and ledger.watched_until >= matures_at + LAST_SECOND
        and all(member.proved for member in stack)
    )
    state = PullState.REVERTED if reverted_by else PullState.CLOSED if turned_down else PullState.MERGED
    carrier = None if top is pull else top
    return Fate(record_key, ledger, pull, state, carrier, matures_at, mature, reverts, reverted_by)


def inside(revert: RevertFacts, deadline: datetime | None) -> bool:
    return deadline is None or revert.occurred_at < deadline + LAST_SECOND


def _stack_of(
    ledger: Ledger, pull: PullFacts, window: timedelta, wanted: list[tuple[int, str]]
) -> tuple[list[PullFacts], bool]:
    """The pull request and each that carries it, and whether all that could carry it are known."""
    stack = [pull]
    while (merged_at := stack[-1].merged_at) and (branch := stack[-1].base_ref) != ledger.default_branch:
        whole = _knows_branch(ledger, branch.lower(), merged_at, wanted)
        for other in ledger.from_branch.get(branch.lower(), ()):
            if (
                other.head_ref == branch
                and other not in stack
                and other.created_at <= merged_at + window
                and (other.closed_at is None or other.closed_at >= merged_at)
            ):
                stack.append(other)
                break
        else:
            return stack, whole
    return stack, True
