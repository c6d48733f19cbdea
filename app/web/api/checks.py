"""Sampled quality checks, and inferred labels."""

from app.core.actors import Role
from app.core.inputs import Id
from app.facts import checks
from app.reports.judge import JudgeStatus, judge_status
from app.reports.paging import Page
from app.reports.runs import WholeRun, get_run
from app.web.api.endpoint import Api, Call

api = Api()


@api.endpoint("GET", "/agents/{name}/checks", Role.MEMBER)
def deal_checks(call: Call, name: Id, query: checks.Hand) -> Page[WholeRun]:
    """Deal a random handful of the agent's unlabeled runs. Each call deals afresh."""
    with call.db.read() as tx:
        dealt = checks.deal_checks(tx, call.actor, name, query.count)
        return Page([get_run(tx, call.actor, run_id) for run_id in dealt], None)


@api.endpoint("POST", "/runs/{id}/check", Role.MEMBER)
def answer_check(call: Call, id: Id, body: checks.Answer) -> WholeRun:
    """Answer a sampled check, which gives the run an `eval` label."""
    with call.db.write() as tx:
        checks.answer_check(tx, call.actor, id, body)
        return get_run(tx, call.actor, id)


@api.endpoint("GET", "/agents/{name}/judge", Role.MEMBER)
def get_judge(call: Call, name: Id) -> JudgeStatus:
    """Read how the judging of the agent's runs stands, and what is wrong with it."""
    with call.db.read() as tx:
        return judge_status(tx, call.actor, name, call.db.settings)


@api.endpoint("POST", "/runs/{id}/review", Role.MEMBER)
def review_inferred(call: Call, id: Id, body: checks.Review) -> WholeRun:
    """Confirm or correct the run's inferred label, which gives it a `classifier_confirmed` label."""
    with call.db.write() as tx:
        checks.review_inferred(tx, call.actor, id, body)
        return get_run(tx, call.actor, id)
