"""Runs, their keys and text, and the outcomes sent for them.

These tables are written in bulk under the workspace's lock, and have no foreign keys, whose checks
would cost as much as the writes.
"""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.db.columns import BIG, CLUSTERED, EXACT, partial_index, table

_RUN_BITS = 40


def run_numbers(workspace_id: int) -> range:
    """Each workspace numbers its runs in a range of its own, in order of arrival."""
    return range(workspace_id << _RUN_BITS, (workspace_id + 1) << _RUN_BITS)


class Run(SQLModel, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        sa.Index("ix_runs_id", "id", "workspace_id", unique=True),
        partial_index("ix_runs_hosted", "agent_id", "hosted_in", where="hosted_in IS NOT NULL"),
    )

    number: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    workspace_id: int
    id: str = Field(sa_type=EXACT)
    agent_id: int
    version: str | None
    status: str
    received_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    record_keys: str
    """JSON: sorted pairs of type and value."""
    retracted_keys: str | None
    cost: int | None = Field(sa_type=BIG)
    """In billionths of a dollar."""
    cost_given: bool
    """Sent as such, and not priced from tokens."""
    model: str | None
    input_tokens: int | None = Field(sa_type=BIG)
    output_tokens: int | None = Field(sa_type=BIG)
    trace_id: str | None
    error: str | None
    success: bool | None
    outcome: str | None
    outcome_received_at: datetime | None
    hosted_in: int | None = Field(sa_type=BIG)


class RunText(SQLModel, table=True):
    __tablename__ = "run_texts"

    run_number: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    input: str | None
    output: str | None


class RunKey(SQLModel, table=True):
    """Finds runs by key. The value is `RecordKey.indexed`."""

    __tablename__ = "run_keys"
    __table_args__ = (CLUSTERED,)

    key_value: str = Field(primary_key=True, sa_type=EXACT)
    key_type: str = Field(primary_key=True, sa_type=EXACT)
    run_number: int = Field(primary_key=True, sa_type=BIG)


class KeyType(SQLModel, table=True):
    """The types of key that each agent's runs have carried."""

    __tablename__ = "key_types"

    workspace_id: int = Field(primary_key=True)
    key_type: str = Field(primary_key=True, sa_type=EXACT)
    agent_id: int = Field(primary_key=True)


class Outcome(SQLModel, table=True):
    """An outcome sent for one run (`run_id`), or for whichever runs carry a key. They may come later.

    One with both `run_id` and `key_value` was first said of the hosted run that `key_value` names.
    """

    __tablename__ = "outcomes"
    __table_args__ = (
        partial_index("ix_outcomes_run", "run_id", "workspace_id", where="run_id IS NOT NULL"),
        partial_index("ix_outcomes_key", "key_value", "workspace_id", where="key_value IS NOT NULL"),
        {"sqlite_autoincrement": True},
    )

    id: int = Field(default=None, primary_key=True, sa_type=BIG)
    workspace_id: int
    run_id: str | None = Field(sa_type=EXACT)
    only_agent: str | None
    """Sent with a bound key, so it holds only if the run is this agent's."""
    key_type: str | None
    key_value: str | None = Field(sa_type=EXACT)
    event_source: str | None
    event_id: str | None
    source: str
    success: bool | None
    outcome: str | None
    state: str | None
    reason: str
    by_person: bool
    occurred_at: datetime
    received_at: datetime
    matures_at: datetime | None
    retraction: str | None


runs, run_texts, run_keys = table(Run), table(RunText), table(RunKey)
key_types, outcomes = table(KeyType), table(Outcome)
