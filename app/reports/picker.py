"""The repositories on offer to a workspace, with those that its runs mention first."""

import sqlalchemy as sa
from msgspec import Struct

from app.core.actors import Actor
from app.db.tables.github import picks, repository_names
from app.db.transactions import Tx
from app.facts.github.picking import Offers, bare_name
from app.facts.github.picks import PickState
from app.labels.affected import mentioned_names

_HELD = (PickState.ACTIVE, PickState.PAUSED)


class Pickable(Struct):
    id: int
    full_name: str
    mentioned: bool
    """A run of this workspace names it."""


class Picker(Struct):
    pickable: list[Pickable]
    out_of_reach: list[str]
    """Names that runs mention, and that are neither picked nor on offer."""


def picker(tx: Tx, actor: Actor, offers: Offers, search: str | None) -> Picker:
    mine = picks.c.workspace_id == actor.workspace_id
    held = set(tx.column(sa.select(picks.c.repository_id).where(mine, picks.c.state.in_(_HELD))))
    known = (
        sa.select(repository_names.c.name)
        .join(picks, picks.c.repository_id == repository_names.c.repository_id)
        .where(mine, picks.c.hidden_at.is_(None) | (repository_names.c.learned_at <= picks.c.hidden_at))
    )
    mentioned = mentioned_names(tx, actor.workspace_id)
    offered = {offer.repository.full_name.lower(): offer.repository for offer in offers.found}
    words = bare_name(search or "").split()
    pickable = [
        Pickable(repository.id, repository.full_name, name in mentioned)
        for name, repository in sorted(offered.items(), key=lambda each: (each[0] not in mentioned, each[0]))
        if repository.id not in held and all(word in name for word in words)
    ]
    return Picker(pickable, sorted(mentioned - offered.keys() - set(tx.column(known))))
