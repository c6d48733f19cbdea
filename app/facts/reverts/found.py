"""Reverts as the proof finds them. They are stored once, for every workspace."""

import hashlib
from collections.abc import Collection, Sequence

import sqlalchemy as sa
from sqlmodel import select

from app.db.sql import among
from app.db.tables.github import Revert, revert_decisions, reverts
from app.db.transactions import Tx
from app.facts.github.repositories import lock_repositories, settle_everywhere
from app.labels.changes import announce_reverts


def revert_id(repository_id: int, commit: str, target: int | str | None) -> str:
    """`target` is the pull request's number, or else the target's commit."""
    return hashlib.sha256(f"{repository_id} {commit} {target}".encode()).hexdigest()[:20]


def store_reverts(tx: Tx, repository_id: int, found: Sequence[Revert], stale: Collection[str]) -> None:
    """Store what a proof found, withdraw the stale ids that it did not find again, and relabel."""
    followers = lock_repositories(tx, [repository_id])
    fresh = {revert.id: revert for revert in found}
    here = reverts.c.repository_id == repository_id
    known = {
        revert.id: revert
        for revert in tx.exec(select(Revert).where(here, among(reverts.c.id, {*fresh, *stale})))
    }
    changed = [revert for id_, revert in fresh.items() if id_ not in known or _differs(known[id_], revert)]
    withdrawn = [revert for id_, revert in known.items() if id_ not in fresh and revert.found]
    flagged = [revert.id for revert in changed if revert.kind and revert.id not in known]
    for revert in changed:
        tx.merge(revert)
    _withdraw(tx, withdrawn)
    numbers = pulls_touched_by(tx, repository_id, changed + withdrawn)
    settle_everywhere(tx, [(repository_id, number) for number in numbers])
    for workspace_id in followers:
        announce_reverts(tx, workspace_id, flagged)


def pulls_touched_by(tx: Tx, view_id: int, changed: Sequence[Revert]) -> set[int]:
    """Their targets, and the pull requests that they land again."""
    undone = {revert.target_commit for revert in changed if revert.target_commit}
    relanded = sa.select(reverts.c.target_number).where(
        reverts.c.repository_id == view_id, among(reverts.c.commit, undone)
    )
    numbers = [revert.target_number for revert in changed] + list(tx.column(relanded) if undone else ())
    return {number for number in numbers if number}


def _differs(known: Revert, found: Revert) -> bool:
    return known.model_dump() != found.model_dump()


def _withdraw(tx: Tx, withdrawn: Sequence[Revert]) -> None:
    """One that an admin has decided on is kept, since a decision survives any recheck."""
    ids = [revert.id for revert in withdrawn]
    decided = set(
        tx.column(sa.select(revert_decisions.c.revert_id).where(among(revert_decisions.c.revert_id, ids)))
    )
    for revert in withdrawn:
        if revert.id in decided:
            revert.found = False
        else:
            tx.delete(revert)
