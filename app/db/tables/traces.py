"""What is kept of OpenTelemetry traces: enough to count each span once, and what they add up to."""

from sqlmodel import Field, SQLModel

from app.db.columns import BIG, CLUSTERED, EXACT, table


class Trace(SQLModel, table=True):
    __tablename__ = "traces"

    key: str = Field(primary_key=True, sa_type=EXACT)
    """The workspace's id, a colon and the trace id."""
    run_number: int = Field(sa_type=BIG, index=True)
    summary: str
    """JSON of `app.core.traces.spans.Summary`."""


class TracedRun(SQLModel, table=True):
    """The summary of all a run's traces, so that one more of a long session does not read the others."""

    __tablename__ = "traced_runs"

    run_number: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    summary: str


class SpanNode(SQLModel, table=True):
    """An `app.core.traces.spans.Node`."""

    __tablename__ = "spans"
    __table_args__ = (CLUSTERED,)

    key: str = Field(primary_key=True, sa_type=EXACT)
    """The trace's key, then the span's id."""
    parent_id: str | None
    arrived: bool
    used_below: bool
    counted_cost: int | None = Field(sa_type=BIG)


traces, traced_runs, spans = table(Trace), table(TracedRun), table(SpanNode)
