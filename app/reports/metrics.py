"""What `/metrics` shows, read from SQL at each scrape, since the workers are other processes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from app.core.actors import Actor
from app.core.jobs import Kind
from app.db import runners
from app.db.tables.exports import exports
from app.db.tables.github import installations, picks, repositories
from app.db.tables.work import deliveries, work
from app.db.transactions import Tx
from app.workspaces.work import own_work

# One row each serves every workspace, and says nothing of any.
_SHARED = (Kind.DELIVERIES, Kind.MATURE)


@dataclass(frozen=True, slots=True)
class _Scrape:
    gauges: list[GaugeMetricFamily]

    def collect(self) -> list[GaugeMetricFamily]:
        return self.gauges


def metrics(tx: Tx, actor: Actor) -> bytes:
    """In Prometheus' text format."""
    return generate_latest(_Scrape([*_of_work(tx, actor), *_of_github(tx, actor), _of_exports(tx, actor)]))


def _of_work(tx: Tx, actor: Actor) -> Iterator[GaugeMetricFamily]:
    now, seen = tx.now, own_work(actor) | work.c.kind.in_(_SHARED)
    by_kind = sa.select(work.c.kind, sa.func.count(), sa.func.min(work.c.due_at)).group_by(work.c.kind)
    due, failing = (
        tx.rows(by_kind.where(seen, which)) for which in (work.c.due_at <= now, work.c.error != "")
    )
    for name, about, rows in (
        ("work_backlog", "Jobs that are due, and that no worker has taken.", due),
        ("work_failing", "Jobs whose last attempt failed.", failing),
    ):
        counts = dict.fromkeys(Kind, 0) | {kind: count for kind, count, _ in rows}
        yield _gauge(name, about, "kind", counts.items())
    oldest = min((due_at for _, _, due_at in due), default=now)
    yield _single("work_oldest_seconds", "How long the oldest due job has waited.", _age(oldest, now))
    first = tx.row(sa.select(deliveries.c.received_at).order_by(deliveries.c.id).limit(1))
    waited = _age(first.received_at if first else now, now)
    yield _single("webhook_oldest_seconds", "How long the oldest stored webhook has waited.", waited)
    yield _single("workers", "Workers seen in the last 30 seconds.", len(runners.alive(tx)))


def _of_github(tx: Tx, actor: Actor) -> Iterator[GaugeMetricFamily]:
    followed = tx.rows(
        sa.select(repositories, picks.c.picked_at, installations.c.calls_left)
        .join_from(picks, repositories, repositories.c.id == picks.c.view_id)
        .outerjoin(installations, installations.c.id == repositories.c.installation_id)
        .where(picks.c.workspace_id == actor.workspace_id, picks.c.view_id > 0)
        # Where a newcomer has taken a name, it is the one shown under that name.
        .order_by(repositories.c.id)
    )
    now, named = tx.now, {row.full_name: row for row in followed}
    yield _gauge(
        "sync_lag_seconds",
        "Time since the last finished sync began, or else since the repository was picked.",
        "repository",
        ((name, _age(row.watched_until or row.picked_at, now)) for name, row in named.items()),
    )
    problems = ((name, row.problem is not None) for name, row in named.items())
    yield _gauge("repository_problem", "1 while the repository shows a problem.", "repository", problems)
    left = {row.installation_id: row.calls_left for row in followed if row.calls_left is not None}
    about = "REST calls left in GitHub's hour, as of the last sync."
    yield _gauge("github_rate_limit_remaining", about, "installation", left.items())


def _of_exports(tx: Tx, actor: Actor) -> GaugeMetricFamily:
    mine = exports.c.workspace_id == actor.workspace_id
    troubled = tx.rows(sa.select(exports.c.id, exports.c.problem.is_not(None)).where(mine))
    return _gauge("export_problem", "1 while the export shows a problem.", "export", troubled)


def _age(since: datetime, now: datetime) -> float:
    return max((now - since).total_seconds(), 0)


def _single(name: str, about: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"upheld_{name}", about, value=value)


def _gauge(name: str, about: str, label: str, values: Iterable[tuple[Any, float]]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"upheld_{name}", about, labels=[label])
    for labeled, value in values:
        gauge.add_metric([str(labeled)], value)
    return gauge
