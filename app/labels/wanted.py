"""Asks for the pull requests and branches that runs name and no sync has read."""

from collections import defaultdict
from collections.abc import Collection

import sqlalchemy as sa

from app.core.jobs import Kind
from app.db.sql import among
from app.db.tables.github import pulls, wanted
from app.db.tables.sync import PullCursor, sync_states
from app.db.transactions import Tx


def ask_for_sync(tx: Tx, repository_id: int) -> None:
    """A full sync, now. Merely enqueuing one between two periodic syncs gets a peek at git."""
    tx.insert(
        sync_states, [{"repository_id": repository_id, "asked": True, "lost": False}], {"asked": "true"}
    )
    tx.enqueue(Kind.SYNC, repository_id)


def ask_about(tx: Tx, asked: Collection[tuple[int, str]]) -> None:
    """An old one is read at once. A new one is left to its webhook or the next sync, which cost nothing."""
    by_repository: dict[int, set[str]] = defaultdict(set)
    for repository_id, what in asked:
        by_repository[repository_id].add(what)
    for repository_id, names in sorted(by_repository.items()):
        if old := _old_among(tx, repository_id, names):
            before = sa.select(wanted.c.what).where(
                wanted.c.repository_id == repository_id, among(wanted.c.what, old)
            )
            if old - set(tx.column(before)):
                ask_for_sync(tx, repository_id)
    rows = [{"repository_id": id_, "what": what, "looked_up": False} for id_, what in sorted(asked)]
    tx.insert(wanted, rows, update={})


def _old_among(tx: Tx, repository_id: int, names: set[str]) -> set[str]:
    """A branch is wanted only for a run older than the first read."""
    cursor = tx.get(PullCursor, repository_id)
    if cursor and cursor.watermark and cursor.watermark < cursor.floor:
        # It has pull requests, and all of them are too old to have been kept.
        return names
    highest = tx.row(sa.select(sa.func.max(pulls.c.number)).where(pulls.c.repository_id == repository_id))[0]
    return {what for what in names if what.startswith(":") or int(what[1:]) < (highest or 0)}
