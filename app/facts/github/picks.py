"""A workspace picks a repository, and may pause or drop it again."""

from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import select

from app.core.actors import Actor, Role
from app.core.errors import Invalid, NotFound
from app.core.jobs import Kind
from app.db.tables.github import KnownRepository, Pick, pull_totals, pulls, repositories, reverts, wanted
from app.db.transactions import Lock, Tx
from app.labels.wanted import ask_for_sync

_SNAPSHOT = (
    repositories.c.id,
    pulls.c.repository_id,
    pull_totals.c.repository_id,
    reverts.c.repository_id,
    wanted.c.repository_id,
)


class PickState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    DROPPED = "dropped"
    SUSPENDED = "suspended"
    """The repository moved to another owner."""


PROBLEMS = {
    PickState.PAUSED: None,
    PickState.DROPPED: "It was dropped. A maintainer can pick it again.",
    PickState.SUSPENDED: "It moved to another owner. A maintainer, or `upheld connect`, can pick it again.",
}


def pick_repository(tx: Tx, actor: Actor, repository_id: int) -> None:
    """The caller has stored the repository, and made sure that the actor maintains it or is the operator."""
    actor.require(Role.MEMBER, "pick a repository")
    if (pick := _locked(tx, actor, repository_id)) is None:
        pick = Pick(
            workspace_id=actor.workspace_id,
            repository_id=repository_id,
            view_id=repository_id,
            state=PickState.ACTIVE,
            picked_at=tx.now,
            picked_by=actor.name,
        )
        tx.add(pick)
        tx.flush()
    _follow(tx, pick)


def drop_repository(tx: Tx, actor: Actor, repository_id: int) -> None:
    """The caller has made sure that the actor maintains it or is the operator."""
    actor.require(Role.MEMBER, "drop a repository")
    stop_following(tx, _existing(tx, actor, repository_id), PickState.DROPPED)


def set_enabled(tx: Tx, actor: Actor, repository_id: int, enabled: bool) -> None:
    actor.require(Role.ADMIN, "pause or resume a repository")
    pick = _existing(tx, actor, repository_id)
    if not enabled and pick.state == PickState.ACTIVE:
        stop_following(tx, pick, PickState.PAUSED)
    elif enabled and pick.state == PickState.PAUSED:
        owners = {tx.get_one(KnownRepository, id_).owner_id for id_ in (repository_id, pick.view_id)}
        if len(owners - {None}) > 1:
            raise Invalid(f"enabled: this repository cannot be resumed. {PROBLEMS[PickState.SUSPENDED]}")
        _follow(tx, pick)
    elif enabled and pick.state != PickState.ACTIVE:
        raise Invalid(f"enabled: this repository cannot be resumed. {PROBLEMS[PickState(pick.state)]}")


def stop_following(tx: Tx, pick: Pick, state: PickState) -> None:
    """From here on the workspace reads a snapshot, so it keeps its labels and learns nothing more."""
    pick.state = state
    if pick.view_id != pick.repository_id:
        return
    pick.view_id, pick.hidden_at = -pick.id, tx.now
    for owner in _SNAPSHOT:
        columns = [sa.literal(pick.view_id) if column is owner else column for column in owner.table.c]
        copy = sa.select(*columns).where(owner == pick.repository_id)
        tx.run(owner.table.insert().from_select(list(owner.table.c), copy))
    tx.run(repositories.update().where(repositories.c.id == pick.view_id).values(unreadable=True))
    tx.enqueue(Kind.RELABEL_REPOSITORY, pick.id, workspace_id=pick.workspace_id)


def _follow(tx: Tx, pick: Pick) -> None:
    if pick.view_id != pick.repository_id:
        for owner in _SNAPSHOT:
            tx.run(owner.table.delete().where(owner == pick.view_id))
    pick.state, pick.view_id, pick.hidden_at = PickState.ACTIVE, pick.repository_id, None
    tx.enqueue(Kind.RELABEL_REPOSITORY, pick.id, workspace_id=pick.workspace_id)
    ask_for_sync(tx, pick.repository_id)


def _locked(tx: Tx, actor: Actor, repository_id: int) -> Pick | None:
    tx.lock(Lock.REPOSITORY, [repository_id])
    tx.lock_workspace(actor.workspace_id)
    mine = select(Pick).where(Pick.workspace_id == actor.workspace_id, Pick.repository_id == repository_id)
    return tx.exec(mine).first()


def _existing(tx: Tx, actor: Actor, repository_id: int) -> Pick:
    if pick := _locked(tx, actor, repository_id):
        return pick
    raise NotFound(f"This workspace has picked no repository with the id {repository_id}. Check its list.")
