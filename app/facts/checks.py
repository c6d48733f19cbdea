"""A person's word on a run: sampled quality checks, and the review of an inferred label."""

import random
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from app.core.actors import Actor, Role
from app.core.counting.traits import standings
from app.core.errors import Invalid
from app.core.inputs import Flag, Input, Name, Reason, Whole
from app.core.labels import Source
from app.db.sql import among
from app.db.tables.labels import labels
from app.db.tables.runs import runs
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.facts.outcomes import RunOutcome, store_run_outcome
from app.facts.runs import find_run
from app.labels.affected import in_workspace
from app.labels.relabel import read_verdict
from app.workspaces.agents import get_agent

_UNLABELED = standings(Source.IMPLICIT)[0]
_LISTED = 2000
_DRAWS, _ROUNDS = 200, 250


class Hand(Input):
    count: Annotated[int, Field(ge=1, le=50), Whole] = 5


class Answer(Input):
    success: Flag
    outcome: Name | None = None
    reason: Reason | None = None


class Review(Input):
    success: Flag | None = Field(default=None, description="Leave it out to confirm the inferred label.")
    outcome: Name | None = None
    reason: Reason | None = None


def deal_checks(tx: Tx, actor: Actor, agent_name: str, count: int = 5) -> list[str]:
    """The ids of a few of the agent's ended, unlabeled runs. Each such run is as likely as any other."""
    agent = get_agent(tx, actor, agent_name)
    unlabeled = sa.select(labels.c.run_number).where(
        labels.c.agent_id == agent.id, labels.c.standing == _UNLABELED
    )
    numbers = list(tx.column(unlabeled.limit(_LISTED)))
    if len(numbers) == _LISTED:
        numbers = _drawn(tx, agent, count) or numbers
    dealt = random.sample(numbers, min(count, len(numbers)))
    ids = dict(tx.rows(sa.select(runs.c.number, runs.c.id).where(among(runs.c.number, dealt))))
    return [ids[number] for number in dealt]


def _drawn(tx: Tx, agent: Agent, count: int) -> list[int]:
    """Where there are too many to list, there are enough to hit by drawing run numbers blindly."""
    mine = in_workspace(labels.c.run_number, agent.workspace_id)
    first, last = (
        tx.row(sa.select(end(labels.c.run_number)).where(mine))[0] for end in (sa.func.min, sa.func.max)
    )
    looked_up = sa.select(labels.c.run_number, labels.c.agent_id, labels.c.standing)
    hits: set[int] = set()
    for _ in range(_ROUNDS):
        drawn = random.choices(range(first, last + 1), k=_DRAWS)
        rows = tx.rows(looked_up.where(among(labels.c.run_number, drawn)))
        hits.update(row[0] for row in rows if row[1:] == (agent.id, _UNLABELED))
        if len(hits) >= count:
            return list(hits)
    return []


def answer_check(tx: Tx, actor: Actor, run_id: str, answer: Answer) -> None:
    """Write an `eval` label."""
    actor.require(Role.MEMBER, "do sampled checks")
    tx.lock_workspace(actor.workspace_id)
    find_run(tx, actor.workspace_id, run_id)
    store_run_outcome(tx, actor, run_id, RunOutcome(source="eval", **answer.model_dump()))


def review_inferred(tx: Tx, actor: Actor, run_id: str, review: Review) -> None:
    """Confirm or correct the run's inferred label. Either way the result is `classifier_confirmed`."""
    actor.require(Role.MEMBER, "review an inferred label")
    tx.lock_workspace(actor.workspace_id)
    number = find_run(tx, actor.workspace_id, run_id).number
    verdict = read_verdict(tx.row(sa.select(labels.c.verdict).where(labels.c.run_number == number))[0])
    offered = (verdict.label, *verdict.candidates)
    inferred = next((label for label in offered if label and label.source is Source.INFERRED), None)
    if inferred is None or inferred.success is None:
        raise Invalid("id: this run has no inferred label to review. Give it an outcome instead.")
    agrees = review.success in (None, inferred.success)
    said = RunOutcome(
        source="classifier_confirmed",
        success=inferred.success if agrees else not inferred.success,
        outcome=review.outcome or (inferred.outcome if agrees else None),
        reason=review.reason or (None if agrees else "the inferred label was wrong"),
    )
    store_run_outcome(tx, actor, run_id, said)
