"""What a label is, and what a source hands to the decision."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Protocol, TypeVar

from msgspec import Struct

from app.core.keys import RecordKey


class Source(StrEnum):
    """In order of precedence."""

    DEVELOPER = "developer"
    CLASSIFIER_CONFIRMED = "classifier_confirmed"
    WEBHOOK = "webhook"
    RECORD = "record"
    RULE = "rule"
    INFERRED = "inferred"
    EVAL = "eval"
    IMPLICIT = "implicit"


PRECEDENCE = {source: place for place, source in enumerate(Source)}
REPORTED = frozenset({Source.DEVELOPER, Source.CLASSIFIER_CONFIRMED, Source.WEBHOOK, Source.RECORD})


class Maturity(StrEnum):
    PROVISIONAL = "provisional"
    MATURE = "mature"


class Label(Struct, frozen=True):
    source: Source
    success: bool | None
    outcome: str
    occurred_at: datetime
    maturity: Maturity
    matures_at: datetime | None
    reason: str


class Candidate(Label, frozen=True):
    """A label that lost."""

    blocked_by: Source
    blocked_reason: str


class Event(Struct, frozen=True):
    """A line of history, before it has its place."""

    source: Source
    success: bool | None
    outcome: str
    occurred_at: datetime
    reason: str
    corrects: "Event | None" = None
    fact_id: int | None = None


class HistoryEntry(Struct, frozen=True):
    id: int
    source: Source
    success: bool | None
    outcome: str
    occurred_at: datetime
    reason: str
    corrects: int | None
    outcome_id: int | None
    """The sent outcome behind this line, while it can be retracted."""


class Offer(Struct, frozen=True):
    """One source's word on a run: its candidate, if it has one, and its lines of history."""

    label: Label | None
    events: list[Event]
    through: RecordKey | None = None
    look_again_at: datetime | None = None


class Said(Protocol):
    @property
    def success(self) -> bool | None: ...
    @property
    def outcome(self) -> str: ...
    @property
    def occurred_at(self) -> datetime: ...
    @property
    def reason(self) -> str: ...


S = TypeVar("S", bound=Said)


def weakest_first(statements: Iterable[S]) -> list[S]:
    """The last one wins: the later time, then failure, then the outcome name that sorts first."""
    ordered = sorted(statements, key=lambda said: (said.outcome, said.reason), reverse=True)
    ordered.sort(key=lambda said: (said.occurred_at, not said.success))
    return ordered


def maturity_at(now: datetime, matures_at: datetime | None) -> Maturity:
    return Maturity.PROVISIONAL if matures_at and now <= matures_at else Maturity.MATURE


def default_outcome(success: bool) -> str:
    return "success" if success else "failure"
