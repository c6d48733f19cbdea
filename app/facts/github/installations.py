"""Installations of the App: what each offers, and what it no longer does."""

from collections.abc import Collection, Sequence
from datetime import datetime

import sqlalchemy as sa

from app.core.actors import Actor
from app.core.github import Repository
from app.db.sql import among
from app.db.tables.github import Installation, installations, picks, repositories, repository_names
from app.db.tables.sync import sync_states
from app.db.transactions import Tx
from app.facts.github.former_names import forget_strange_names
from app.facts.github.picks import pick_repository
from app.facts.github.repositories import lock_repositories, see_repository, set_problem
from app.labels.wanted import ask_for_sync

_FOLLOWED = (
    sa.select(repositories, sync_states.c.lost)
    .join_from(repositories, sync_states, sync_states.c.repository_id == repositories.c.id)
    .where(repositories.c.id.in_(sa.select(picks.c.view_id)))
)


def connect_repositories(
    tx: Tx, actor: Actor, installation_id: int, chosen: Sequence[Repository], seen_at: datetime
) -> None:
    """Pick repositories that the installation has just listed.

    The caller has made sure that the actor maintains each of them, or is the operator.
    """
    lock_repositories(tx, [repository.id for repository in chosen], for_workspace=actor.workspace_id)
    for repository in chosen:
        see_listed(tx, installation_id, repository, seen_at)
        pick_repository(tx, actor, repository.id)
    forget_strange_names(tx, installation_id)


def see_listed(tx: Tx, installation_id: int, repository: Repository, seen_at: datetime) -> None:
    """An installation offers the repository, so any loss of access is over."""
    lock_repositories(tx, [repository.id])
    see_repository(tx, repository, installation_id, seen_at)
    this = sync_states.c.repository_id == repository.id
    if tx.run(sync_states.update().where(this, sync_states.c.lost).values(lost=False)).rowcount:
        ask_for_sync(tx, repository.id)
        forget_strange_names(tx, installation_id)


def news_in(tx: Tx, installation_id: int, listed: Sequence[Repository]) -> list[Repository]:
    """Those of the listed repositories that need storing.

    A followed one that is as it was is left to its own sync. One that nobody ever picked matters only
    if it has taken the name of one that somebody did.
    """
    steady = {
        (row.id, row.full_name, row.owner_id, row.default_branch)
        for row in tx.rows(_FOLLOWED.where(repositories.c.installation_id == installation_id))
        if not row.lost
    }
    ids, names = [each.id for each in listed], [each.full_name.lower() for each in listed]
    known = set(tx.column(sa.select(repositories.c.id).where(among(repositories.c.id, ids))))
    held = set(tx.column(sa.select(repository_names.c.name).where(among(repository_names.c.name, names))))
    news = [
        each
        for each in listed
        if (each.id in known or each.full_name.lower() in held)
        and (each.id, each.full_name, each.owner_id, each.default_branch) not in steady
    ]
    # A name is given up before a newcomer takes it.
    return sorted(news, key=lambda each: each.id not in known)


def followed_in(tx: Tx, installation_id: int, *, readable: bool = False) -> set[int]:
    rows = tx.rows(_FOLLOWED.where(repositories.c.installation_id == installation_id))
    return {row.id for row in rows if not (readable and row.lost)}


def lose_repositories(tx: Tx, installation_id: int, repository_ids: Collection[int], problem: str) -> None:
    """They keep their labels, and the provisional ones say that nobody watched the window."""
    lock_repositories(tx, repository_ids)
    lost = followed_in(tx, installation_id) & set(repository_ids)
    tx.run(sync_states.update().where(among(sync_states.c.repository_id, lost)).values(lost=True))
    for repository_id in lost:
        set_problem(tx, repository_id, problem, unreadable=True)


def paused_until(tx: Tx, installation_id: int) -> datetime | None:
    """When the installation's rate limit ends, if it holds now."""
    known = tx.get(Installation, installation_id)
    return known.paused_until if known and known.paused_until and known.paused_until > tx.now else None


def pause(tx: Tx, installation_id: int, until: datetime) -> None:
    tx.upsert(installations, [{"id": installation_id, "paused_until": until}])


def note_calls_left(tx: Tx, installation_id: int, calls_left: int | None) -> None:
    tx.upsert(installations, [{"id": installation_id, "calls_left": calls_left}])
