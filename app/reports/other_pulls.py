"""The kept rate of a repository's other pull requests: the yardstick for an agent's own."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

import sqlalchemy as sa
from msgspec import structs

from app.core.counting import traits
from app.core.counting.buckets import ALL_TIME, DAY, covering, hour_of, outside, whole
from app.core.counting.numbers import PullCounts
from app.core.counting.rates import Interval
from app.core.counting.shares import PULL_RECORD
from app.core.resolving import inside
from app.db.sql import among
from app.db.tables.counts import shares
from app.db.tables.github import picks, pull_totals, pulls, reverts
from app.db.transactions import Tx
from app.labels.ledgers import revert_facts, rulings_on
from app.reports.counts import counts_in
from app.reports.scope import Scope

_Conditions = list[sa.ColumnElement[bool]]
_Counted = tuple[int, ...]
"""A repository's id, and how many of its pull requests are open, merged and closed."""


class OtherPulls(PullCounts):
    kept_rate: float | None
    kept_rate_interval: Interval | None


def pull_record(workspace_id: int, number: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    """The record in `shares` of a picked repository's pull request."""
    repository = sa.literal(f"{workspace_id} {PULL_RECORD}") + sa.cast(picks.c.repository_id, sa.Text)
    return repository + "#" + sa.cast(number, sa.Text)


def other_pulls(
    tx: Tx, scope: Scope, repository_ids: Collection[int], window: timedelta
) -> dict[int, OtherPulls]:
    """Those opened in the period that no run of the scope's agent names, or with no agent, no run at all."""
    picked = [picks.c.workspace_id == scope.workspace_id, among(picks.c.repository_id, repository_ids)]
    theirs = [*picked, pulls.c.repository_id == picks.c.view_id]
    counts = {id_: PullCounts(0, 0, 0, 0) for id_ in repository_ids}
    wanted, ends = _buckets_and_ends(tx, scope, picked)
    listed = (_listed(tx, [*theirs, *_opened(*end), _unnamed(scope, pulls.c.number)]) for end in ends)
    for id_, open_, merged, closed in chain(_all_but_named(tx, scope, picked, wanted), *listed):
        counts[id_].open += open_
        counts[id_].merged += merged
        counts[id_].closed += closed
    for id_, _ in _reverted(tx, scope, picked, window):
        counts[id_].reverted = min(counts[id_].reverted + 1, counts[id_].merged)
    return {id_: _with_rate(found) for id_, found in counts.items()}


def pooled(of_repositories: Iterable[OtherPulls]) -> OtherPulls:
    rows = [(found.open, found.merged, found.closed, found.reverted) for found in of_repositories]
    return _with_rate(PullCounts(*map(sum, zip((0, 0, 0, 0), *rows, strict=True))))


def _unnamed(scope: Scope, number: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    """Not NOT EXISTS, which PostgreSQL may answer by reading every share."""
    named = sa.select(shares.c.run_number).where(shares.c.record == pull_record(scope.workspace_id, number))
    of_scope = named.where(shares.c.agent_id == scope.agent_id) if scope.agent_id else named
    return of_scope.limit(1).scalar_subquery().is_(None)


def _opened(start: datetime, stop: datetime) -> _Conditions:
    return [pulls.c.created_at >= start, pulls.c.created_at < stop]


def _buckets_and_ends(
    tx: Tx, scope: Scope, picked: _Conditions
) -> tuple[list[int], list[tuple[datetime, datetime]]]:
    """The period's whole days, and what is left of it."""
    if not (scope.since or scope.until):
        return [ALL_TIME], []
    ends = [
        end(
            sa.select(end(pulls.c.created_at))
            .where(pulls.c.repository_id == picks.c.view_id)
            .scalar_subquery()
        )
        for end in (sa.func.min, sa.func.max)
    ]
    first, last = (
        hour_of(time or tx.now) for time in tx.row(sa.select(*ends).select_from(picks).where(*picked))
    )
    since, until = scope.period_within(first, last)
    days = whole(since, until, DAY)
    return covering(days), outside(since, until, days)


def _all_but_named(tx: Tx, scope: Scope, picked: _Conditions, wanted: list[int]) -> Iterator[_Counted]:
    totals = sa.select(picks.c.repository_id, *map(sa.func.sum, pull_totals.c["open", "merged", "closed"]))
    theirs = (pull_totals.c.repository_id == picks.c.view_id, among(pull_totals.c.bucket, wanted))
    counted = counts_in(tx, scope, "opened", wanted)
    for id_, *of_all in tx.rows(totals.where(*picked, *theirs).group_by(picks.c.repository_id)):
        n = counted[str(id_)].having
        named = (n[traits.OPEN], n[traits.MERGED] + n[traits.STRANDED], n[traits.CLOSED] - n[traits.STRANDED])
        # Just after a repository is resumed, its labels lag behind its pull requests.
        yield id_, *(max(0, total - some) for total, some in zip(of_all, named, strict=True))


def _listed(tx: Tx, other: _Conditions) -> Iterator[_Counted]:
    ended = sa.func.coalesce(pulls.c.landed_at, pulls.c.closed_at)
    sums = sa.select(
        picks.c.repository_id, sa.func.count(), sa.func.count(ended), sa.func.count(pulls.c.landed_at)
    )
    for id_, total, over, merged in tx.rows(sums.where(*other).group_by(picks.c.repository_id)):
        yield id_, total - over, merged, over - merged


def _reverted(tx: Tx, scope: Scope, picked: _Conditions, window: timedelta) -> set[tuple[int, int]]:
    target = (pulls.c.repository_id == reverts.c.repository_id, pulls.c.number == reverts.c.target_number)
    # As a join, the planner may start from the pull requests, of which there are a hundred times as many.
    landed_at = sa.select(pulls.c.landed_at).where(*target, *_opened(*scope.period)).scalar_subquery()
    undone = sa.select(reverts, picks.c.repository_id.label("picked"), landed_at.label("landed_at"))
    undone = undone.where(*picked, reverts.c.repository_id == picks.c.view_id)
    rows = tx.rows(undone.where(_unnamed(scope, reverts.c.target_number), landed_at.is_not(None)))
    rulings = rulings_on(tx, scope.workspace_id, [row.id for row in rows])
    found = set()
    for row in rows:
        revert = revert_facts(row, rulings[row.id])
        if revert.stands and inside(revert, row.landed_at + window):
            found.add((row.picked, row.target_number))
    return found


def _with_rate(counts: PullCounts) -> OtherPulls:
    return OtherPulls(
        **structs.asdict(counts), kept_rate=counts.kept.value, kept_rate_interval=counts.kept.interval
    )
