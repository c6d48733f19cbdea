"""Deletes, once a day, the rows that no longer say anything. Finished work deletes itself."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import col

from app.core.counting.counts import SUMS
from app.db.tables.counts import cells, tallies
from app.db.tables.people import SignIn, SignInLink
from app.db.tables.work import runners
from app.db.transactions import Lock
from workers.job import Job

_EVERY = timedelta(days=1)
_AT_ONCE, _MOST_A_DAY = 1000, 50_000


def prune(job: Job) -> datetime:
    with job.write() as tx:
        for expiring in (SignIn, SignInLink):
            tx.run(sa.delete(expiring).where(col(expiring.expires_at) < tx.now))
        tx.run(runners.delete().where(runners.c.seen_at < tx.now - _EVERY))
    for table in (tallies, cells):
        _drop_empty(job, table)
    return tx.now + _EVERY


def _drop_empty(job: Job, table: sa.Table) -> None:
    """The search reads the whole table, so it holds no lock."""
    empty, key = [column == 0 for column in table.c[SUMS]], table.primary_key.columns
    with job.read() as tx:
        found = tx.rows(sa.select(*key).where(*empty).order_by(*key).limit(_MOST_A_DAY))
    delete = table.delete().where(*(column == sa.bindparam(column.name) for column in key), *empty)
    for start in range(0, len(found), _AT_ONCE):
        some = found[start : start + _AT_ONCE]
        with job.write() as tx:
            tx.lock(Lock.WORKSPACE, {row.workspace_id for row in some})
            tx.connection().execute(delete, [row._asdict() for row in some])
