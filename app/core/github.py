"""What GitHub says of repositories, pull requests and reverts, as plain values."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

FIRST_READ = timedelta(days=90)
"""How far back a newly picked repository is read."""


@dataclass(frozen=True, slots=True)
class Repository:
    id: int
    full_name: str
    owner_id: int | None = None
    default_branch: str | None = None
    created_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Pull:
    number: int
    title: str
    body: str
    """Once stored, only the lines that speak of a revert."""
    author: str | None
    head_ref: str
    head_sha: str
    from_fork: bool
    base_ref: str
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None
    """Set only with `merged_at`: until then GitHub's field holds a test commit."""
    stack_base_ref: str | None = None
    """Where the work of one of GitHub's own stacked pull requests lands."""
    base_sha: str | None = None


class RevertKind(StrEnum):
    """Why a revert is unresolved. A verified revert has no kind."""

    MANUAL = "manual"
    CHERRY_PICKED = "cherry_picked"
    PARTIAL = "partial"
    CONFLICTED = "conflicted"
    MIXED = "mixed"
    UNPROVEN = "unproven"
    FORCE_PUSH = "force_push"


def owners_differ(full_name: str, other: str) -> bool:
    return full_name.partition("/")[0].lower() != other.partition("/")[0].lower()
