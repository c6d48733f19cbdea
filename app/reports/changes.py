"""Every change of a winning label, oldest first."""

from datetime import datetime

import msgspec

from app.core.actors import Actor, Role
from app.core.labels import Label
from app.db.tables.labels import changes
from app.db.transactions import Tx
from app.labels.changes import changes_after
from app.reports.paging import Page, Paged, Position, read_cursor, write_cursor

read_label = msgspec.json.Decoder(Label).decode


class ChangeView(msgspec.Struct):
    id: int
    run_id: str
    changed_at: datetime
    label: Label | None


def list_changes(tx: Tx, actor: Actor, paged: Paged) -> Page[ChangeView]:
    """The cursor is never null, so that a reader who has caught up can resume."""
    actor.require(Role.MEMBER, "read changes")
    position = read_cursor(paged.cursor, Position) if paged.cursor else 0
    of_labels = changes_after(actor.workspace_id, position).where(changes.c.run_id.is_not(None))
    items = [
        ChangeView(row.position, row.run_id, row.changed_at, read_label(row.label) if row.label else None)
        for row in tx.rows(of_labels.limit(paged.limit))
    ]
    return Page(items, write_cursor(items[-1].id if items else position))
