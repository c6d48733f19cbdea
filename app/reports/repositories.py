"""The repositories that a workspace has picked, as far as it may see them."""

from datetime import datetime

import sqlalchemy as sa
from msgspec import Struct

from app.core.actors import Actor, Role
from app.db.tables.github import picks, pulls, repositories
from app.db.transactions import Tx
from app.facts.github.picks import PROBLEMS, PickState


class RepositoryView(Struct):
    id: int
    full_name: str
    enabled: bool
    state: PickState
    default_branch: str | None
    synced_at: datetime | None
    problem: str | None
    pulls_read: int | None
    """How far the first read has come, until it has finished."""


def list_repositories(tx: Tx, actor: Actor, repository_id: int | None = None) -> list[RepositoryView]:
    actor.require(Role.MEMBER, "read repositories")
    count = sa.select(sa.func.count()).where(pulls.c.repository_id == repositories.c.id).scalar_subquery()
    progress = sa.case((repositories.c.synced_at.is_(None), count)).label("pulls_read")
    picked = (
        sa.select(repositories, picks.c.repository_id, picks.c.state, progress)
        .join_from(picks, repositories, repositories.c.id == picks.c.view_id)
        .where(picks.c.workspace_id == actor.workspace_id)
        .order_by(sa.func.lower(repositories.c.full_name), picks.c.repository_id)
    )
    if repository_id is not None:
        picked = picked.where(picks.c.repository_id == repository_id)
    return [
        RepositoryView(
            row.repository_id,
            row.full_name,
            row.state == PickState.ACTIVE,
            PickState(row.state),
            row.default_branch,
            row.synced_at,
            PROBLEMS.get(row.state, row.problem),
            row.pulls_read,
        )
        for row in tx.rows(picked)
    ]
