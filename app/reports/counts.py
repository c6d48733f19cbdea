"""Reads the counts that `app.labels.tallies` keeps, for all time or for a period."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from operator import add, neg
from typing import Any

import sqlalchemy as sa

from app.core.counting import buckets
from app.core.counting.buckets import ALL_TIME, HOUR, WEEK
from app.core.counting.counts import SUMS, Counts, unpacked
from app.core.counting.slices import ALL_AGENTS
from app.db.sql import among, given
from app.db.tables.counts import cells, tallies
from app.db.transactions import Tx
from app.reports.period_ends import corrections
from app.reports.scope import AGENT, WORKSPACE, Scope, group_in, of_agents

_Summed = tuple[Any, Sequence[int]]
"""A group, and its `SUMS`."""
_WEEKS = sa.select(tallies.c.name).where(
    tallies.c.workspace_id == WORKSPACE,
    tallies.c.dimension == "week",
    tallies.c.bucket == ALL_TIME,
    tallies.c.agent_id == AGENT,
)


def counts_by(tx: Tx, scope: Scope, dimension: str) -> dict[Any, Counts]:
    """By `agent` (its id), `version`, `repository` or `week`; or by "" for one group of that name."""
    if not (scope.since or scope.until):
        return counts_in(tx, scope, dimension, [ALL_TIME])
    return _as_counts(_by_week(tx, scope) if dimension == "week" else _in_period(tx, scope, dimension))


def counts_in(tx: Tx, scope: Scope, dimension: str, wanted: Collection[int]) -> dict[Any, Counts]:
    """In these buckets, whatever the scope's period."""
    return _as_counts(_tallied(tx, scope, dimension, wanted))


def weeks_with_runs(tx: Tx, scope: Scope) -> list[int]:
    """The first hour of each, in order, whatever the scope's period."""
    return sorted(map(buckets.first_hour_of, tx.column(_WEEKS, **scope.whose)))


def _as_counts(summed: Iterator[_Summed]) -> dict[Any, Counts]:
    sums: dict[Any, Sequence[int]] = {}
    for group, some in summed:
        sums[group] = list(map(add, sums[group], some)) if group in sums else some
    return defaultdict(Counts, {group: Counts(found) for group, found in sums.items() if any(found)})


def _by_week(tx: Tx, scope: Scope) -> Iterator[_Summed]:
    since, until = scope.period
    weeks = buckets.whole(since, until, WEEK)
    for week, sums in _tallied(tx, scope, "week", [ALL_TIME]):
        if (monday := buckets.first_hour_of(week)) in weeks:
            yield week, sums
        elif buckets.hour_of(since) - WEEK < monday <= buckets.hour_of(until):
            part = Scope(scope.workspace_id, scope.agent_id, *scope.period_within(monday, monday))
            yield from ((week, some) for _, some in _in_period(tx, part, ""))


def _in_period(tx: Tx, scope: Scope, dimension: str) -> Iterator[_Summed]:
    if not (weeks := weeks_with_runs(tx, scope)):
        return
    period = scope.period_within(weeks[0], weeks[-1])
    hours = buckets.whole(*period, HOUR)
    days, more, less = buckets.nearest_days(hours)
    yield from _tallied(tx, scope, dimension, buckets.covering(days))
    yield from _in_hours(tx, scope, dimension, more)
    for group, sums in _in_hours(tx, scope, dimension, less):
        yield group, list(map(neg, sums))
    for group, by in corrections(tx, scope, dimension, period, hours).items():
        yield group, unpacked(by)


def _in_hours(tx: Tx, scope: Scope, dimension: str, hours: list[int]) -> Iterator[_Summed]:
    if hours:
        yield from _tallied(tx, scope, dimension, [buckets.bucket(hour, HOUR) for hour in hours])
        for row in tx.rows(_sums_of_cells(dimension, bool(scope.agent_id)), hours=hours, **scope.whose):
            yield row[0], row[1:]


def _tallied(tx: Tx, scope: Scope, dimension: str, wanted: Collection[int]) -> Iterator[_Summed]:
    summed = _sums_of_tallies(dimension, every_agent=dimension == "agent" and not scope.agent_id)
    return ((row[0], row[1:]) for row in tx.rows(summed, buckets=wanted, **scope.whose))


@cache
def _sums_of_tallies(dimension: str, every_agent: bool) -> sa.Select[Any]:
    group, stored = (tallies.c.agent_id, "") if dimension == "agent" else (tallies.c.name, dimension)
    return (
        sa.select(group, *map(sa.func.sum, tallies.c[SUMS]))
        .where(tallies.c.workspace_id == WORKSPACE, tallies.c.dimension == stored)
        .where(among(tallies.c.bucket, given("buckets")))
        .where(tallies.c.agent_id > ALL_AGENTS if every_agent else tallies.c.agent_id == AGENT)
        .group_by(group)
    )


@cache
def _sums_of_cells(dimension: str, one_agent: bool) -> sa.Select[Any]:
    group = group_in(cells, dimension)
    summed = sa.select(group, *map(sa.func.sum, cells.c[SUMS])).where(
        cells.c.workspace_id == WORKSPACE, among(cells.c.hour, given("hours")), *of_agents(cells, one_agent)
    )
    # SQLite would sort the rows even by a constant.
    return summed.group_by(group) if dimension else summed.having(sa.func.count() > 0)
