"""Knows which repositories and branches the syncs watch."""

from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa

from app.db.sql import among
from app.db.tables.github import picks, pulls
from app.db.tables.sync import branch_cursors
from app.db.transactions import Tx
from app.labels.affected import windows_in

LANDS_ON = sa.func.coalesce(pulls.c.stack_base_ref, pulls.c.base_ref)
# As a literal, or the planner cannot tell that the partial index serves it.
UNPROVED = pulls.c.unproved > sa.literal_column("0")


def followed(tx: Tx, repository_ids: Collection[int]) -> set[int]:
    """Those that some workspace has picked, and has not paused or dropped."""
    return set(tx.column(sa.select(picks.c.view_id).where(among(picks.c.view_id, repository_ids))))


def shortest_window(tx: Tx, repository_id: int) -> timedelta:
    """Of all agents in the workspaces that follow the repository."""
    followers = tx.column(sa.select(picks.c.workspace_id).where(picks.c.view_id == repository_id))
    return min((window for each in followers for window in windows_in(tx, each)), default=timedelta())


def watched_branches(tx: Tx, repository_id: int, default_branch: str | None) -> set[str]:
    """The default branch, and each into which a pull request was merged or may have been landed."""
    proved = sa.select(branch_cursors.c.branch).where(branch_cursors.c.repository_id == repository_id)
    new = sa.select(LANDS_ON).where(pulls.c.repository_id == repository_id, UNPROVED).distinct()
    return {branch for branch in (default_branch, *tx.column(proved), *tx.column(new)) if branch}
