"""What the sums of a period's whole hours lack, or have too much. Only here does a report read shares."""

from collections import defaultdict
from datetime import datetime
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.core.counting.buckets import forks_over, hour_of, outside, start_of
from app.core.counting.counts import Packed, costing, one_with
from app.core.counting.slices import Marks, folded, one_record
from app.db.sql import among, given
from app.db.tables.counts import MARKS, records, shares
from app.db.transactions import Tx
from app.reports.scope import WORKSPACE, Scope, group_in, of_agents

# The parts of time from a period's start on, and the names of the times at which they begin.
_HEAD, _WHOLE, _TAIL, _AFTER = range(4)
_BEGINNINGS = ("head", "whole", "tail", "after")
_ACROSS = sa.select(records.c.record).where(
    records.c.workspace_id == WORKSPACE,
    among(records.c.fork, given("forks")),
    records.c.first_hour < sa.bindparam("hour"),
    records.c.last_hour >= sa.bindparam("hour"),
)


def corrections(
    tx: Tx, scope: Scope, dimension: str, period: tuple[datetime, datetime], hours: range
) -> dict[Any, Packed]:
    """By group. `hours` are the period's whole ones."""
    (since, until), one_agent = period, bool(scope.agent_id)
    moved: dict[Any, Packed] = defaultdict(int)
    unsure = set()
    for start, stop in outside(since, until, hours):
        within = {"start": start, "stop": stop, "first": hour_of(start), "last": hour_of(stop)}
        for group, record, found, cost in tx.rows(_runs(dimension, one_agent), **within, **scope.whose):
            moved[group] += one_with(found) + costing(cost)
            unsure.add(record)
    if hours:
        unsure.update(tx.column(_ACROSS, hour=hours.stop, forks=forks_over(hours.stop), **scope.whose))
    if not unsure:
        return moved
    inner = (start_of(hours.start), start_of(hours.stop)) if hours else (since, since)
    times = dict(zip(_BEGINNINGS, (since, *inner, until), strict=True), first=hour_of(since))
    heard: dict[tuple[Any, str], dict[int, Marks]] = defaultdict(dict)
    for row in tx.rows(_marks(dimension, one_agent), records=unsure, **times, **scope.whose):
        heard[row[0], row[1]][row[2]] = row[3:]
    for (group, _), parts in heard.items():
        summed = _record(parts, _WHOLE, _AFTER) - _record(parts, _TAIL, _AFTER)
        moved[group] += _record(parts, _HEAD, _TAIL) - summed
    return moved


def _record(parts: dict[int, Marks], first: int, last: int) -> Packed:
    return one_record(folded(marks for part, marks in parts.items() if first <= part <= last))


@cache
def _runs(dimension: str, one_agent: bool) -> sa.Select[Any]:
    return sa.select(group_in(shares, dimension), *shares.c["record", "traits", "cost"]).where(
        shares.c.workspace_id == WORKSPACE,
        *of_agents(shares, one_agent),
        shares.c.hour.between(sa.bindparam("first"), sa.bindparam("last")),
        shares.c.began_at >= sa.bindparam("start"),
        shares.c.began_at < sa.bindparam("stop"),
    )


@cache
def _marks(dimension: str, one_agent: bool) -> sa.Select[Any]:
    too_early, *ends = (shares.c.began_at < sa.bindparam(name) for name in _BEGINNINGS)
    part = sa.case(*zip(ends, (_HEAD, _WHOLE, _TAIL), strict=True), else_=_AFTER)
    speaker = (group_in(shares, dimension), shares.c.record, part.label("part"))
    return (
        sa.select(*speaker, *map(sa.func.max, MARKS))
        .where(among(shares.c.record, given("records")), shares.c.hour >= sa.bindparam("first"))
        .where(~too_early, *of_agents(shares, one_agent))
        .group_by(*speaker)
    )
