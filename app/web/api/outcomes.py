"""Outcomes, for a run or for a record key."""

from app.core.actors import Role
from app.core.inputs import BigId, Id, Input, Reason
from app.facts import retractions
from app.facts.outcomes import KeyOutcome, Matched, RunOutcome, store_key_outcomes, store_run_outcome
from app.reports.runs import WholeRun, get_run
from app.web.api.endpoint import Api, Call

api = Api()


class Why(Input):
    reason: Reason | None = None


@api.endpoint("POST", "/runs/{id}/outcome", Role.INGEST)
def send_outcome(call: Call, id: Id, body: RunOutcome) -> Matched:
    """Say how a run went. If the run has not arrived yet, the outcome waits for it."""
    with call.db.write() as tx:
        return store_run_outcome(tx, call.actor, id, body)


@api.endpoint("POST", "/outcomes/by-key", Role.INGEST)
def send_outcomes_by_key(call: Call, body: list[KeyOutcome]) -> Matched:
    """Say what became of a record, or of up to 1,000. It labels every run with that key, now or later."""
    with call.db.write() as tx:
        return store_key_outcomes(tx, call.actor, body)


@api.endpoint("POST", "/runs/{id}/outcomes/{outcome_id}/retract", Role.MEMBER)
def retract_outcome(call: Call, id: Id, outcome_id: BigId, body: Why) -> WholeRun:
    """Take back an outcome that was sent by mistake.

    `outcome_id` comes from the run's history. A record's outcome is retracted for all of its runs.
    """
    with call.db.write() as tx:
        retractions.retract_outcome(tx, call.actor, id, outcome_id, body.reason or "")
        return get_run(tx, call.actor, id)
