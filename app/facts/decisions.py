"""An admin's decisions on reverts. Each holds for one workspace, and survives any recheck."""

import sqlalchemy as sa
from sqlmodel import select

from app.core.actors import Actor, Role
from app.core.errors import NotFound
from app.core.ledger import RevertStatus
from app.db.tables.github import Revert, RevertDecision, picks, reverts
from app.db.transactions import Lock, Tx
from app.facts.reverts import pulls_touched_by
from app.facts.settling import settle_pulls
from app.labels.ledgers import rulings_on


def decide_revert(tx: Tx, actor: Actor, revert_id: str, status: RevertStatus | None, reason: str) -> None:
    """Confirm or dismiss a revert. With no status, undo what was decided, so that the proof's word holds."""
    actor.require(Role.ADMIN, "decide reverts")
    mine = (picks.c.workspace_id == actor.workspace_id) & (picks.c.view_id == reverts.c.repository_id)
    picked = sa.select(picks.c.repository_id).where(mine, reverts.c.id == revert_id)
    repository_ids = tx.column(picked)
    tx.lock(Lock.REPOSITORY, repository_ids)
    tx.lock_workspace(actor.workspace_id)
    revert = tx.exec(select(Revert).where(mine, Revert.id == revert_id)).first() if repository_ids else None
    if revert is None or not (revert.found or rulings_on(tx, actor.workspace_id, [revert_id])):
        raise NotFound(f"This workspace has no revert {revert_id!r}. Take the id from its list of reverts.")
    record_decision(tx, actor, repository_ids[0], revert, status, reason)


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
