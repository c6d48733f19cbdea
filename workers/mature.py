"""Relabels the runs that time alone has changed: a record's or a rule's window has passed."""

from collections import defaultdict
from datetime import datetime

import sqlalchemy as sa

from app.db.tables.labels import labels
from app.facts.settling import BATCH, settle_numbered
from workers.job import Job


def mature(job: Job) -> datetime | None:
    with job.read() as tx:
        waiting = sa.select(labels.c.workspace_id, labels.c.run_number, labels.c.look_again_at)
        soonest = waiting.where(labels.c.look_again_at.is_not(None)).order_by(labels.c.look_again_at)
        rows, now = tx.rows(soonest.limit(BATCH)), tx.now
    due: dict[int, list[int]] = defaultdict(list)
    for row in rows:
        if row.look_again_at <= now:
            due[row.workspace_id].append(row.run_number)
    for workspace_id, numbers in due.items():
        with job.write() as tx:
            settle_numbered(tx, workspace_id, numbers)
    next_at: datetime | None = rows[0].look_again_at if rows else None
    return now if due else next_at
