"""Reads the counts that `app.labels.tallies` keeps, for all time or for a period."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, time
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.counting.numbers import Counts
from app.core.counting.shares import VOTE_KINDS, record_traits
from app.core.counting.traits import SPREAD
from app.db.tables.labels import cells, shares, tallies
from app.db.transactions import Tx
from app.labels.tallies import ALL_AGENTS, MARKS, week_of

_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)
_Counted = tuple[Any, int, int, int]
"""A group, traits, how many have them, and their cost."""


class Scope(NamedTuple):
    """Which runs count: those that began from `since` up to, but not at, `until`."""

    workspace_id: int
    agent_id: int | None = None
    since: datetime | None = None
    until: datetime | None = None


def counts_by(tx: Tx, scope: Scope, dimension: str) -> dict[Any, Counts]:
    """By `agent` (its id), `version`, `repository` or `week`; or by "" for one group of that name."""
    grouped: dict[Any, Counts] = defaultdict(Counts)
    read = _in_period if scope.since or scope.until else _of_all_time
    for group, found, count, cost in read(tx, scope, dimension):
        if count:
            name = week_of(group) if dimension == "week" and isinstance(group, int) else group
            grouped[name].add(found, int(count), int(cost))
    return grouped


def _of_all_time(tx: Tx, scope: Scope, dimension: str) -> Iterator[_Counted]:
    by_agent = dimension == "agent"
    group = tallies.c.agent_id if by_agent else tallies.c.name
    listed = sa.select(group, tallies.c.traits, tallies.c.count, tallies.c.cost)
    yield from tx.rows(listed.where(*_tallied(scope, "" if by_agent else dimension, by_agent)))


def _tallied(scope: Scope, dimension: str, by_agent: bool) -> list[sa.ColumnElement[bool]]:
    agent = tallies.c.agent_id
    whose = agent > ALL_AGENTS if by_agent and not scope.agent_id else agent == (scope.agent_id or ALL_AGENTS)
    return [tallies.c.workspace_id == scope.workspace_id, tallies.c.dimension == dimension, whose]


def _in_period(tx: Tx, scope: Scope, dimension: str) -> Iterator[_Counted]:
    """Shares are read only for part-days, and for spread records."""
    since, until = scope.since or _midnight(1), scope.until or _END_OF_TIME
    first, end = since.toordinal() + (since > _midnight(since.toordinal())), until.toordinal()
    yield from _of_days(tx, scope, dimension, first, end)
    edges = [(since, _midnight(first)), (_midnight(end), until)] if first <= end else [(since, until)]
    for spread in (False, True):
        for start, stop in edges:
            within = (shares.c.spread == spread, shares.c.began_at >= start, shares.c.began_at < stop)
            if start < stop:
                yield from tx.rows(_sums(shares, scope, dimension, sa.literal(1)).where(*within))
                if not spread:
                    yield from _records(tx, scope, dimension, within)
    throughout = (shares.c.spread == sa.true(), shares.c.began_at >= since, shares.c.began_at < until)
    yield from _records(tx, scope, dimension, throughout)


def _of_days(tx: Tx, scope: Scope, dimension: str, first: int, end: int) -> Iterator[_Counted]:
    """Whole weeks come from their tallies, where those tell the groups apart, and other days from cells."""
    stretches = [(first, end)]
    first_monday, last_monday = first + (1 - first) % 7, end - (end - 1) % 7
    if dimension in ("", "agent", "week") and first_monday < last_monday:
        stretches = [(first, first_monday), (last_monday, end)]
        group = (tallies.c.name if dimension == "week" else _group(tallies, dimension)).label("of")
        summed = sa.select(group, tallies.c.traits, sa.func.sum(tallies.c.count), sa.func.sum(tallies.c.cost))
        weeks = (tallies.c.name >= week_of(first_monday), tallies.c.name < week_of(last_monday))
        within = (
            *_tallied(scope, "week", dimension == "agent"),
            *weeks,
            tallies.c.traits.bitwise_and(SPREAD) == 0,
        )
        yield from tx.rows(summed.where(*within).group_by(group, tallies.c.traits))
    for start, stop in stretches:
        if start < stop:
            days = (cells.c.day >= start, cells.c.day < stop)
            yield from tx.rows(_sums(cells, scope, dimension, cells.c.count).where(*days))


def _sums(
    table: sa.Table, scope: Scope, dimension: str, count: sa.ColumnElement[int]
) -> sa.Select[Any, Any, Any, Any]:
    group = _group(table, dimension).label("name")
    summed = sa.select(group, table.c.traits, sa.func.sum(count), sa.func.sum(table.c.cost))
    return summed.where(*_within(table, scope)).group_by(group, table.c.traits)


def _records(
    tx: Tx, scope: Scope, dimension: str, where: tuple[sa.ColumnElement[bool], ...]
) -> Iterator[_Counted]:
    group = _group(shares, dimension).label("name")
    reported, estimated, priced, pull = map(sa.func.max, MARKS)
    marks = (reported % VOTE_KINDS, estimated % VOTE_KINDS, priced, pull)
    folded = (
        sa.select(group, *(mark.label(f"mark_{place}") for place, mark in enumerate(marks)))
        .where(*_within(shares, scope), *where)
        .group_by(group, shares.c.record)
        .subquery()
    )
    for name, *greatest, count in tx.rows(sa.select(folded, sa.func.count()).group_by(*folded.c)):
        yield name, record_traits(*greatest), count, 0


def _group(table: sa.Table, dimension: str) -> sa.ColumnElement[Any]:
    if dimension == "week":
        return table.c.day - (table.c.day - 1) % 7
    if not dimension:
        return sa.cast(sa.literal_column("''"), sa.Text)
    return table.c["agent_id" if dimension == "agent" else dimension]


def _within(table: sa.Table, scope: Scope) -> list[sa.ColumnElement[bool]]:
    of_agent = [table.c.agent_id == scope.agent_id] if scope.agent_id else []
    return [table.c.workspace_id == scope.workspace_id, *of_agent]


def _midnight(day: int) -> datetime:
    return datetime.combine(datetime.fromordinal(day), time(), UTC)
