"""A workspace's exports. They make Upheld call a URL, so they are the operator's alone."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import col, select

from app.core.actors import Actor
from app.core.errors import Forbidden, NotFound
from app.core.exports import ExportKind
from app.core.jobs import Kind
from app.db.tables.exports import Export, export_scores
from app.db.tables.labels import changes
from app.db.tables.runs import run_numbers
from app.db.tables.workspaces import workspaces
from app.db.transactions import Tx


@dataclass(frozen=True, slots=True)
class ExportState:
    export: Export
    waiting: int
    """Changes not yet read, and scores not yet written."""


def add_export(
    tx: Tx, actor: Actor, kind: ExportKind, url: str, encrypted_secret: str, *, from_now: bool = False
) -> Export:
    """Adding the same one again changes its secret, turns it on and keeps its place in the feed."""
    export = next((one for one in _exports(tx, actor) if (one.kind, one.url) == (kind, url)), None)
    if export is None:
        export = Export(workspace_id=actor.workspace_id, kind=kind, url=url, secret="", created_at=tx.now)
    if from_now:
        export.position = _last_change(tx, actor)
    export.secret, export.enabled = encrypted_secret, True
    export.failures, export.retry_at, export.problem = 0, None, None
    tx.add(export)
    tx.flush()
    tx.enqueue(Kind.EXPORT, export.id, workspace_id=actor.workspace_id)
    return export


def list_exports(tx: Tx, actor: Actor) -> list[ExportState]:
    return [ExportState(one, _waiting(tx, one)) for one in _exports(tx, actor)]


def _waiting(tx: Tx, export: Export) -> int:
    # Counted, since a restore leaves a gap in the feed's numbers.
    numbers = run_numbers(export.workspace_id)
    unread = (changes.c.number > numbers[export.position]) & (changes.c.number < numbers.stop)
    unwritten = (export_scores.c.export_id == export.id) & export_scores.c.due_at.is_not(None)
    return sum(tx.column(sa.select(sa.func.count()).where(which))[0] for which in (unread, unwritten))


def remove_export(tx: Tx, actor: Actor, which: str) -> Export:
    """By its id or its URL. What it has written stays."""
    which = which.strip().rstrip("/")
    export = next((one for one in _exports(tx, actor) if which in (str(one.id), one.url.rstrip("/"))), None)
    if export is None:
        raise NotFound("This workspace has no such export. `upheld export list` shows their ids.")
    tx.run(export_scores.delete().where(export_scores.c.export_id == export.id))
    tx.delete(export)
    return export


def _exports(tx: Tx, actor: Actor) -> list[Export]:
    if not actor.operator:
        raise Forbidden("Only the operator may manage exports, with `upheld export` on the server.")
    tx.lock_workspace(actor.workspace_id)
    return list(
        tx.exec(select(Export).where(Export.workspace_id == actor.workspace_id).order_by(col(Export.id)))
    )


def _last_change(tx: Tx, actor: Actor) -> int:
    return int(tx.column(sa.select(workspaces.c.last_change).where(workspaces.c.id == actor.workspace_id))[0])
