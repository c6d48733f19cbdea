"""What `app.labels` keeps so that no report scans the runs. `app.core.counting` says how it adds up."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.core.counting.counts import COUNTED
from app.db.columns import BIG, CLUSTERED, EXACT, TOTAL, table


class RunShare(SQLModel, table=True):
    """An `app.core.counting.shares.Share`, with what reports filter and group by."""

    __tablename__ = "shares"
    __table_args__ = (
        sa.Index("ix_shares_record", "record", "hour"),
        sa.Index("ix_shares_hour", "workspace_id", "hour"),
        CLUSTERED,
    )

    run_number: int = Field(primary_key=True, sa_type=BIG)
    record: str = Field(primary_key=True, sa_type=EXACT)
    """Starts with the workspace's id."""
    workspace_id: int
    agent_id: int
    version: str = Field(sa_type=EXACT)
    repository: str = Field(sa_type=EXACT)
    hour: int
    began_at: datetime
    traits: int
    cost: int = Field(sa_type=BIG)
    reported: int = Field(sa_type=BIG)
    estimated: int = Field(sa_type=BIG)
    priced: int
    pull: int
    opened: int


class SharedRecord(SQLModel, table=True):
    """A record that has had more than one share."""

    __tablename__ = "records"
    __table_args__ = (sa.Index("ix_records_fork", "fork", "workspace_id", "first_hour", "last_hour"),)

    record: str = Field(primary_key=True, sa_type=EXACT)
    workspace_id: int
    first_hour: int
    """None of its runs began earlier. It stays when the first of them goes."""
    last_hour: int
    fork: int
    voices: str
    """JSON of the `app.core.counting.slices.leading` ones."""


def _sums(name: str, time: str, /, **place: Any) -> sa.Table:
    return sa.Table(
        name,
        SQLModel.metadata,
        sa.Column(time, sa.Integer, primary_key=True),
        sa.Column("workspace_id", sa.Integer, primary_key=True),
        *(sa.Column(column, type_, primary_key=True) for column, type_ in place.items()),
        *(sa.Column(count, sa.Integer, nullable=False, server_default="0") for count in COUNTED),
        sa.Column("cost", TOTAL, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )


shares, records = table(RunShare), table(SharedRecord)
MARKS = shares.c["reported", "estimated", "priced", "pull"]
tallies = _sums("tallies", "bucket", dimension=EXACT, agent_id=sa.Integer, name=EXACT)
"""The counts of one slice in one bucket of time. An hour's leave out what is in `cells`."""
cells = _sums("cells", "hour", agent_id=sa.Integer, version=EXACT, repository=EXACT)
