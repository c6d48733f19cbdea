"""Old names that other repositories take. GitHub then stops leading from them, even if it hides the taker."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.sql import among
from app.db.tables.github import RepositoryName, repositories, repository_names
from app.db.tables.labels import labels
from app.db.tables.runs import run_keys
from app.db.transactions import Tx
from app.facts.github.repositories import UNSEEN, lock_repositories, relabel_later
from app.labels.affected import keys_naming


class OldName(NamedTuple):
    name: str
    repository_id: int
    present_name: str


def names_in_doubt(tx: Tx, followed: Collection[int]) -> list[OldName]:
    """The old names in runs that began after GitHub was last asked where they lead."""
    name = repository_names.c.name
    given_up = (
        sa.select(name, repositories.c.id, repositories.c.full_name)
        .join_from(repository_names, repositories, repositories.c.id == repository_names.c.repository_id)
        .where(among(repositories.c.id, followed), name != sa.func.lower(repositories.c.full_name))
    )
    return [
        old
        for old in sorted({OldName(*row) for row in tx.rows(given_up)})
        if (last := _last_word(tx, old)) and _is_used_after(tx, old.name, last.seen_at)
    ]


def store_answer(tx: Tx, old: OldName, asked_at: datetime, *, leads_back: bool) -> None:
    """Nobody knows when the answer changed, so the runs since the one before count for no repository."""
    lock_repositories(tx, [old.repository_id])
    if (last := _last_word(tx, old)) is None or asked_at < last.seen_at:
        return
    holder = old.repository_id if leads_back else UNSEEN
    if holder == last.repository_id:
        tx.run(repository_names.update().where(repository_names.c.id == last.id).values(seen_at=asked_at))
        return
    since = max(last.since, asked_at if leads_back else last.seen_at + timedelta.resolution)
    tx.add(
        RepositoryName(name=old.name, repository_id=holder, since=since, seen_at=asked_at, learned_at=tx.now)
    )
    relabel_later(tx, [old.repository_id])


def _last_word(tx: Tx, old: OldName) -> Any:
    """The name's latest row, unless a known repository has taken it since."""
    held = sa.select(repository_names).where(repository_names.c.name == old.name)
    rows = tx.rows(held.order_by(repository_names.c.since, repository_names.c.id))
    known = [row.repository_id for row in rows if row.repository_id != UNSEEN]
    return rows[-1] if known[-1] == old.repository_id else None


def _is_used_after(tx: Tx, name: str, time: datetime) -> bool:
    began_at = sa.select(labels.c.began_at).where(labels.c.run_number == run_keys.c.run_number)
    later = sa.select(run_keys.c.run_number).where(began_at.scalar_subquery() > time).limit(1)
    return any(tx.row(later.where(named)) for named in keys_naming(name))
