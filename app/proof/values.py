"""What the proof is asked about one branch, and what it answers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from app.core.github import Pull, RevertKind


class KnownPulls(Protocol):
    """A repository's pull requests, looked up in batches so that a small sync never loads them all."""

    def numbered(self, numbers: Collection[int]) -> Iterable[Pull]:
        """Those with these numbers, in any state."""

    def merged_as(self, commits: Collection[str]) -> Iterable[Pull]:
        """The merged ones whose `merge_commit_sha` is one of these commits."""

    def merged_into(self, branches: Collection[str]) -> Iterable[Pull]:
        """The merged ones whose `base_ref` is one of these branches."""

    def titled(self, start: str) -> Iterable[Pull]:
        """The merged ones whose title starts with this text. Letter case may be ignored."""


@dataclass(frozen=True, slots=True)
class Branch:
    """One branch to prove, and how far earlier proofs came."""

    name: str
    head: str
    default_branch: str
    repository_names: Collection[str]
    """Every `owner/name` that the repository has had."""
    proved_head: str | None = None
    not_before: datetime | None = None
    """Without `proved_head`, where to start. None is the whole history."""
    reexamine: Collection[int] = ()
    """Pull requests to examine with all that landed after them, whatever was proved before."""


@dataclass(frozen=True, slots=True)
class Landed:
    """A landing, as the proof reports it."""

    commit: str
    """Its last commit."""
    commits: tuple[str, ...]
    """Its first-parent commits, oldest first."""
    committed_at: datetime
    subject: str
    pulls: tuple[int, ...]
    """The pull requests that it landed: none for a direct push, several when they share it."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One landing that looks like a revert of one target."""

    revert: Landed
    target: Landed | None
    """None when the landing says that it reverts, and nothing on the branch fits."""
    kind: RevertKind | None
    """None when verified."""
    names_target: bool
    share_undone: float | None
    leftover_paths: tuple[str, ...]
    reason: str
    carried: tuple[int, ...] = ()
    """Pull requests merged into the target's branch, at any depth, whose work this takes out."""


@dataclass(frozen=True, slots=True)
class BotLanding:
    """A pull request that was closed without merging, though its work landed."""

    pull: int
    commit: str
    committed_at: datetime


@dataclass(frozen=True, slots=True)
class Proof:
    examined: frozenset[str] = frozenset()
    """`findings` replace this branch's earlier findings whose `revert.commit` is one of these."""
    findings: tuple[Finding, ...] = ()
    """Those of kind `force_push` have the branch's head as their `revert`."""
    bot_landings: tuple[BotLanding, ...] = ()
    present: frozenset[int] = frozenset()
    """Pull requests whose landing was examined and is on the branch: no force push holds against them."""


@dataclass(frozen=True, slots=True)
class Push:
    before: str
    after: str
