"""Keeps one score for each run in a tracing tool equal to the run's winning label.

The feed only says which runs to look at. Each is then retried by itself, so none blocks another.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from app.core.labels import Label
from app.db.sql import among
from app.db.tables.exports import Export, export_scores, exports
from app.db.tables.labels import labels
from app.db.tables.runs import runs
from app.db.transactions import Tx
from app.labels.changes import changes_after
from app.labels.exporting import ask_for_scores
from app.labels.relabel import read_verdict
from workers.exports.calls import Declined, Score, Scorer
from workers.exports.turns import Turn, advance
from workers.job import Job

CHANGES_A_TURN = 2000
SCORES_A_TURN = 100
PATIENCE = timedelta(days=3)


def write_scores(job: Job, export: Export, tool: Scorer) -> datetime | None:
    more_changes = _read_feed(job, export)
    mine = export_scores.c.export_id == export.id
    with job.read() as tx:
        due = sa.select(export_scores).where(mine, export_scores.c.due_at <= tx.now)
        rows = tx.rows(due.order_by(export_scores.c.due_at).limit(SCORES_A_TURN))
        wanted = _wanted(tx, export, rows)
    if rows:
        _send(job, export, tool, rows, wanted)
    with job.read() as tx:
        soonest = sa.select(sa.func.min(export_scores.c.due_at)).where(
            mine, export_scores.c.due_at.is_not(None)
        )
        return tx.now if more_changes else tx.column(soonest)[0]


def _read_feed(job: Job, export: Export) -> bool:
    """True if the feed may hold more."""
    with job.read() as tx:
        changes = tx.rows(changes_after(export.workspace_id, export.position).limit(CHANGES_A_TURN))
    if changes:
        with job.write() as tx:
            tx.lock_workspace(export.workspace_id)
            if advance(tx, export, changes[-1].position):
                ask_for_scores(tx, export.id, {change.run_id for change in changes if change.trace_id})
    return len(changes) == CHANGES_A_TURN


def _wanted(tx: Tx, export: Export, rows: Sequence[Any]) -> dict[str, tuple[Score, Label]]:
    """The runs that should have a score. An unlabeled one has none, since it has not failed."""
    stamps = {row.run_id: row.stamped_at for row in rows}
    found = tx.rows(
        sa.select(runs.c.id, runs.c.trace_id, runs.c.received_at, labels.c.verdict)
        .join_from(runs, labels, labels.c.run_number == runs.c.number)
        .where(among(runs.c.id, stamps), runs.c.workspace_id == export.workspace_id)
    )
    return {
        run.id: (Score(export.workspace_id, run.id, run.trace_id, stamps[run.id] or run.received_at), label)
        for run in found
        if run.trace_id and (label := read_verdict(run.verdict).label) and label.success is not None
    }


def _send(
    job: Job, export: Export, tool: Scorer, rows: Sequence[Any], wanted: dict[str, tuple[Score, Label]]
) -> None:
    turn, ready = Turn(), []
    for row in rows:
        ready.append(row)
        if row.trace_id and (row.run_id not in wanted or wanted[row.run_id][0].trace_id != row.trace_id):
            tool.delete(Score(export.workspace_id, row.run_id, row.trace_id, row.stamped_at))
            if turn.is_over():
                break
    scores = [wanted[row.run_id] for row in ready if row.run_id in wanted]
    with job.write() as tx:
        tx.lock_workspace(export.workspace_id)
        # Noted before the call, so that a score can be deleted even if this job dies just after writing it.
        for score, _ in scores:
            noted = export_scores.update().values(trace_id=score.trace_id, stamped_at=score.stamped_at)
            tx.run(
                noted.where(export_scores.c.export_id == export.id, export_scores.c.run_id == score.run_id)
            )
        for row in ready:
            if row.run_id not in wanted:
                tx.run(export_scores.delete().where(_not_asked_again(row)))
    declined = _write(tool, scores) if scores else {}
    with job.write() as tx:
        tx.lock_workspace(export.workspace_id)
        for row in ready:
            if row.run_id in wanted:
                waited = max(tx.now - row.asked_at, timedelta(seconds=2))
                again_at = tx.now + waited / 2 if row.run_id in declined and waited < PATIENCE else None
                tx.run(export_scores.update().where(_not_asked_again(row)).values(due_at=again_at))
        if scores:
            problem = next((f"{why} Its id is {run_id!r}." for run_id, why in declined.items()), None)
            tx.run(exports.update().where(exports.c.id == export.id).values(problem=problem))


def _write(tool: Scorer, scores: Sequence[tuple[Score, Label]]) -> dict[str, str]:
    """Returns the runs whose scores were declined, and why. One fails a whole call, which is then split."""
    try:
        tool.write(scores)
    except Declined as why:
        if len(scores) == 1:
            return {scores[0][0].run_id: str(why)}
        half = len(scores) // 2
        return _write(tool, scores[:half]) | _write(tool, scores[half:])
    return {}


def _not_asked_again(row: Any) -> sa.ColumnElement[bool]:
    return sa.and_(
        *(export_scores.c[name] == getattr(row, name) for name in ("export_id", "run_id", "asked_at"))
    )
