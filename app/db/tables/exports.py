"""Where a workspace's labels are sent, and how far each export has come."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from app.db.columns import BIG, EXACT, partial_index, table


class Export(SQLModel, table=True):
    __tablename__ = "exports"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    workspace_id: int = Field(foreign_key="workspaces.id", index=True)
    kind: str
    url: str
    secret: str
    """Encrypted."""
    created_at: datetime
    position: int = Field(default=0, sa_type=BIG)
    """The last change of the feed that it has dealt with."""
    enabled: bool = True
    failures: int = 0
    retry_at: datetime | None = None
    problem: str | None = None


class ExportedScore(SQLModel, table=True):
    """A run's score in a tracing tool. It waits here, and not in the feed, for a trace that is late."""

    __tablename__ = "export_scores"
    __table_args__ = (
        partial_index("ix_export_scores_due", "export_id", "due_at", where="due_at IS NOT NULL"),
    )

    export_id: int = Field(primary_key=True)
    run_id: str = Field(primary_key=True, sa_type=EXACT)
    asked_at: datetime
    due_at: datetime | None
    """None while the tool has the run's present label."""
    trace_id: str | None
    """Where a score may have been written. It outlives an erased run until the score is deleted."""
    stamped_at: datetime | None


exports, export_scores = table(Export), table(ExportedScore)
