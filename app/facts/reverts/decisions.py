"""An admin's decisions on reverts. Each holds for one workspace, and survives any recheck."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlmodel import select

from app.core.actors import Actor, Role
from app.core.errors import NotFound
from app.core.ledger import RevertStatus
from app.db.sql import among
from app.db.tables.github import Revert, RevertDecision, picks, reverts
from app.db.transactions import Lock, Tx
from app.facts.reverts.found import pulls_touched_by
from app.facts.settling import settle_pulls
from app.labels.ledgers import rulings_on


def decide_reverts(
    tx: Tx, actor: Actor, revert_ids: Sequence[str], status: RevertStatus | None, reason: str
) -> None:
    """Confirm or dismiss reverts. With no status, undo what was decided, so that the proof's word holds."""
    actor.require(Role.ADMIN, "decide reverts")
    mine = (picks.c.workspace_id == actor.workspace_id) & (picks.c.view_id == reverts.c.repository_id)
    picked = sa.select(reverts.c.id, picks.c.repository_id).where(mine, among(reverts.c.id, revert_ids))
    repository_of = dict(tx.rows(picked))
    tx.lock(Lock.REPOSITORY, set(repository_of.values()))
    tx.lock_workspace(actor.workspace_id)
    for id_ in revert_ids:
        revert = (
            tx.exec(select(Revert).where(mine, Revert.id == id_)).first() if id_ in repository_of else None
        )
        if revert is None or not (revert.found or rulings_on(tx, actor.workspace_id, [id_])):
            raise NotFound(f"This workspace has no revert {id_!r}. Take the id from its list of reverts.")
        record_decision(tx, actor, repository_of[id_], revert, status, reason)


def record_decision(
    tx: Tx, actor: Actor, repository_id: int, revert: Revert, status: RevertStatus | None, reason: str
) -> None:
    """The repository and the workspace must be locked, and the revert stored."""
    earlier = rulings_on(tx, actor.workspace_id, [revert.id])[revert.id]
    if (earlier[-1].status if earlier else None) == status and (not status or earlier[-1].reason == reason):
        return
    tx.add(
        RevertDecision(
            workspace_id=actor.workspace_id,
            revert_id=revert.id,
            status=status,
            decided_at=tx.now,
            decided_by=actor.name,
            reason=reason,
        )
    )
    numbers = pulls_touched_by(tx, revert.repository_id, [revert])
    settle_pulls(tx, actor.workspace_id, [(repository_id, number) for number in numbers])
