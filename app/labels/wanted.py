"""Asks for the pull requests and branches that runs name and no sync has read."""

from collections.abc import Collection

import sqlalchemy as sa

from app.core.jobs import Kind
from app.db.sql import among, given, matching
from app.db.tables.github import pulls, repositories, wanted
from app.db.tables.sync import pull_cursors, sync_states
from app.db.transactions import Tx

_REACH = (
    sa.select(
        repositories.c.id,
        sa.select(sa.func.max(pulls.c.number))
        .where(pulls.c.repository_id == repositories.c.id)
        .scalar_subquery(),
        pull_cursors.c.watermark < pull_cursors.c.floor,
    )
    .outerjoin_from(repositories, pull_cursors, pull_cursors.c.repository_id == repositories.c.id)
    .where(among(repositories.c.id, given("ids")))
)
_ASKED = sa.select(wanted.c.repository_id, wanted.c.what).select_from(
    matching(wanted.c.repository_id, wanted.c.what, given("pairs"))
)


def ask_for_sync(tx: Tx, repository_id: int) -> None:
    """A full sync, now. Merely enqueuing one between two periodic syncs gets a peek at git."""
    tx.insert(
        sync_states, [{"repository_id": repository_id, "asked": True, "lost": False}], {"asked": "true"}
    )
    tx.enqueue(Kind.SYNC, repository_id)


def ask_about(tx: Tx, asked: Collection[tuple[int, str]]) -> None:
    """An old one is read at once. A new one is left to its webhook or the next sync, which cost nothing."""
    if old := _old_among(tx, asked):
        new = old - {tuple(row) for row in tx.rows(_ASKED, pairs=old)}
        for repository_id in sorted({repository_id for repository_id, _ in new}):
            ask_for_sync(tx, repository_id)
    rows = [{"repository_id": id_, "what": what, "looked_up": False} for id_, what in sorted(asked)]
    tx.insert(wanted, rows, update={})


def _old_among(tx: Tx, asked: Collection[tuple[int, str]]) -> set[tuple[int, str]]:
    """A branch is wanted only for a run older than the first read."""
    reach = tx.rows(_REACH, ids={id_ for id_, _ in asked}) if asked else ()
    highest = {id_: number or 0 for id_, number, _ in reach}
    # These have pull requests, and all of them are too old to have been kept.
    dormant = {id_ for id_, _, all_too_old in reach if all_too_old}
    return {
        (id_, what)
        for id_, what in asked
        if id_ in dormant or what.startswith(":") or int(what[1:]) < highest[id_]
    }
