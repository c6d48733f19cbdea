"""Puts one agent's waiting runs to the judge, newest first, within the daily cap."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any

import sqlalchemy as sa

from app.core.actors import Actor, Role
from app.core.counting.traits import standings
from app.core.jobs import back_off
from app.core.labels import Source
from app.db.sql import among
from app.db.tables.judge import Judgement, JudgeState, Stage, judgements
from app.db.tables.labels import labels
from app.db.tables.runs import run_texts, runs
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.facts.outcomes import RunOutcome, store_run_outcome
from workers.job import Job
from workers.judge.asking import Outage, Question, Reply, Unusable, ask

_TURN = timedelta(seconds=10)
_PAUSE_SECONDS = 2
_MAX_UNUSABLE = 3
_LOOK_AHEAD = 200
_OUTRANKED = [*standings(Source.IMPLICIT), *standings(Source.EVAL)]


def judge(job: Job) -> datetime | None:
    """Takes one turn, so that other agents get theirs."""
    settings, began = job.services.db.settings, datetime.now(UTC)
    if not settings.judge_model:
        return _until_a_judge_is_set(job)
    while datetime.now(UTC) < began + _TURN:
        with job.write() as tx:
            drawn = _draw(tx, _locked_agent(tx, job))
        if not isinstance(drawn, tuple):
            return drawn
        number, question = drawn
        result: Reply | Outage | Unusable
        try:
            result = ask(settings, question)
        except (Outage, Unusable) as failure:
            result = failure
        with job.write() as tx:
            _record(tx, job, number, result)
    return datetime.now(UTC)


def _until_a_judge_is_set(job: Job) -> datetime | None:
    with job.read() as tx:
        wanted = tx.get_one(Agent, int(job.subject)).infer_outcomes
        return tx.now + timedelta(seconds=job.services.db.settings.sync_seconds) if wanted else None


def _locked_agent(tx: Tx, job: Job) -> Agent:
    tx.lock_workspace(job.claim.workspace_id or 0)
    return tx.get_one(Agent, int(job.subject))


def _draw(tx: Tx, agent: Agent) -> tuple[int, Question] | datetime | None:
    """The next run's number and question, or else when there may be one."""
    if not agent.infer_outcomes:
        return None
    today = tx.now.date()
    state = tx.get(JudgeState, agent.id) or JudgeState(agent_id=agent.id, day=today)
    if state.paused_until and state.paused_until > tx.now:
        return state.paused_until
    if state.asked_on(today) >= agent.infer_daily_cap:
        return datetime.combine(today + timedelta(days=1), time(), UTC)
    waiting = (judgements.c.agent_id == agent.id) & (judgements.c.stage == Stage.WAITING)
    if not (rows := _next_in_line(tx, waiting)):
        soonest: datetime | None = tx.row(sa.select(sa.func.min(judgements.c.not_before)).where(waiting))[0]
        return soonest
    # These are queued again by any later change to them, such as their text arriving.
    needless = [row.number for row in rows if not row.needed]
    tx.run(judgements.delete().where(among(judgements.c.run_number, needless)))
    if (number := next((row.number for row in rows if row.needed), None)) is None:
        return tx.now
    # Counted before it is asked, so that no crash can take an agent past its cap.
    state.day, state.asked = today, state.asked_on(today) + 1
    tx.add(state)
    said = sa.select(runs.c.status, run_texts.c.input, run_texts.c.output, runs.c.error)
    with_text = said.outerjoin_from(runs, run_texts, run_texts.c.run_number == runs.c.number)
    return number, Question(agent.success_definition, *tx.row(with_text.where(runs.c.number == number)))


def _next_in_line(tx: Tx, waiting: sa.ColumnElement[bool]) -> Sequence[Any]:
    """Runs that were never tried go first, so one that trips the judge holds up no other."""
    number = judgements.c.run_number
    has_text = sa.exists().where(run_texts.c.run_number == number)
    has_error = sa.exists().where(runs.c.number == number, runs.c.error != "")
    outranked = sa.exists().where(
        labels.c.run_number == number,
        labels.c.agent_id + 0 == judgements.c.agent_id,
        (labels.c.standing + 0).in_(_OUTRANKED),
    )
    line = sa.select(number.label("number"), (outranked & (has_text | has_error)).label("needed"))
    line = line.where(waiting).limit(_LOOK_AHEAD)
    fresh = line.where(judgements.c.tries == 0).order_by(number.desc())
    again = line.where(judgements.c.tries > 0, judgements.c.not_before <= tx.now)
    return tx.rows(fresh) or tx.rows(again.order_by(judgements.c.tries, number))


def _record(tx: Tx, job: Job, number: int, result: Reply | Outage | Unusable) -> None:
    agent, settings = _locked_agent(tx, job), job.services.db.settings
    state, judgement = tx.get_one(JudgeState, agent.id), tx.get(Judgement, number)
    if isinstance(result, Reply):
        state.answered_at, state.problem = tx.now, None
    else:
        state.problem = str(result)
    if isinstance(result, Outage):
        state.asked -= 1
        state.paused_until = tx.now + timedelta(seconds=min(_PAUSE_SECONDS, settings.sync_seconds))
    # While the judge thought, the run may have been erased or inference turned off.
    if judgement is None or not agent.infer_outcomes:
        return
    if not isinstance(result, Reply):
        _put_off(tx, judgement, result, settings.sync_seconds)
    elif result.success is None:
        judgement.stage = Stage.ABSTAINED
    else:
        judgement.stage = Stage.LABELED
        run_id = tx.row(sa.select(runs.c.id).where(runs.c.number == number)).id
        said = RunOutcome(source="inferred", success=result.success, reason=result.reason[:500])
        store_run_outcome(tx, Actor(agent.workspace_id, Role.INGEST, str(settings.judge_model)), run_id, said)


def _put_off(tx: Tx, judgement: Judgement, failure: Outage | Unusable, sync_seconds: float) -> None:
    judgement.tries += 1
    wait = back_off(judgement.tries, sync_seconds)
    if isinstance(failure, Unusable):
        wait = sync_seconds * 10**judgement.unusable_replies
        judgement.unusable_replies += 1
    judgement.not_before = tx.now + timedelta(seconds=wait)
    if judgement.unusable_replies >= _MAX_UNUSABLE:
        judgement.stage = Stage.GIVEN_UP
