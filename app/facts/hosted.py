"""Runs for hosted agents, which send nothing: each of their pull requests becomes one."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from app.core.keys import GITHUB_PR, pull_key
from app.db.sql import among, as_json, matching
from app.db.tables.github import pulls, repositories
from app.db.tables.labels import labels
from app.db.tables.runs import runs
from app.db.tables.workspaces import agents
from app.db.transactions import Tx
from app.facts import bequests, run_store
from app.facts.bequests import Heir
from app.labels.affected import runs_on_pulls, views_of
from app.labels.relabel import Place, places_of, read_verdict, relabel
from app.labels.runs import StoredRun, read_stored_keys, runs_by_id

ID_PREFIX = "upheld-pull-"
_HOSTS = sa.select(agents).where(
    agents.c.workspace_id == sa.bindparam("workspace"),
    agents.c.hosted | (agents.c.id == sa.bindparam("also")),
)


def adopt(tx: Tx, workspace_id: int, places: Collection[Place], also_for: int | None = None) -> None:
    """Give each of these pull requests the hosted runs that it should have, and no others.

    `also_for` is an agent whose lists have changed, so that it may have runs which they no longer match.
    """
    if not places:
        return
    if not (hosts := tx.rows(_HOSTS, workspace=workspace_id, also=also_for)):
        return
    candidates = {
        f"{ID_PREFIX}{place[0]}-{place[1]}-{agent.id}": (agent, place, pull, matches)
        for place, pull in _pulls_at(tx, workspace_id, places)
        for agent in hosts
        if (matches := _is_by(agent, pull)) or agent.id == also_for
    }
    if not candidates:
        return
    sent = _sent_for(tx, workspace_id, {place for _, place, _, matches in candidates.values() if matches})
    stored = runs_by_id(tx, workspace_id, candidates)
    new, gone, heirs = [], [], {}
    for run_id, (agent, place, pull, matches) in candidates.items():
        run, belongs = stored.get(run_id), matches and (agent.id, place) not in sent
        if matches:
            heirs[run_id] = sent.get((agent.id, place)) or Heir(run_id)
        if belongs and run is None:
            new.append(_run_for(tx, workspace_id, run_id, agent.id, place, pull))
        elif run and run.hosted_in and not belongs:
            gone.append(run)
    given_way = {run_id for run_id, heir in heirs.items() if heir.run_id != run_id}
    bequests.bequeath(tx, workspace_id, given_way | {run.id for run in gone})
    run_store.erase(tx, workspace_id, gone)
    changed = bequests.pass_on(tx, workspace_id, heirs)
    others = list(runs_by_id(tx, workspace_id, changed).values()) if changed else []
    numbers = run_store.save(tx, workspace_id, new)
    run_store.index_keys(
        tx, workspace_id, [(run, record_key) for run in new for record_key in run.carried_keys()]
    )
    relabel(tx, workspace_id, new + others, numbers)


def _pulls_at(tx: Tx, workspace_id: int, places: Collection[Place]) -> Sequence[tuple[Place, Any]]:
    views = views_of(tx, workspace_id, {repository_id for repository_id, _ in places})
    view_of = {repository_id: view_id for view_id, repository_id in views.items()}
    viewed = [
        (view_of[repository_id], number) for repository_id, number in places if repository_id in view_of
    ]
    listed = matching(pulls.c.repository_id, pulls.c.number, viewed)
    name = sa.select(repositories.c.full_name).where(repositories.c.id == pulls.c.repository_id)
    columns = (pulls.c.repository_id, pulls.c.number, pulls.c.author, pulls.c.head_ref, pulls.c.created_at)
    rows = tx.rows(sa.select(*columns, name.scalar_subquery().label("full_name")).select_from(listed))
    return [((views[row.repository_id], row.number), row) for row in rows]


def _is_by(agent: Any, pull: Any) -> bool:
    author, branch = (pull.author or "").lower(), pull.head_ref.lower()
    return any(author == login.lower() for login in agent.github_authors) or any(
        branch.startswith(prefix.lower()) for prefix in agent.github_branch_prefixes
    )


def _sent_for(tx: Tx, workspace_id: int, places: set[Place]) -> dict[tuple[int, Place], Heir]:
    """Each agent's run for each pull request: one with no other if it can be, and of those the first."""
    sent = (
        sa.select(labels.c.agent_id, labels.c.verdict, labels.c.began_at, runs.c.id, runs.c.record_keys)
        .join_from(runs, labels, labels.c.run_number == runs.c.number)
        .where(among(runs.c.number, runs_on_pulls(tx, workspace_id, places)), runs.c.hosted_in.is_(None))
    )
    ranked = []
    for row in tx.rows(sent):
        held = places_of(read_verdict(row.verdict))
        # A key may name a pull request that is not known yet.
        named = sum(key_type == GITHUB_PR for key_type, _ in read_stored_keys(row.record_keys))
        several = max(len(held), named) > 1
        ranked += [(several, row.began_at, row.id, (row.agent_id, place)) for place in held]
    return {whose: Heir(run_id, several) for several, _, run_id, whose in sorted(ranked, reverse=True)}


def _run_for(tx: Tx, workspace_id: int, run_id: str, agent_id: int, place: Place, pull: Any) -> StoredRun:
    return StoredRun(
        run_store.UNNUMBERED,
        workspace_id,
        run_id,
        agent_id,
        tx.now,
        started_at=pull.created_at,
        ended_at=pull.created_at,
        record_keys=as_json([pull_key(pull.full_name, pull.number)]),
        hosted_in=place[0],
    )
