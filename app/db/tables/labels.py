"""What `app.labels` writes: each run's verdict, its place in the lists of runs, and the change feed."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.db.columns import BIG, CLUSTERED, EXACT, partial_index, table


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
    key_types: str
    """JSON: the types under which it stands in `labels_by_type`."""


class TypedLabel(SQLModel, table=True):
    """A label's place in the lists of runs again, for each type of key that its run carries."""

    __tablename__ = "labels_by_type"
    __table_args__ = (
        sa.Index("ix_typed_workspace", "workspace_id", "key_type", "standing", "began_at", "run_number"),
        sa.Index("ix_typed_agent", "agent_id", "key_type", "standing", "began_at", "run_number"),
        CLUSTERED,
    )

    run_number: int = Field(primary_key=True, sa_type=BIG)
    key_type: str = Field(primary_key=True, sa_type=EXACT)
    workspace_id: int
    agent_id: int
    began_at: datetime
    standing: int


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


labels, labels_by_type, changes = table(RunLabel), table(TypedLabel), table(Change)
