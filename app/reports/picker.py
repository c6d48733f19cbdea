"""The repositories on offer to a workspace, with those that its runs mention first."""

import sqlalchemy as sa
from msgspec import Struct

from app.core.actors import Actor
from app.core.keys import GITHUB_TYPES, RecordKey, split_github_key
from app.db.tables.github import picks, repository_names
from app.db.tables.runs import run_keys
from app.db.transactions import Tx
from app.facts.picking import Offers, bare_name
from app.facts.picks import PickState
from app.labels.affected import in_workspace

_MOST_MENTIONS = 1000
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
    mentioned = _mentioned(tx, actor.workspace_id)
    offered = {offer.repository.full_name.lower(): offer.repository for offer in offers.found}
    words = bare_name(search or "").split()
    pickable = [
        Pickable(repository.id, repository.full_name, name in mentioned)
        for name, repository in sorted(offered.items(), key=lambda each: (each[0] not in mentioned, each[0]))
        if repository.id not in held and all(word in name for word in words)
    ]
    return Picker(pickable, sorted(mentioned - offered.keys() - set(tx.column(known))))


def _mentioned(tx: Tx, workspace_id: int) -> set[str]:
    """Leaps through the index from one repository's keys to the next one's, however many runs there are."""
    value = run_keys.c.key_value
    mine = (run_keys.c.key_type.in_(GITHUB_TYPES), in_workspace(run_keys.c.run_number, workspace_id))
    first = sa.select(run_keys.c.key_type, value).where(*mine).order_by(value).limit(1)
    names: set[str] = set()
    start = ""
    while len(names) < _MOST_MENTIONS and (row := tx.row(first.where(value >= start))):
        name, _ = split_github_key(RecordKey(*row))
        names.add(name)
        start = name + chr(ord(row.key_value[len(name)]) + 1)
    return names
