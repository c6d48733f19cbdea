"""The queue's own moves: claim, renew, finish and fail. `Tx.enqueue` adds to it."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from app.core.jobs import Kind, back_off
from app.core.text import storable
from app.db.tables.work import work
from app.db.transactions import Database, Tx

LEASE = timedelta(seconds=12)
_SUSPECT_LAPSES = 2


class LeaseLost(Exception):
    """Another runner took the job over, so this one's work must not be committed."""


@dataclass(frozen=True, slots=True)
class Claim:
    kind: Kind
    subject: str
    workspace_id: int | None
    payload: str | None
    lease: str
    attempts: int
    suspect: bool = False
    """It may be what kills or hangs the workers that take it."""

    @property
    def row(self) -> sa.ColumnElement[bool]:
        return (work.c.kind == self.kind) & (work.c.subject == self.subject) & (work.c.lease == self.lease)


def claim(db: Database, kinds: Collection[Kind], held: Collection[Claim] = ()) -> Claim | None:
    """Lease the oldest work that is due. What this runner still holds is not taken twice after an outage."""
    oldest = sa.select(work.c.kind, work.c.subject).order_by(work.c.due_at).limit(1)
    leases = [claim.lease for claim in held]
    # Looking first keeps an idle worker away from SQLite's one write lock.
    with db.read() as tx:
        oldest = oldest.where(
            work.c.due_at <= tx.now,
            work.c.kind.concat("").in_(kinds),
            sa.func.coalesce(work.c.lease, "").not_in(leases),
        )
        if tx.row(oldest) is None:
            return None
    with db.write() as tx:
        # A row that a stalled worker has locked must not keep the rest waiting.
        if (found := tx.row(oldest.with_for_update(skip_locked=True))) is None:
            return None
        row = tx.row(
            work.update()
            .where(work.c.kind == found.kind, work.c.subject == found.subject)
            .values(
                lease=secrets.token_hex(8),
                due_at=tx.now + LEASE,
                requested_at=None,
                attempts=work.c.attempts + 1,
                lapses=work.c.lapses + sa.case((work.c.lease.is_(None), 0), else_=1),
            )
            .returning(work)
        )
    suspect = row.lapses >= _SUSPECT_LAPSES
    return Claim(Kind(row.kind), row.subject, row.workspace_id, row.payload, row.lease, row.attempts, suspect)


def renew(db: Database, claims: Collection[Claim]) -> None:
    for held in claims:
        with db.write() as tx:
            tx.run(work.update().where(held.row).values(due_at=tx.now + LEASE))


def check(tx: Tx, held: Claim) -> None:
    """Fail unless the lease is still ours, and keep it so until the commit."""
    if not tx.run(work.update().where(held.row).values(due_at=tx.now + LEASE)).rowcount:
        raise LeaseLost


def finish(db: Database, held: Claim, again_at: datetime | None) -> None:
    """Delete the row, unless the job or anyone else has asked for it again."""
    with db.write() as tx:
        row = tx.row(sa.select(work.c.requested_at).where(held.row).with_for_update())
        if row is None:
            return
        if next_at := min(filter(None, [row.requested_at, again_at]), default=None):
            tx.run(_release(held, due_at=next_at, requested_at=next_at, attempts=0, lapses=0, error=None))
        else:
            tx.run(work.delete().where(held.row))


def fail(db: Database, held: Claim, error: str, *, suspect: bool = False) -> None:
    """The wait doubles with each attempt, up to one sync interval."""
    wait = timedelta(seconds=back_off(held.attempts - 1, db.settings.sync_seconds))
    lapses = _SUSPECT_LAPSES if suspect else 0
    with db.write() as tx:
        tx.run(_release(held, due_at=tx.now + wait, error=storable(error), lapses=lapses))


def give_back(db: Database, held: Claim) -> None:
    """Let another runner take over at once, as when this one is stopping."""
    with db.write() as tx:
        tx.run(_release(held, due_at=tx.now, attempts=held.attempts - 1))


def _release(held: Claim, **values: Any) -> sa.Update:
    return work.update().where(held.row).values(lease=None, **values)
