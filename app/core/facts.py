"""The stored facts and settings from which a run's label follows."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from app.core.keys import RecordKey
from app.core.labels import Source


class RunStatus(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"


class Retraction(Struct, frozen=True):
    at: datetime
    by: str
    reason: str


class Statement(Struct, frozen=True):
    """An outcome that someone sent, for one run or for a record key."""

    source: Source
    success: bool
    outcome: str
    occurred_at: datetime
    reason: str
    id: int | None = None
    by_person: bool = False
    record_key: RecordKey | None = None
    matures_at: datetime | None = None
    retraction: Retraction | None = None


class StateChange(Struct, frozen=True):
    """A record took a state. It labels nothing by itself; rules read it."""

    record_key: RecordKey
    event_source: str
    state: str
    occurred_at: datetime


class RetractedKey(Struct, frozen=True):
    record_key: RecordKey
    retraction: Retraction


class RunFacts(Struct, frozen=True):
    status: RunStatus
    began_at: datetime
    received_at: datetime
    ended_at: datetime | None = None
    record_keys: Sequence[RecordKey] = ()
    """Sorted."""
    statements: Sequence[Statement] = ()
    state_changes: Sequence[StateChange] = ()
    retracted_keys: Sequence[RetractedKey] = ()
    hosted_in: int | None = None
    """The repository, for a run that stands for a hosted agent's pull request."""


class Template(StrEnum):
    CODING = "coding"
    SUPPORT = "support"


class Side(Struct, frozen=True):
    """What a rule writes when it passes, or when it fails."""

    success: bool
    outcome: str


class Rule(Struct, frozen=True):
    template: Template
    key_type: str
    event_source: str
    on_pass: Side | None
    on_fail: Side | None
    version: int = 1
    retired_at: datetime | None = None
    retired_by: str | None = None


class WindowChange(Struct, frozen=True):
    at: datetime
    by: str
    from_days: float
    to_days: float


class AgentSettings(Struct, frozen=True):
    window: timedelta = timedelta(days=7)
    rules: Sequence[Rule] = ()
    window_changes: Sequence[WindowChange] = ()
