"""Pending work, the workers that take it, and the webhooks that wait for it."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from app.db.columns import BIG, EXACT, table


class Work(SQLModel, table=True):
    """One row for each kind and subject, so the same job never runs twice at once."""

    __tablename__ = "work"

    kind: str = Field(primary_key=True, sa_type=EXACT)
    subject: str = Field(primary_key=True, sa_type=EXACT)
    workspace_id: int | None
    payload: str | None
    requested_at: datetime | None
    """When it was asked to run next. Claiming it clears this, so a request made meanwhile is not lost."""
    due_at: datetime = Field(index=True)
    """When a runner may take it: as requested, or else at the end of its lease or back-off."""
    lease: str | None
    attempts: int
    """Tries since it last went well."""
    lapses: int = Field(default=0, sa_column_kwargs={"server_default": "0"})
    """How many tries in a row ended with their worker."""
    error: str | None


class Runner(SQLModel, table=True):
    __tablename__ = "runners"

    name: str = Field(primary_key=True)
    seen_at: datetime


class Delivery(SQLModel, table=True):
    """The webhooks of one shared commit: a line of JSON for each, with only the fields that are read."""

    __tablename__ = "deliveries"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True, sa_type=BIG)
    received_at: datetime
    events: bytes


work, runners, deliveries = table(Work), table(Runner), table(Delivery)
