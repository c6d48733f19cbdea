"""Runs one export for a short turn, and backs off while its destination is down."""

import random
from datetime import UTC, datetime, timedelta

import httpx2
import structlog

from app.core.exports import ExportKind
from app.core.jobs import back_off
from app.db.tables.exports import Export, exports
from workers.exports.calls import Gone, Outage
from workers.exports.langfuse import Langfuse
from workers.exports.phoenix import Phoenix
from workers.exports.scores import write_scores
from workers.exports.webhook import send_changes
from workers.job import Job

log = structlog.get_logger()


def export(job: Job) -> datetime | None:
    with job.read() as tx:
        found = tx.get(Export, int(job.subject))
    if found is None or not found.enabled:
        return None
    if found.retry_at and found.retry_at > datetime.now(UTC):
        return found.retry_at
    try:
        again_at = _send(job, found)
    except Gone as problem:
        _record(job, found, enabled=False, problem=str(problem))
        return None
    except Outage as problem:
        seconds = back_off(found.failures, job.services.db.settings.sync_seconds)
        retry_at = datetime.now(UTC) + max(timedelta(seconds=seconds * random.uniform(0.75, 1)), problem.wait)
        _record(job, found, failures=found.failures + 1, retry_at=retry_at, problem=str(problem))
        return retry_at
    if found.failures:
        _record(job, found, failures=0, retry_at=None, problem=None)
    return again_at


def _send(job: Job, found: Export) -> datetime | None:
    secret = job.services.db.vault.decrypt(found.secret)
    with httpx2.Client(headers={"User-Agent": "Upheld"}) as client:
        if found.kind == ExportKind.WEBHOOK:
            return send_changes(job, found, client, secret)
        tool = Langfuse if found.kind == ExportKind.LANGFUSE else Phoenix
        return write_scores(job, found, tool(client, found.url, secret))


def _record(job: Job, found: Export, **state: object) -> None:
    if state["problem"]:
        log.warning("export failed", export=found.id, problem=state["problem"])
    with job.write() as tx:
        # Every encryption differs, so this leaves alone an export that was added again meanwhile.
        tx.run(
            exports.update().where(exports.c.id == found.id, exports.c.secret == found.secret).values(state)
        )
