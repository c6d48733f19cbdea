"""An agent's versions in the order of their release, which names such as commit hashes do not tell."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.core.counting.buckets import DAY, WEEK, bucket
from app.db.sql import among
from app.db.tables.counts import tallies
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.reports.counts import weeks_with_runs
from app.reports.coverage import Group
from app.reports.scope import Scope


def oldest_first(tx: Tx, agent: Agent, versions: Sequence[Group]) -> list[Group]:
    """By the day of each one's first run. Those of one day keep their order, and "no version" stays last."""
    if len(versions) < 2:
        return list(versions)
    weeks = weeks_with_runs(tx, Scope(agent.workspace_id, agent.id))
    days = [bucket(hour, DAY) for monday in weeks for hour in range(monday, monday + WEEK, DAY)]
    began = (
        sa.select(tallies.c.name, sa.func.min(tallies.c.bucket))
        .where(tallies.c.workspace_id == agent.workspace_id, tallies.c.dimension == "version")
        .where(among(tallies.c.bucket, days), tallies.c.agent_id == agent.id, tallies.c.runs > 0)
        .group_by(tallies.c.name)
    )
    first_days = dict(tx.rows(began))
    return sorted(versions, key=lambda group: (group.name is None, first_days.get(group.name, 0)))
