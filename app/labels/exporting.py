"""Tells a workspace's exports that there is something to send."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from app.core.exports import ExportKind
from app.core.jobs import Kind
from app.db.sql import among, replacing
from app.db.tables.exports import export_scores, exports
from app.db.tables.runs import runs
from app.db.transactions import Tx
from app.labels.runs import StoredRun

_ENABLED = sa.select(exports.c.id).where(
    exports.c.workspace_id == sa.bindparam("workspace"), exports.c.enabled
)


def wake_exports(tx: Tx, workspace_id: int) -> None:
    for export_id in tx.column(_ENABLED, workspace=workspace_id):
        tx.enqueue(Kind.EXPORT, export_id, workspace_id=workspace_id)


def ask_for_scores(tx: Tx, export_id: int, run_ids: Collection[str]) -> None:
    times = dict.fromkeys(("asked_at", "due_at"), tx.now)
    rows = [{"export_id": export_id, "run_id": run_id, **times} for run_id in run_ids]
    tx.insert(export_scores, rows, replacing(times))


def notice_new_traces(tx: Tx, workspace_id: int, batch: Sequence[StoredRun]) -> None:
    """Call before stored runs are rewritten. One that gains a trace needs a score, even with no new label."""
    if not (traced := {run.number: run.trace_id for run in batch if run.trace_id}):
        return
    scoring = (exports.c.workspace_id == workspace_id) & (exports.c.kind != ExportKind.WEBHOOK)
    if not (export_ids := tx.column(sa.select(exports.c.id).where(scoring))):
        return
    stored = tx.rows(sa.select(runs.c.number, runs.c.id, runs.c.trace_id).where(among(runs.c.number, traced)))
    if run_ids := [row.id for row in stored if row.trace_id != traced[row.number]]:
        for export_id in export_ids:
            ask_for_scores(tx, export_id, run_ids)
        wake_exports(tx, workspace_id)
