"""An agent's versions in the order of their release, which names such as commit hashes do not tell."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.db.tables.labels import cells
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.reports.coverage import Group


def oldest_first(tx: Tx, agent: Agent, versions: Sequence[Group]) -> list[Group]:
    """By the day of each one's first run. Those of one day keep their order, and "no version" stays last."""
    if len(versions) < 2:
        return list(versions)
    began = (
        sa.select(cells.c.version, sa.func.min(cells.c.day))
        .where(cells.c.workspace_id == agent.workspace_id, cells.c.agent_id == agent.id, cells.c.count > 0)
        .group_by(cells.c.version)
    )
    first_days = dict(tx.rows(began))
    return sorted(versions, key=lambda group: (group.name is None, first_days.get(group.name, 0)))
