"""The kept rate of a repository's other pull requests: the yardstick for an agent's own."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from msgspec import structs

from app.core.counting import traits
from app.core.counting.numbers import Counts, PullCounts
from app.core.counting.rates import Interval
from app.core.counting.shares import PULL_RECORD
from app.core.ledger import RevertFacts
from app.core.resolving import inside
from app.db.sql import among
from app.db.tables.github import picks, pull_totals, pulls, reverts
from app.db.tables.labels import shares
from app.db.transactions import Tx
from app.labels.ledgers import rulings_on
from app.reports.counts import Scope


class OtherPulls(PullCounts):
    kept_rate: float | None
    kept_rate_interval: Interval | None


def pull_record(workspace_id: int, number: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    """The record in `shares` of a picked repository's pull request."""
    repository = sa.literal(f"{workspace_id} {PULL_RECORD}") + sa.cast(picks.c.repository_id, sa.Text)
    return repository + "#" + sa.cast(number, sa.Text)


def other_pulls(
    tx: Tx, scope: Scope, counted: Mapping[int, Counts], window: timedelta
) -> dict[int, OtherPulls]:
    """Those opened in the period that no run of the scope's agent names, or with no agent, no run at all.

    `counted` has the scope's own counts, for each repository that is asked about.
    """
    other = [
        picks.c.workspace_id == scope.workspace_id,
        among(picks.c.repository_id, counted),
        pulls.c.repository_id == picks.c.view_id,
        *([pulls.c.created_at >= scope.since] if scope.since else []),
        *([pulls.c.created_at < scope.until] if scope.until else []),
    ]
    counts = {id_: PullCounts(0, 0, 0, 0) for id_ in counted}
    counts |= (
        _listed(tx, [*other, _unnamed(scope, pulls.c.number)])
        if scope.since or scope.until
        else _all_but(tx, scope.workspace_id, counted)
    )
    undone = [*other, _unnamed(scope, reverts.c.target_number)]
    for id_, _ in _reverted(tx, scope.workspace_id, undone, window):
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


def _all_but(tx: Tx, workspace_id: int, counted: Mapping[int, Counts]) -> dict[int, PullCounts]:
    totals = sa.select(picks.c.repository_id, *pull_totals.c["open", "merged", "closed"]).where(
        picks.c.workspace_id == workspace_id,
        among(picks.c.repository_id, counted),
        pull_totals.c.repository_id == picks.c.view_id,
    )
    counts = {}
    for id_, *of_all in tx.rows(totals):
        n = counted[id_].having
        named = (n[traits.OPEN], n[traits.MERGED] + n[traits.STRANDED], n[traits.CLOSED] - n[traits.STRANDED])
        # Just after a repository is resumed, its labels lag behind its pull requests.
        open_, merged, closed = (max(0, total - some) for total, some in zip(of_all, named, strict=True))
        counts[id_] = PullCounts(open_, merged, closed, 0)
    return counts


def _listed(tx: Tx, other: list[sa.ColumnElement[bool]]) -> dict[int, PullCounts]:
    ended = sa.func.coalesce(pulls.c.landed_at, pulls.c.closed_at)
    sums = sa.select(
        picks.c.repository_id, sa.func.count(), sa.func.count(ended), sa.func.count(pulls.c.landed_at)
    )
    return {
        id_: PullCounts(total - over, merged, over - merged, 0)
        for id_, total, over, merged in tx.rows(sums.where(*other).group_by(picks.c.repository_id))
    }


def _reverted(
    tx: Tx, workspace_id: int, other: list[sa.ColumnElement[bool]], window: timedelta
) -> set[tuple[int, int]]:
    targeted = (reverts.c.repository_id == picks.c.view_id) & (reverts.c.target_number == pulls.c.number)
    undone = sa.select(reverts, picks.c.repository_id.label("picked"), pulls.c.landed_at)
    rows = tx.rows(undone.where(*other, targeted, pulls.c.landed_at.is_not(None)))
    rulings = rulings_on(tx, workspace_id, [row.id for row in rows])
    found = set()
    for row in rows:
        revert = RevertFacts(
            row.id, row.commit, row.occurred_at, row.found and not row.kind, None, rulings[row.id]
        )
        if revert.stands and inside(revert, row.landed_at + window):
            found.add((row.picked, row.target_number))
    return found


def _with_rate(counts: PullCounts) -> OtherPulls:
    return OtherPulls(
        **structs.asdict(counts), kept_rate=counts.kept.value, kept_rate_interval=counts.kept.interval
    )
