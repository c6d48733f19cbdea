"""Known agents whose pull requests are in the picked repositories, and that nobody measures yet."""

import sqlalchemy as sa
from msgspec import Struct

from app.core.actors import Actor, Role
from app.core.github import FIRST_READ
from app.core.known_agents import KNOWN_AGENTS
from app.core.text import counted
from app.db.tables.github import picks, pulls
from app.db.tables.workspaces import agents
from app.db.transactions import Tx


class FoundAgent(Struct):
    """To measure it, put its two lists on an agent of this name."""

    name: str
    title: str
    pull_requests: int
    text: str
    github_authors: tuple[str, ...]
    github_branch_prefixes: tuple[str, ...]


def found_agents(tx: Tx, actor: Actor) -> list[FoundAgent]:
    actor.require(Role.MEMBER, "read agents")
    hosts = tx.rows(sa.select(agents).where(agents.c.workspace_id == actor.workspace_id, agents.c.hosted))
    listed = {
        entry.lower() for agent in hosts for entry in (*agent.github_authors, *agent.github_branch_prefixes)
    }
    found = []
    for known in KNOWN_AGENTS:
        if listed & {entry.lower() for entry in (*known.github_authors, *known.github_branch_prefixes)}:
            continue
        picked = sa.select(picks.c.view_id).where(picks.c.workspace_id == actor.workspace_id)
        theirs = (pulls.c.known_agent == known.name, pulls.c.repository_id.in_(picked))
        if count := tx.column(
            sa.select(sa.func.count()).where(*theirs, pulls.c.created_at >= tx.now - FIRST_READ)
        )[0]:
            text = f"{known.title} opened {counted(count, 'pull request')} here"
            found.append(FoundAgent(known.name, known.title, count, text, *known[2:]))
    return sorted(found, key=lambda agent: -agent.pull_requests)
