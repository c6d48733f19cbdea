"""Agents, and the settings from which their runs' labels follow."""

from collections.abc import Collection
from datetime import timedelta

import msgspec
import sqlalchemy as sa
from sqlmodel import col, select

from app.core.actors import Actor, Role
from app.core.errors import NotFound
from app.core.facts import AgentSettings, Rule, WindowChange
from app.db.sql import among, given
from app.db.tables.labels import labels
from app.db.tables.workspaces import Agent, agents, rule_versions
from app.db.transactions import Tx

_NAMED = sa.select(agents.c.name, agents.c.id).where(
    agents.c.workspace_id == sa.bindparam("workspace"), among(agents.c.name, given("names"))
)
_IN_USE = sa.select(
    *agents.c["id", "name", "infer_outcomes", "sample_checks", "window_days", "window_changes"]
).where(among(agents.c.id, given("ids")))
_RULES = (
    sa.select(rule_versions)
    .where(among(rule_versions.c.agent_id, given("ids")))
    .order_by(*rule_versions.c["template", "key_type", "version"])
)
# With EXISTS, PostgreSQL may read every label to hash their agents.
_A_RUN = sa.select(labels.c.agent_id).where(labels.c.agent_id == agents.c.id).order_by(labels.c.standing)
_HAS_RUNS = _A_RUN.limit(1).scalar_subquery().is_not(None)


class AgentInUse(msgspec.Struct, frozen=True):
    """All that storing and labeling a run needs of its agent."""

    id: int
    name: str
    keeps_text: bool
    infer_outcomes: bool
    settings: AgentSettings


def ensure_agents(tx: Tx, workspace_id: int, names: Collection[str]) -> dict[str, int]:
    """The agents' ids, creating those that are new. The workspace must be locked."""
    ids: dict[str, int] = dict(tx.rows(_NAMED, workspace=workspace_id, names=names)) if names else {}
    new = [
        Agent(workspace_id=workspace_id, name=name, created_at=tx.now) for name in names if name not in ids
    ]
    tx.add_all(new)
    tx.flush()
    return ids | {agent.name: agent.id for agent in new}


def agents_in_use(tx: Tx, agent_ids: Collection[int]) -> dict[int, AgentInUse]:
    rules: dict[int, list[Rule]] = {agent_id: [] for agent_id in agent_ids}
    for row in tx.rows(_RULES, ids=agent_ids):
        rules[row.agent_id].append(msgspec.convert(row, Rule, from_attributes=True))
    return {
        id_: AgentInUse(
            id_,
            name,
            infers or samples,
            infers,
            AgentSettings(timedelta(days=days), rules[id_], msgspec.convert(changes, list[WindowChange])),
        )
        for id_, name, infers, samples, days, changes in tx.rows(_IN_USE, ids=agent_ids)
    }


def list_agents(tx: Tx, actor: Actor) -> list[Agent]:
    """Those that were set up or have a run. A name that a run bore only for a while is left out."""
    actor.require(Role.MEMBER, "read agents")
    mine = select(Agent).where(Agent.workspace_id == actor.workspace_id, agents.c.set_up | _HAS_RUNS)
    return list(tx.exec(mine.order_by(col(Agent.name))))


def find_agent(tx: Tx, workspace_id: int, name: str) -> Agent | None:
    return tx.exec(select(Agent).where(Agent.workspace_id == workspace_id, Agent.name == name)).first()


def get_agent(tx: Tx, actor: Actor, name: str) -> Agent:
    actor.require(Role.MEMBER, "read agents")
    if agent := find_agent(tx, actor.workspace_id, name):
        return agent
    raise NotFound(f"This workspace has no agent named {name!r}. Check the name, or send a run for it.")
