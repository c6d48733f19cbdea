"""GitHub's facts, stored once, and what belongs to a workspace: its picks and its decisions.

A workspace that stops following a repository keeps a snapshot: a copy of the repository's row, pull
requests and reverts under a negative id. So whatever a workspace reads, it reads through `Pick.view_id`.
"""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.db.columns import BIG, CLUSTERED, EXACT, partial_index, table


class Installation(SQLModel, table=True):
    __tablename__ = "installations"

    id: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    paused_until: datetime | None = None
    """GitHub's rate limit."""
    calls_left: int | None = None
    """Of this hour's, when a sync last ended."""


class KnownRepository(SQLModel, table=True):
    __tablename__ = "repositories"

    id: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    installation_id: int = Field(sa_type=BIG, index=True)
    full_name: str
    owner_id: int | None = Field(default=None, sa_type=BIG)
    default_branch: str | None = None
    created_at: datetime | None = None
    synced_at: datetime | None = None
    """When the latest sync finished."""
    watched_until: datetime | None = None
    """When that sync began."""
    read_from: datetime | None = None
    """Once the first read has finished, how far back it went."""
    problem: str | None = None
    unreadable: bool = False
    """The problem is lost access, not a passing outage."""


class RepositoryName(SQLModel, table=True):
    __tablename__ = "repository_names"

    id: int = Field(default=None, primary_key=True)
    name: str = Field(sa_type=EXACT, index=True)
    """In lower case."""
    repository_id: int = Field(sa_type=BIG, index=True)
    """0 for one that the App cannot see."""
    since: datetime
    seen_at: datetime
    """When it was last known to have this name."""
    learned_at: datetime
    repository_created_at: datetime | None = None


class KnownPull(SQLModel, table=True):
    __tablename__ = "pulls"
    __table_args__ = (
        sa.Index("ix_pulls_branch", "branch", "repository_id"),
        sa.Index("ix_pulls_landed", "repository_id", "landed_at"),
        sa.Index("ix_pulls_opened", "repository_id", "created_at"),
        sa.Index("ix_pulls_base", "base_ref", "repository_id"),
        sa.Index("ix_pulls_commit", "merge_commit_sha"),
        partial_index(
            "ix_pulls_known_agent",
            "known_agent",
            "repository_id",
            "created_at",
            where="known_agent IS NOT NULL",
        ),
        partial_index("ix_pulls_unproved", "repository_id", "number", where="unproved > 0"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BIG)
    number: int = Field(primary_key=True)
    title: str
    body: str
    author: str | None
    head_ref: str
    branch: str | None = Field(sa_type=EXACT)
    """`head_ref` in lower case, unless it is a fork's."""
    head_sha: str
    from_fork: bool
    base_ref: str = Field(sa_type=EXACT)
    stack_base_ref: str | None
    base_sha: str | None
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None
    merged_at: datetime | None
    merge_commit_sha: str | None = Field(sa_type=EXACT)
    landed_at: datetime | None
    """`merged_at`, or when a bot landed it."""
    bot_commit: str | None
    known_agent: str | None
    unproved: int
    """How often it has been closed or merged since a sync last searched what landed after it."""


class PullTotal(SQLModel, table=True):
    """How many of a repository's rows in `pulls` are in each state, by when they were opened."""

    __tablename__ = "pull_totals"
    __table_args__ = (CLUSTERED,)

    repository_id: int = Field(primary_key=True, sa_type=BIG)
    bucket: int = Field(primary_key=True)
    open: int
    merged: int
    closed: int


class Revert(SQLModel, table=True):
    """One landing that looks like a revert of one target, or that an admin named as one."""

    __tablename__ = "reverts"
    __table_args__ = (
        sa.Index("ix_reverts_target", "repository_id", "target_number"),
        sa.Index("ix_reverts_target_commit", "repository_id", "target_commit"),
        # All that the queue is counted and sorted by, so that neither reads the rows.
        sa.Index(
            "ix_reverts_queue",
            "repository_id",
            "found",
            "kind",
            "names_target",
            "occurred_at",
            "target_number",
            "id",
        ),
    )

    repository_id: int = Field(primary_key=True, sa_type=BIG)
    id: str = Field(primary_key=True, sa_type=EXACT)
    """Follows from the repository, the commit and the target, so that decisions survive a recheck."""
    found: bool
    """The proof flags it. Otherwise only the workspaces that decided on it can see it."""
    branch: str | None
    commit: str
    subject: str
    by_number: int | None
    target_number: int | None
    target_commit: str | None
    target_subject: str | None
    kind: str | None
    """None when verified."""
    names_target: bool
    share_undone: float | None
    leftover_paths: list[str] = Field(sa_type=sa.JSON)
    takes_out: list[int] = Field(sa_type=sa.JSON)
    reason: str
    occurred_at: datetime


class Wanted(SQLModel, table=True):
    """An older pull request (`#12`) or branch (`:fix`) that a run names, for the next sync to read."""

    __tablename__ = "wanted"

    repository_id: int = Field(primary_key=True, sa_type=BIG)
    what: str = Field(primary_key=True, sa_type=EXACT)
    looked_up: bool


class Pick(SQLModel, table=True):
    __tablename__ = "picks"
    __table_args__ = (sa.UniqueConstraint("workspace_id", "repository_id"),)

    id: int = Field(default=None, primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id")
    repository_id: int = Field(sa_type=BIG)
    view_id: int = Field(sa_type=BIG, index=True)
    """The repository's id while the pick is active, else its snapshot's."""
    state: str
    hidden_at: datetime | None = None
    picked_at: datetime
    picked_by: str


class RevertDecision(SQLModel, table=True):
    __tablename__ = "revert_decisions"
    __table_args__ = (sa.Index("ix_revert_decisions_revert", "revert_id", "workspace_id"),)

    id: int = Field(default=None, primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id")
    revert_id: str = Field(sa_type=EXACT)
    status: str | None
    decided_at: datetime
    decided_by: str
    reason: str


installations, pull_totals = table(Installation), table(PullTotal)
repositories, repository_names, pulls = table(KnownRepository), table(RepositoryName), table(KnownPull)
reverts, wanted, picks, revert_decisions = table(Revert), table(Wanted), table(Pick), table(RevertDecision)
