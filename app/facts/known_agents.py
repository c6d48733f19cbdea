"""Starting to measure a well-known hosted agent, from its pull requests alone."""

import sqlalchemy as sa

from app.core.actors import Actor, Role
from app.core.errors import NotFound
from app.core.known_agents import KNOWN_AGENTS
from app.db.tables.github import picks, pulls
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.facts.agents import AgentPatch, locked_agent, set_agent
from app.facts.hosted import adopt
from app.facts.settling import BATCH


def measure_known_agent(tx: Tx, actor: Actor, name: str) -> Agent:
    """Its newest pull requests become runs at once, to have a rate to show. A worker does the rest."""
    actor.require(Role.MEMBER, "measure an agent")
    if (known := next((known for known in KNOWN_AGENTS if known.name == name.lower()), None)) is None:
        names = ", ".join(known.name for known in KNOWN_AGENTS)
        raise NotFound(f"name: Upheld knows no agent {name!r}. Use one of {names}.")
    agent = locked_agent(tx, actor, known.name)
    patch = AgentPatch(
        github_authors=[*agent.github_authors, *known.github_authors],
        github_branch_prefixes=[*agent.github_branch_prefixes, *known.github_branch_prefixes],
    )
    set_agent(tx, actor, known.name, patch)
    theirs = (
        sa.select(picks.c.repository_id, pulls.c.number)
        .join_from(picks, pulls, pulls.c.repository_id == picks.c.view_id)
        .where(picks.c.workspace_id == actor.workspace_id, pulls.c.known_agent == known.name)
    )
    newest = tx.rows(theirs.order_by(pulls.c.created_at.desc()).limit(BATCH))
    adopt(tx, actor.workspace_id, [(row.repository_id, row.number) for row in newest], agent.id)
    return agent
