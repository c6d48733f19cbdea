"""Reads the counts that `app.labels.tallies` keeps, for all time or for a period."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import add
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.counting import buckets
from app.core.counting.buckets import ALL_TIME, HOUR, WEEK, YEAR_ONE
from app.core.counting.counts import SUMS, Counts, Packed, costing, one_with, unpacked
from app.core.counting.slices import ALL_AGENTS, Marks, folded, one_record
from app.db.sql import among, given
from app.db.tables.counts import MARKS, cells, records, shares, tallies
from app.db.transactions import Tx

_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)
_WORKSPACE = sa.bindparam("workspace", type_=sa.Integer)
_Summed = tuple[Any, Sequence[int]]
"""A group, and its `SUMS`."""


class Scope(NamedTuple):
    """Which runs count: those that began from `since` up to, but not at, `until`."""

    workspace_id: int
    agent_id: int | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def period(self) -> tuple[datetime, datetime]:
        return self.since or YEAR_ONE, self.until or _END_OF_TIME

    def period_within(self, first_hour: int, last_hour: int) -> tuple[datetime, datetime]:
        """Cut to the weeks of these hours, since an open end would be a great many buckets."""
        since, until = self.period
        start, stop = (buckets.rounded_down(hour, WEEK) for hour in (first_hour, last_hour + WEEK))
        return max(since, buckets.start_of(start)), min(until, buckets.start_of(stop))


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
    return sorted(map(buckets.first_hour_of, tx.column(_WEEKS, **_whose(scope))))


def _as_counts(summed: Iterator[_Summed]) -> dict[Any, Counts]:
    sums: dict[Any, Sequence[int]] = {}
    for group, some in summed:
        sums[group] = list(map(add, sums[group], some)) if group in sums else some
    return defaultdict(Counts, {group: Counts(found) for group, found in sums.items() if any(found)})


def _whose(scope: Scope) -> dict[str, int]:
    return {"workspace": scope.workspace_id, "agent": scope.agent_id or ALL_AGENTS}


_IN_WORKSPACE = tallies.c.workspace_id == _WORKSPACE
_OF_AGENT = tallies.c.agent_id == sa.bindparam("agent")
_WEEKS = sa.select(tallies.c.name).where(
    _IN_WORKSPACE, tallies.c.dimension == "week", tallies.c.bucket == ALL_TIME, _OF_AGENT
)


def _tallied(tx: Tx, scope: Scope, dimension: str, wanted: Collection[int]) -> Iterator[_Summed]:
    summed = _sums(dimension, every_agent=dimension == "agent" and not scope.agent_id)
    return ((row[0], row[1:]) for row in tx.rows(summed, buckets=wanted, **_whose(scope)))


@cache
def _sums(dimension: str, every_agent: bool) -> sa.Select[Any]:
    group, stored = (tallies.c.agent_id, "") if dimension == "agent" else (tallies.c.name, dimension)
    return (
        sa.select(group, *map(sa.func.sum, tallies.c[SUMS]))
        .where(_IN_WORKSPACE, tallies.c.dimension == stored, among(tallies.c.bucket, given("buckets")))
        .where(tallies.c.agent_id > ALL_AGENTS if every_agent else _OF_AGENT)
        .group_by(group)
    )


@cache
def _in_cells(dimension: str, of_agent: bool) -> sa.Select[Any]:
    group = _group(cells, dimension)
    summed = sa.select(group, *map(sa.func.sum, cells.c[SUMS])).group_by(group)
    return summed.where(
        cells.c.workspace_id == _WORKSPACE, *_of(cells, of_agent), among(cells.c.hour, given("hours"))
    )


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
    """The whole hours come from the tallies. Shares are read only around the period's ends."""
    if not (weeks := weeks_with_runs(tx, scope)):
        return
    since, until = scope.period_within(weeks[0], weeks[-1])
    hours = buckets.whole(since, until, HOUR)
    parts = buckets.covering(hours)
    yield from _tallied(tx, scope, dimension, [buckets.bucket(*part) for part in parts])
    if single := [hour for hour, size in parts if size == HOUR]:
        in_cells = tx.rows(_in_cells(dimension, bool(scope.agent_id)), hours=single, **_whose(scope))
        yield from ((row[0], row[1:]) for row in in_cells)
    yield from ((group, unpacked(by)) for group, by in _at_ends(tx, scope, dimension, since, until, hours))


def _at_ends(
    tx: Tx, scope: Scope, dimension: str, since: datetime, until: datetime, hours: range
) -> Iterator[tuple[Any, Packed]]:
    """What the tallies of the whole hours lack, or have too much."""
    moved: dict[Any, Packed] = defaultdict(int)
    unsure = set()
    for start, stop in buckets.outside(since, until, hours):
        first, last = buckets.hour_of(start), buckets.hour_of(stop)
        within = {"start": start, "stop": stop, "first": first, "last": last}
        for group, record, found, cost in tx.rows(
            _runs(dimension, bool(scope.agent_id)), **within, **_whose(scope)
        ):
            moved[group] += one_with(found) + costing(cost)
            unsure.add(record)
    if hours:
        at_end = {"end": hours.stop, "forks": buckets.forks_over(hours.stop), "workspace": scope.workspace_id}
        unsure.update(tx.column(_ACROSS, **at_end))
    if unsure:
        inner = (buckets.start_of(hours.start), buckets.start_of(hours.stop)) if hours else (since, since)
        times = dict(zip(_TIMES, (since, *inner, until), strict=True), first=buckets.hour_of(since))
        heard: dict[tuple[Any, str], dict[int, Marks]] = defaultdict(dict)
        for row in tx.rows(_marks(dimension, bool(scope.agent_id)), records=unsure, **times, **_whose(scope)):
            heard[row[0], row[1]][row[2]] = row[3:]
        for (group, _), parts in heard.items():
            # The tallies have it as from the first whole hour on, less as from the end of the last.
            moved[group] += _record(parts, 0, 2) - _record(parts, 1, 3) + _record(parts, 2, 3)
    return iter(moved.items())


def _record(parts: dict[int, Marks], first: int, last: int) -> Packed:
    return one_record(folded(marks for part, marks in parts.items() if first <= part <= last))


_TIMES = ("since", "whole_from", "whole_until", "until")
"""Where each part begins: the start of the period, its whole hours, its end, and all that follows."""
_ACROSS = sa.select(records.c.record).where(
    records.c.workspace_id == _WORKSPACE,
    among(records.c.fork, given("forks")),
    records.c.first_hour < sa.bindparam("end"),
    records.c.last_hour >= sa.bindparam("end"),
)


@cache
def _runs(dimension: str, of_agent: bool) -> sa.Select[Any]:
    return sa.select(_group(shares, dimension), *shares.c["record", "traits", "cost"]).where(
        *_of(shares, of_agent),
        shares.c.workspace_id == _WORKSPACE,
        shares.c.hour.between(sa.bindparam("first"), sa.bindparam("last")),
        shares.c.began_at >= sa.bindparam("start"),
        shares.c.began_at < sa.bindparam("stop"),
    )


@cache
def _marks(dimension: str, of_agent: bool) -> sa.Select[Any]:
    since, *ends = (shares.c.began_at < sa.bindparam(name) for name in _TIMES)
    part = sa.case(*((before, number) for number, before in enumerate(ends)), else_=len(ends))
    speaker = (_group(shares, dimension), shares.c.record, part.label("part"))
    return (
        sa.select(*speaker, *map(sa.func.max, MARKS))
        .where(among(shares.c.record, given("records")), shares.c.hour >= sa.bindparam("first"))
        .where(~since, *_of(shares, of_agent))
        .group_by(*speaker)
    )


def _of(table: sa.Table, one_agent: bool) -> list[sa.ColumnElement[bool]]:
    return [table.c.agent_id == sa.bindparam("agent")] if one_agent else []


def _group(table: sa.Table, dimension: str) -> sa.Label[Any]:
    column = table.c["agent_id" if dimension == "agent" else dimension] if dimension else None
    return (sa.cast(sa.literal_column("''"), sa.Text) if column is None else column).label("name")
