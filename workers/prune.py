"""Deletes, once a day, the rows that no longer say anything. Finished work deletes itself."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import col

from app.db.tables.labels import cells, tallies
from app.db.tables.people import SignIn, SignInLink
from app.db.tables.work import runners
from app.db.tables.workspaces import workspaces
from workers.job import Job

_EVERY = timedelta(days=1)


def prune(job: Job) -> datetime:
    with job.write() as tx:
        for expiring in (SignIn, SignInLink):
            tx.run(sa.delete(expiring).where(col(expiring.expires_at) < tx.now))
        tx.run(runners.delete().where(runners.c.seen_at < tx.now - _EVERY))
        workspace_ids = tx.column(sa.select(workspaces.c.id))
    for workspace_id in workspace_ids:
        with job.write() as tx:
            tx.lock_workspace(workspace_id)
            for counts in (tallies, cells):
                empty = (counts.c.count == 0) & (counts.c.cost == 0)
                tx.run(counts.delete().where(counts.c.workspace_id == workspace_id, empty))
    return tx.now + _EVERY
