"""Which workers are alive. RQ's own list would miss the embedded worker, and empties with Redis."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from app.db.tables.work import runners
from app.db.transactions import Database, Tx

REPORT_EVERY = timedelta(seconds=10)


def report(db: Database, name: str) -> None:
    with db.write() as tx:
        tx.upsert(runners, [{"name": name, "seen_at": tx.now}])


def leave(db: Database, name: str) -> None:
    with db.write() as tx:
        tx.run(runners.delete().where(runners.c.name == name))


def alive(tx: Tx) -> Sequence[str]:
    return tx.column(sa.select(runners.c.name).where(runners.c.seen_at > tx.now - 3 * REPORT_EVERY))
