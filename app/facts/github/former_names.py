"""Names that a repository gave up unseen: before it was picked, or between two syncs. Old clones use them."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from app.core.github import Repository
from app.db.sql import among
from app.db.tables.github import RepositoryName, picks, repository_names
from app.db.tables.sync import strange_names
from app.db.transactions import Tx
from app.facts.github.repositories import lock_repositories, relabel_later
from app.labels.affected import mentioned_names


def unexplained_names(tx: Tx, installation_id: int, followed: Collection[int]) -> list[str]:
    """What the followers' runs mention, no known repository has held, and GitHub has not been asked about."""
    workspaces = tx.column(sa.select(picks.c.workspace_id).where(among(picks.c.view_id, followed)).distinct())
    names = {name for workspace_id in workspaces for name in mentioned_names(tx, workspace_id)}
    asked = sa.select(strange_names.c.name).where(strange_names.c.installation_id == installation_id)
    # In a URL, dots alone would lead to another path.
    return sorted(name for name in names - _held(tx, names) - set(tx.column(asked)) if not name.endswith("."))


def store_former_name(tx: Tx, repository: Repository, name: str, asked_at: datetime) -> None:
    """GitHub leads from this name to the repository, so no other has held it since."""
    lock_repositories(tx, [repository.id])
    if not _held(tx, [name]):
        tx.add(
            RepositoryName(
                name=name,
                repository_id=repository.id,
                since=repository.created_at or asked_at,
                seen_at=asked_at,
                learned_at=tx.now,
                repository_created_at=repository.created_at,
            )
        )
        relabel_later(tx, [repository.id])


def store_strange_name(tx: Tx, installation_id: int, name: str) -> None:
    tx.insert(strange_names, [{"installation_id": installation_id, "name": name}], {})


def forget_strange_names(tx: Tx, installation_id: int) -> None:
    """Any of them may lead to a repository that is followed from now on."""
    tx.run(strange_names.delete().where(strange_names.c.installation_id == installation_id))


def _held(tx: Tx, names: Collection[str]) -> set[str]:
    return set(tx.column(sa.select(repository_names.c.name).where(among(repository_names.c.name, names))))
