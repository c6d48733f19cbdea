"""A member takes back a label or a key that was sent by mistake. The history keeps both it and this."""

import sqlalchemy as sa
from msgspec import structs

from app.core.actors import Actor, Role
from app.core.errors import Invalid, NotFound
from app.core.facts import RetractedKey, Retraction
from app.core.keys import RecordKey
from app.db.sql import as_json
from app.db.tables.runs import outcomes
from app.db.transactions import Tx
from app.facts import run_store
from app.facts.outcomes import NewOutcome
from app.facts.runs import find_run
from app.facts.settling import settle, settle_keys
from app.labels.affected import runs_with_keys
from app.labels.runs import OWN_EVENT_SOURCE, OWN_OUTCOME, StoredRun, outcomes_for_runs, run_statements


def retract_outcome(tx: Tx, actor: Actor, run_id: str, outcome_id: int, reason: str) -> None:
    """Retract a line of this run's history. A record's outcome is retracted for every run with its key."""
    retraction, workspace_id = _begin(tx, actor, reason), actor.workspace_id
    run = find_run(tx, workspace_id, run_id)
    if outcome_id == OWN_OUTCOME:
        _retract_own(tx, run, retraction)
        return
    this = (outcomes.c.id == outcome_id) & (outcomes.c.workspace_id == workspace_id)
    row = tx.row(sa.select(outcomes).where(this))
    through = [
        key for key in run.carried_keys() if row and (key.type, key.indexed) == (row.key_type, row.key_value)
    ]
    if row is None or not (through or row.run_id == run_id):
        raise NotFound(f"outcome_id: this run has no outcome {outcome_id}. Take the id from its history.")
    tx.run(
        outcomes.update().where(this, outcomes.c.retraction.is_(None)).values(retraction=as_json(retraction))
    )
    settle(tx, workspace_id, [run])
    settle_keys(tx, workspace_id, through, runs_with_keys(tx, workspace_id, through))


def _retract_own(tx: Tx, run: StoredRun, retraction: Retraction) -> None:
    """The outcome that came with the run. Storing it apart keeps it retracted if the run is sent again."""
    workspace_id, run_id = run.workspace_id, run.id
    said = run_statements(run, None, outcomes_for_runs(tx, workspace_id, [run_id])[run_id])
    if (own := next((statement for statement in said if statement.id == OWN_OUTCOME), None)) is None:
        raise NotFound(
            "outcome_id: this run has no outcome of its own to retract. Take the id from its history."
        )
    retracted = NewOutcome(
        workspace_id=workspace_id,
        run_id=run_id,
        source=own.source.value,
        event_source=OWN_EVENT_SOURCE,
        success=own.success,
        outcome=own.outcome,
        reason=own.reason,
        occurred_at=own.occurred_at,
        received_at=retraction.at,
        retraction=as_json(retraction),
    )
    tx.insert(outcomes, [structs.asdict(retracted)])
    settle(tx, workspace_id, [run])


def retract_key(tx: Tx, actor: Actor, run_id: str, record_key: RecordKey, reason: str) -> None:
    retraction = _begin(tx, actor, reason)
    run = find_run(tx, actor.workspace_id, run_id)
    if run.hosted_in:
        raise Invalid("id: this run stands for its pull request. Change the agent's github_authors instead.")
    if record_key not in run.carried_keys():
        raise NotFound("key_value: this run does not carry that key. Take it from the run's record_keys.")
    run.record_keys = as_json([other for other in run.carried_keys() if other != record_key])
    run.retracted_keys = as_json([*run.retracted(), RetractedKey(record_key, retraction)])
    run_store.unindex_keys(tx, run, [record_key])
    run_store.save(tx, actor.workspace_id, [run])
    settle(tx, actor.workspace_id, [run])


def _begin(tx: Tx, actor: Actor, reason: str) -> Retraction:
    actor.require(Role.MEMBER, "retract a label or a key")
    tx.lock_workspace(actor.workspace_id)
    return Retraction(tx.now, actor.name, reason)
