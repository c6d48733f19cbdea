"""Works labels out again over many runs, a batch to each transaction, so that others get their turn."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from app.core.keys import RecordKey
from app.db.tables.github import Pick, picks, pulls
from app.db.tables.runs import run_keys, runs
from app.db.tables.workspaces import Agent
from app.facts.hosted import adopt
from app.facts.settling import BATCH, settle_numbered
from app.labels.affected import in_workspace, keys_naming, names_of
from workers.job import Job

# SQLite's write lock has no queue: waiting writers poll for it, and need a moment in which it is free.
_TURN_SECONDS = 0.003


def relabel_agent(job: Job) -> None:
    with job.read() as tx:
        agent = tx.get_one(Agent, int(job.subject))
    mine = sa.select(runs.c.number).where(
        in_workspace(runs.c.number, agent.workspace_id), runs.c.agent_id == agent.id
    )
    _relabel(job, agent.workspace_id, mine)


def relabel_key(job: Job) -> None:
    workspace_id = job.claim.workspace_id or 0
    record_key = msgspec.json.decode(job.claim.payload or "", type=RecordKey)
    carrying = sa.select(run_keys.c.run_number).where(
        run_keys.c.key_value == record_key.indexed,
        run_keys.c.key_type == record_key.type,
        in_workspace(run_keys.c.run_number, workspace_id),
    )
    _relabel(job, workspace_id, carrying)


def relabel_repository(job: Job) -> None:
    """Every run that names a picked repository, by any name that it has had."""
    with job.read() as tx:
        pick = tx.get_one(Pick, int(job.subject))
        names = names_of(tx, [pick.repository_id])[pick.repository_id]
    keyed = sa.select(run_keys.c.key_value, run_keys.c.run_number)
    mine = in_workspace(run_keys.c.run_number, pick.workspace_id)
    for name in sorted(names):
        for named in keys_naming(name):
            _relabel(job, pick.workspace_id, keyed.where(named, mine))
    _adopt(job, pick.workspace_id, pick.repository_id, pick.view_id, None)


def adopt_pulls(job: Job) -> None:
    with job.read() as tx:
        agent = tx.get_one(Agent, int(job.subject))
        picked = tx.rows(sa.select(picks).where(picks.c.workspace_id == agent.workspace_id))
    for pick in picked:
        _adopt(job, agent.workspace_id, pick.repository_id, pick.view_id, agent.id)


def _relabel(job: Job, workspace_id: int, select: sa.Select[Any]) -> None:
    for rows in _batches(job, select):
        with job.write() as tx:
            settle_numbered(tx, workspace_id, {row[-1] for row in rows})


def _adopt(job: Job, workspace_id: int, repository_id: int, view_id: int, agent_id: int | None) -> None:
    for rows in _batches(job, sa.select(pulls.c.number).where(pulls.c.repository_id == view_id)):
        with job.write() as tx:
            tx.lock_workspace(workspace_id)
            adopt(tx, workspace_id, [(repository_id, number) for (number,) in rows], agent_id)


def _batches(job: Job, select: sa.Select[Any]) -> Iterator[Sequence[Any]]:
    """The rows in order of their columns, each batch read afresh from where the last one ended."""
    columns = list(select.selected_columns)
    rest = select
    while True:
        with job.read() as tx:
            rows = tx.rows(rest.order_by(*columns).limit(BATCH))
        if rows:
            yield rows
        if len(rows) < BATCH:
            return
        last = [sa.literal(value, column.type) for value, column in zip(rows[-1], columns, strict=True)]
        rest = select.where(sa.tuple_(*columns) > sa.tuple_(*last))
        time.sleep(_TURN_SECONDS)
