"""Which runs the judge has yet to see or has seen, and how each agent's judging stands."""

from datetime import date, datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from app.db.columns import BIG, table


class Stage(StrEnum):
    WAITING = "waiting"
    LABELED = "labeled"
    ABSTAINED = "abstained"
    GIVEN_UP = "given_up"


class Judgement(SQLModel, table=True):
    __tablename__ = "judgements"
    __table_args__ = (sa.Index("ix_judgements_turn", "agent_id", "stage", "tries", "run_number"),)

    run_number: int = Field(primary_key=True, sa_type=BIG, sa_column_kwargs={"autoincrement": False})
    agent_id: int
    stage: str
    tries: int = Field(sa_column_kwargs={"server_default": "0"})
    unusable_replies: int = Field(sa_column_kwargs={"server_default": "0"})
    not_before: datetime | None


class JudgeState(SQLModel, table=True):
    __tablename__ = "judge_states"

    agent_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    day: date
    """The UTC day that `asked` counts."""
    asked: int = 0
    paused_until: datetime | None = None
    answered_at: datetime | None = None
    problem: str | None = None

    def asked_on(self, day: date) -> int:
        return self.asked if day == self.day else 0


judgements = table(Judgement)
