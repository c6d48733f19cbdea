"""Loads runs, and all that was said of them, as the core's facts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from app.core.facts import RetractedKey, Retraction, RunFacts, RunStatus, StateChange, Statement
from app.core.keys import RecordKey
from app.core.labels import Source, default_outcome
from app.db.sql import among, given
from app.db.tables.runs import outcomes, runs
from app.db.transactions import Tx
from app.workspaces.agents import AgentInUse

OWN_OUTCOME = 0
"""Stands for the id of the outcome that was sent with the run itself."""
OWN_EVENT_SOURCE = "run"
"""Marks the stored row that retracts such an outcome."""

read_stored_keys = msgspec.json.Decoder(list[RecordKey]).decode
_RETRACTED = msgspec.json.Decoder(list[RetractedKey])
_RETRACTION = msgspec.json.Decoder(Retraction)


class StoredRun(msgspec.Struct, gc=False):
    """A row of `runs`."""

    number: int
    workspace_id: int
    id: str
    agent_id: int
    received_at: datetime
    status: str = RunStatus.COMPLETED.value
    version: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    record_keys: str = "[]"
    retracted_keys: str | None = None
    cost: int | None = None
    cost_given: bool = False
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    trace_id: str | None = None
    error: str | None = None
    success: bool | None = None
    outcome: str | None = None
    outcome_received_at: datetime | None = None
    hosted_in: int | None = None

    @property
    def began_at(self) -> datetime:
        return self.started_at or self.ended_at or self.received_at

    def carried_keys(self) -> list[RecordKey]:
        return read_stored_keys(self.record_keys)

    def retracted(self) -> list[RetractedKey]:
        return _RETRACTED.decode(self.retracted_keys) if self.retracted_keys else []

    def own_statement(self) -> Statement | None:
        if self.success is None:
            return None
        return Statement(
            Source.DEVELOPER,
            self.success,
            self.outcome or default_outcome(self.success),
            self.ended_at or self.outcome_received_at or self.received_at,
            "Reported by the agent's code",
            OWN_OUTCOME,
        )


_SELECT = sa.select(*(runs.c[name] for name in StoredRun.__struct_fields__))
_NUMBERED = _SELECT.where(among(runs.c.number, given("numbers")))
_BY_ID = _SELECT.where(among(runs.c.id, given("ids")), runs.c.workspace_id == sa.bindparam("workspace"))
_FOR_RUNS, _FOR_KEYS = (
    sa.select(outcomes).where(
        column.is_not(None),
        among(column, given("subjects")),
        outcomes.c.workspace_id == sa.bindparam("workspace"),
    )
    for column in (outcomes.c.run_id, outcomes.c.key_value)
)


def runs_numbered(tx: Tx, numbers: Collection[int]) -> list[StoredRun]:
    return [StoredRun(*row) for row in tx.rows(_NUMBERED, numbers=numbers)] if numbers else []


def runs_by_id(tx: Tx, workspace_id: int, ids: Collection[str]) -> dict[str, StoredRun]:
    found = tx.rows(_BY_ID, ids=ids, workspace=workspace_id)
    return {run.id: run for run in (StoredRun(*row) for row in found)}


def said_of_runs(workspace_id: int, run_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """Selects these runs' rows of `outcomes`. Its first part lets the partial index serve."""
    run_id = outcomes.c.run_id
    return run_id.is_not(None) & among(run_id, run_ids) & (outcomes.c.workspace_id == workspace_id)


def outcomes_for_runs(tx: Tx, workspace_id: int, run_ids: Collection[str]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for row in _outcomes(tx, workspace_id, _FOR_RUNS, run_ids):
        found[row.run_id].append(row)
    return found


def outcomes_for_keys(
    tx: Tx, workspace_id: int, record_keys: Collection[RecordKey]
) -> dict[RecordKey, list[Any]]:
    by_index = {(record_key.type, record_key.indexed): record_key for record_key in record_keys}
    found: dict[RecordKey, list[Any]] = defaultdict(list)
    for row in _outcomes(tx, workspace_id, _FOR_KEYS, {value for _, value in by_index}):
        if record_key := by_index.get((row.key_type, row.key_value)):
            found[record_key].append(row)
    return found


def _outcomes(tx: Tx, workspace_id: int, select: sa.Executable, subjects: Collection[str]) -> Sequence[Any]:
    return tx.rows(select, subjects=subjects, workspace=workspace_id) if subjects else ()


def load_facts(
    tx: Tx, workspace_id: int, batch: Sequence[StoredRun], agents: dict[int, AgentInUse]
) -> list[RunFacts]:
    keys = [run.carried_keys() for run in batch]
    by_run = outcomes_for_runs(tx, workspace_id, [run.id for run in batch])
    by_key = outcomes_for_keys(tx, workspace_id, {record_key for of_run in keys for record_key in of_run})
    facts = []
    for run, record_keys in zip(batch, keys, strict=True):
        statements = run_statements(run, agents[run.agent_id].name, by_run.get(run.id, ()))
        states = []
        for record_key in record_keys if by_key else ():
            for row in by_key.get(record_key, ()):
                if row.success is not None:
                    statements.append(statement_of(row, record_key))
                if row.state is not None and not row.retraction:
                    states.append(StateChange(record_key, row.event_source, row.state, row.occurred_at))
        facts.append(
            RunFacts(
                RunStatus(run.status),
                run.began_at,
                run.received_at,
                run.ended_at,
                record_keys,
                statements,
                states,
                run.retracted(),
                run.hosted_in,
            )
        )
    return facts


def run_statements(run: StoredRun | None, agent: str | None, rows: Sequence[Any]) -> list[Statement]:
    """What was said of the run itself, its own outcome included unless that was retracted."""
    own = run.own_statement() if run else None
    statements = []
    for row in rows:
        if row.only_agent in (None, agent):
            statements.append(statement_of(row))
        if (
            own
            and row.event_source == OWN_EVENT_SOURCE
            and (row.success, row.outcome) == (own.success, own.outcome)
        ):
            own = None
    return [*statements, own] if own else statements


def statement_of(row: Any, record_key: RecordKey | None = None) -> Statement:
    return Statement(
        Source(row.source),
        row.success,
        row.outcome,
        row.occurred_at,
        row.reason,
        row.id,
        row.by_person,
        record_key,
        row.matures_at,
        _RETRACTION.decode(row.retraction) if row.retraction else None,
    )
