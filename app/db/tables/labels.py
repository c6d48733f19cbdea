"""What `app.labels` writes: each run's verdict, the change feed, and the counts that reports read."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.db.columns import BIG, CLUSTERED, EXACT, TOTAL, partial_index, table


class RunLabel(SQLModel, table=True):
    __tablename__ = "labels"
    __table_args__ = (
        sa.Index("ix_labels_workspace", "workspace_id", "standing", "began_at", "run_number"),
        sa.Index("ix_labels_agent", "agent_id", "standing", "began_at", "run_number"),
        partial_index("ix_labels_due", "look_again_at", where="look_again_at IS NOT NULL"),
    )

    run_number: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    workspace_id: int
    agent_id: int
    began_at: datetime
    standing: int
    look_again_at: datetime | None
    verdict: str
    """JSON of `app.core.decision.Verdict`."""


class Change(SQLModel, table=True):
    """A winning label changed, or a revert turned up unresolved.

    Numbers are taken under the workspace's lock, so they commit in order. Like a run's, they lie in
    the workspace's own range.
    """

    __tablename__ = "changes"

    number: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    changed_at: datetime
    run_number: int | None = Field(sa_type=BIG, index=True)
    run_id: str | None
    trace_id: str | None
    label: str | None
    """JSON of `app.core.labels.Label`."""
    revert_id: str | None


class RunShare(SQLModel, table=True):
    """An `app.core.counting.shares.Share`, with what reports filter and group by."""

    __tablename__ = "shares"
    __table_args__ = (
        sa.Index("ix_shares_record", "record"),
        sa.Index("ix_shares_time", "workspace_id", "spread", "began_at"),
        CLUSTERED,
    )

    run_number: int = Field(primary_key=True, sa_type=BIG)
    record: str = Field(primary_key=True, sa_type=EXACT)
    """Starts with the workspace's id."""
    workspace_id: int
    agent_id: int
    version: str = Field(sa_type=EXACT)
    repository: str = Field(sa_type=EXACT)
    day: int
    """The ordinal of the UTC day on which the run began."""
    began_at: datetime
    traits: int
    cost: int = Field(sa_type=BIG)
    reported: int = Field(sa_type=BIG)
    estimated: int = Field(sa_type=BIG)
    priced: int
    pull: int
    spread: bool
    """The record's shares lie in more than one cell."""


class Tally(SQLModel, table=True):
    """How many runs or records with these traits there are, over all time. Agent 0 is all agents."""

    __tablename__ = "tallies"
    __table_args__ = (CLUSTERED,)

    workspace_id: int = Field(primary_key=True)
    dimension: str = Field(primary_key=True, sa_type=EXACT)
    agent_id: int = Field(primary_key=True)
    name: str = Field(primary_key=True, sa_type=EXACT)
    traits: int = Field(primary_key=True)
    count: int = Field(sa_type=BIG)
    cost: int = Field(sa_type=TOTAL)


class Cell(SQLModel, table=True):
    """The same for one day, agent, version and repository. Cells add up, so they leave out spread records."""

    __tablename__ = "cells"
    __table_args__ = (CLUSTERED,)

    workspace_id: int = Field(primary_key=True)
    day: int = Field(primary_key=True)
    agent_id: int = Field(primary_key=True)
    version: str = Field(primary_key=True, sa_type=EXACT)
    repository: str = Field(primary_key=True, sa_type=EXACT)
    traits: int = Field(primary_key=True)
    count: int = Field(sa_type=BIG)
    cost: int = Field(sa_type=TOTAL)


labels, changes, shares = table(RunLabel), table(Change), table(RunShare)
tallies, cells = table(Tally), table(Cell)
