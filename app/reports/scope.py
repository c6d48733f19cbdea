"""Which runs a report counts, and how a query says so."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.counting.buckets import WEEK, YEAR_ONE, rounded_down, start_of
from app.core.counting.slices import ALL_AGENTS

WORKSPACE, AGENT = (sa.bindparam(name, type_=sa.Integer) for name in ("workspace", "agent"))
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


class Scope(NamedTuple):
    """The runs that began from `since` up to, but not at, `until`."""

    workspace_id: int
    agent_id: int | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def whose(self) -> dict[str, int]:
        """The values of `WORKSPACE` and `AGENT`."""
        return {"workspace": self.workspace_id, "agent": self.agent_id or ALL_AGENTS}

    @property
    def period(self) -> tuple[datetime, datetime]:
        return self.since or YEAR_ONE, self.until or _END_OF_TIME

    def period_within(self, first_hour: int, last_hour: int) -> tuple[datetime, datetime]:
        """Cut to the weeks of these hours, since an open end would be a great many buckets."""
        since, until = self.period
        start, stop = (start_of(rounded_down(hour, WEEK)) for hour in (first_hour, last_hour + WEEK))
        return max(since, start), min(until, stop)


def of_agents(table: sa.Table, one_agent: bool) -> list[sa.ColumnElement[bool]]:
    return [table.c.agent_id == AGENT] if one_agent else []


def group_in(table: sa.Table, dimension: str) -> sa.Label[Any]:
    """For `shares` and `cells`."""
    column = table.c["agent_id" if dimension == "agent" else dimension] if dimension else None
    return (sa.cast(sa.literal_column("''"), sa.Text) if column is None else column).label("name")
