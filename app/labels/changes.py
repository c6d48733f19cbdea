"""The change feed. Its numbers are taken under the workspace's lock, so a reader's cursor skips nothing."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.core.labels import Label
from app.db.sql import among, as_json
from app.db.tables.labels import changes
from app.db.tables.runs import run_numbers
from app.db.tables.workspaces import workspaces
from app.db.transactions import Tx
from app.labels.exporting import wake_exports
from app.labels.runs import StoredRun


def announce_labels(tx: Tx, workspace_id: int, changed: Sequence[tuple[StoredRun, Label | None]]) -> None:
    rows = [
        {
            "run_number": run.number,
            "run_id": run.id,
            "trace_id": run.trace_id,
            "label": label and as_json(label),
        }
        for run, label in changed
    ]
    _append(tx, workspace_id, rows)


def announce_reverts(tx: Tx, workspace_id: int, revert_ids: Collection[str]) -> None:
    """New unresolved reverts, for exports."""
    _append(tx, workspace_id, [{"revert_id": revert_id} for revert_id in revert_ids])


def erase(tx: Tx, workspace_id: int, batch: Sequence[StoredRun]) -> None:
    """A run that never had a label, such as a trace that turned out to be another run's, goes unannounced."""
    theirs = changes.update().where(among(changes.c.run_number, [run.number for run in batch]))
    announced = set(tx.column(theirs.values(label=None).returning(changes.c.run_number)))
    announce_labels(tx, workspace_id, [(run, None) for run in batch if run.number in announced])


def changes_after(workspace_id: int, position: int) -> sa.Select[Any]:
    """The workspace's changes past a position, oldest first. Positions count from 1; 0 is the start."""
    numbers = run_numbers(workspace_id)
    return (
        sa.select(changes, (changes.c.number - numbers.start).label("position"))
        .where(
            changes.c.number > min(numbers.start + position, numbers.stop), changes.c.number < numbers.stop
        )
        .order_by(changes.c.number)
    )


def take_numbers(tx: Tx, workspace_id: int, counter: sa.Column[int], count: int) -> range:
    """The next numbers of the workspace's range."""
    last = tx.run(_advance(counter), workspace=workspace_id, by=count).scalar_one()
    return run_numbers(workspace_id)[last - count + 1 : last + 1]


@cache
def _advance(counter: sa.Column[int]) -> sa.Executable:
    mine = workspaces.update().where(workspaces.c.id == sa.bindparam("workspace"))
    return mine.values({counter: counter + sa.bindparam("by")}).returning(counter)


def _append(tx: Tx, workspace_id: int, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    now = tx.now
    for number, row in zip(
        take_numbers(tx, workspace_id, workspaces.c.last_change, len(rows)), rows, strict=True
    ):
        row["number"], row["changed_at"] = number, now
    tx.insert(changes, rows)
    wake_exports(tx, workspace_id)
