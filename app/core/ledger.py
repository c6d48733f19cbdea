"""What one workspace can see of GitHub: names, pull requests, reverts and its own decisions."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field


class RevertStatus(StrEnum):
    VERIFIED = "verified"
    UNRESOLVED = "unresolved"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Ruling(Struct, frozen=True):
    """An admin's decision on a revert. No status means that earlier decisions were undone."""

    status: RevertStatus | None
    at: datetime
    by: str
    reason: str


def revert_status(verified: bool, rulings: Sequence[Ruling]) -> RevertStatus:
    if rulings and rulings[-1].status:
        return rulings[-1].status
    return RevertStatus.VERIFIED if verified else RevertStatus.UNRESOLVED


class RevertFacts(Struct, frozen=True):
    id: str
    commit: str
    occurred_at: datetime
    verified: bool
    by_number: int | None = None
    rulings: Sequence[Ruling] = ()
    takes_out: Sequence[int] | None = None
    """The pull requests carried by the target whose work goes with it. None means all of them."""
    relands: Sequence["RevertFacts"] = ()

    @property
    def status(self) -> RevertStatus:
        return revert_status(self.verified, self.rulings)

    @property
    def stands(self) -> bool:
        return self.status in (RevertStatus.VERIFIED, RevertStatus.CONFIRMED)


class PullFacts(Struct, frozen=True):
    number: int
    head_ref: str
    base_ref: str
    """The branch on which its work lands."""
    created_at: datetime
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    """Also set when a bot landed it."""
    proved: bool = False
    """Whether a finished sync has searched all that landed after it."""


class Ledger(Struct, frozen=True):
    """One picked repository, narrowed to what a batch of runs needs."""

    repository_id: int
    full_name: str
    default_branch: str | None
    watched_until: datetime | None = None
    """When the latest finished sync began."""
    read_from: datetime | None = None
    """Every pull request that changed since then is known."""
    unreadable: bool = False
    pulls: dict[int, PullFacts] = field(default_factory=dict)
    from_branch: dict[str, list[PullFacts]] = field(default_factory=dict)
    """By lower-case head branch, oldest first, without forks' branches."""
    reverts: dict[int, list[RevertFacts]] = field(default_factory=dict)
    looked_up: set[str] = field(default_factory=set)
    """The older numbers (`#12`) and branches (`:fix`) that GitHub has been asked about."""


class Holder(Struct, frozen=True):
    """A repository that has had a name."""

    repository_id: int
    since: datetime
    created_at: datetime | None = None


class GitHubFacts(Struct, frozen=True):
    holders: dict[str, list[Holder]] = field(default_factory=dict)
    """By lower-case name, earliest first."""
    ledgers: dict[int, Ledger] = field(default_factory=dict)
