"""Pending work as people see it: a workspace's own, or for the operator all of it."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec
import sqlalchemy as sa

from app.core.actors import Actor, Role
from app.core.jobs import Kind
from app.db.tables.github import picks
from app.db.tables.work import work
from app.db.transactions import Tx


class WorkState(StrEnum):
    RUNNING = "running"
    DUE = "due"
    SCHEDULED = "scheduled"
    BACKING_OFF = "backing_off"


class WorkView(msgspec.Struct):
    kind: str
    subject: str
    state: WorkState
    due_at: datetime
    attempts: int
    error: str | None


def own_work(actor: Actor) -> sa.ColumnElement[bool]:
    """The workspace's jobs, and the syncs of the repositories that it follows."""
    actor.require(Role.ADMIN, "watch or retry work")
    followed = sa.select(sa.cast(picks.c.view_id, sa.Text)).where(picks.c.workspace_id == actor.workspace_id)
    syncs = (work.c.kind == Kind.SYNC) & work.c.subject.in_(followed)
    return (work.c.workspace_id == actor.workspace_id) | syncs


def list_work(tx: Tx, among: sa.ColumnElement[bool], *, failing: bool) -> list[WorkView]:
    listed = sa.select(*(column for column in work.c if column is not work.c.payload)).where(among)
    if failing:
        listed = listed.where(work.c.error.is_not(None))
    now = tx.now
    return [
        WorkView(row.kind, row.subject, _state(row, now), row.due_at, row.attempts, row.error)
        for row in tx.rows(listed.order_by(work.c.kind, work.c.subject))
    ]


def retry_work(tx: Tx, among: sa.ColumnElement[bool], kind: Kind | None, subject: str | None) -> int:
    """End the back-off of the failed jobs that match. Returns how many there were."""
    failed = work.update().where(among, work.c.error.is_not(None), work.c.lease.is_(None))
    for column, value in ((work.c.kind, kind), (work.c.subject, subject)):
        failed = failed if value is None else failed.where(column == value)
    return tx.run(failed.values(due_at=tx.now)).rowcount


def _state(row: Any, now: datetime) -> WorkState:
    if row.due_at <= now:
        return WorkState.DUE
    if row.lease:
        return WorkState.RUNNING
    return WorkState.BACKING_OFF if row.error else WorkState.SCHEDULED
