"""How the judging of an agent's runs stands."""

from datetime import datetime

import msgspec
import sqlalchemy as sa

from app.core.actors import Actor
from app.db.tables.judge import JudgeState, Stage, judgements
from app.db.transactions import Tx
from app.settings import Settings
from app.workspaces.agents import get_agent

COUNTED_UP_TO = 10_000
_NO_JUDGE = "No judge is set up. Ask the operator to set UPHELD_JUDGE_URL and UPHELD_JUDGE_MODEL."


class JudgeStatus(msgspec.Struct):
    """The three counts of runs stop at 10,000."""

    enabled: bool
    model: str | None
    daily_cap: int
    asked_today: int
    waiting: int
    abstained: int
    given_up: int
    answered_at: datetime | None
    problem: str | None


def judge_status(tx: Tx, actor: Actor, agent_name: str, settings: Settings) -> JudgeStatus:
    agent, today = get_agent(tx, actor, agent_name), tx.now.date()
    state = tx.get(JudgeState, agent.id) or JudgeState(agent_id=agent.id, day=today)

    def count(stage: Stage) -> int:
        these = sa.select(sa.null()).where(judgements.c.agent_id == agent.id, judgements.c.stage == stage)
        return int(tx.row(sa.select(sa.func.count()).select_from(these.limit(COUNTED_UP_TO).subquery()))[0])

    problem = state.problem if settings.judge_url else _NO_JUDGE
    return JudgeStatus(
        enabled=agent.infer_outcomes,
        model=settings.judge_model,
        daily_cap=agent.infer_daily_cap,
        asked_today=state.asked_on(today),
        waiting=count(Stage.WAITING) if agent.infer_outcomes else 0,
        abstained=count(Stage.ABSTAINED),
        given_up=count(Stage.GIVEN_UP),
        answered_at=state.answered_at,
        problem=problem if agent.infer_outcomes else None,
    )
