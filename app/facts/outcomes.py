"""Outcomes sent for a run or for a record key. They are kept whether or not their runs have arrived."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Annotated, Any, Literal, Self

import sqlalchemy as sa
from msgspec import Struct, structs
from pydantic import ConfigDict, WithJsonSchema, model_validator

from app.core.actors import Actor, Role
from app.core.errors import Forbidden, Invalid
from app.core.facts import Statement
from app.core.inputs import BusinessTime, Flag, Input, Name, Reason, Time, Word
from app.core.keys import RecordKey, read_key
from app.core.labels import Source, default_outcome, weakest_first
from app.db.tables.runs import key_types, outcomes
from app.db.transactions import Tx
from app.facts.runs import KEY_VALUE_SCHEMA, MAX_WARNINGS
from app.facts.settling import settle, settle_keys
from app.labels.affected import runs_with_keys
from app.labels.runs import outcomes_for_keys, outcomes_for_runs, run_statements, runs_by_id
from app.workspaces.agents import agents_in_use

MAX_WINDOW = timedelta(days=365)
DEFAULT_EVENT_SOURCE = "api"
_VERBS = {
    Source.DEVELOPER: "Reported",
    Source.CLASSIFIER_CONFIRMED: "Confirmed",
    Source.INFERRED: "Inferred",
    Source.EVAL: "Checked",
}
_label = attrgetter("success", "outcome", "matures_at")
_event = attrgetter("event_source", "occurred_at", "success", "outcome", "state", "matures_at")


class _Sent(Input):
    model_config = ConfigDict(extra="allow")

    outcome: Name | None = None
    occurred_at: BusinessTime | None = None
    event_id: Name | None = None
    reason: Reason | None = None


class RunOutcome(_Sent):
    success: Flag
    source: Annotated[Literal["developer", "classifier_confirmed", "inferred", "eval"], Word] | None = None


class KeyOutcome(_Sent):
    key_type: Name
    key_value: Annotated[Any, WithJsonSchema(KEY_VALUE_SCHEMA)]
    success: Flag | None = None
    state: Annotated[Name, Word] | None = None
    matures_at: Time | None = None
    event_source: Annotated[Name, Word] | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.success is None and self.outcome is not None:
            raise ValueError("success is required with outcome; add true or false")
        if self.success is None and self.state is None:
            raise ValueError("success or state is required; add one of them")
        return self


class Matched(Struct):
    matched_runs: int
    warnings: list[str]


class NewOutcome(Struct, kw_only=True):
    """A row of `outcomes`."""

    workspace_id: int
    source: str
    success: bool | None
    outcome: str | None
    reason: str
    occurred_at: datetime
    received_at: datetime
    run_id: str | None = None
    only_agent: str | None = None
    key_type: str | None = None
    key_value: str | None = None
    event_source: str | None = None
    event_id: str | None = None
    state: str | None = None
    by_person: bool = False
    matures_at: datetime | None = None
    retraction: str | None = None


def store_run_outcome(tx: Tx, actor: Actor, run_id: str, sent: RunOutcome) -> Matched:
    source, workspace_id = Source(sent.source or Source.DEVELOPER), actor.workspace_id
    actor.require(
        Role.MEMBER if source is Source.CLASSIFIER_CONFIRMED else Role.INGEST, f"send {source} labels"
    )
    if source is not Source.DEVELOPER:
        actor.require_unbound(f"send {source} labels")
    tx.lock_workspace(workspace_id)
    run = runs_by_id(tx, workspace_id, [run_id]).get(run_id)
    agent = agents_in_use(tx, [run.agent_id])[run.agent_id].name if run else actor.agent
    if actor.agent not in (None, agent):
        raise Forbidden(
            f"id: the run {run_id!r} is not this API key's agent's. Send only that agent's outcomes."
        )
    new = _new(actor, source, sent.success, sent, tx.now, f"{_VERBS[source]} by {actor.name}")
    new.run_id, new.only_agent = run_id, actor.agent
    new.by_person = actor.person and source is Source.DEVELOPER
    rows = outcomes_for_runs(tx, workspace_id, [run_id])[run_id]
    rows = [row for row in rows if row.source == source and row.only_agent in (None, agent)]
    own = run if source is Source.DEVELOPER else None
    said = [s for s in run_statements(own, agent, rows) if s.by_person == new.by_person]
    if _Heard([row for row in rows if row.by_person == new.by_person], said).takes(new, sent):
        tx.insert(outcomes, [structs.asdict(new)])
        settle(tx, workspace_id, [run] if run else [])
    waiting = (
        [] if run else [f"No run has the id {run_id!r} yet. The outcome is kept, and applied when it comes."]
    )
    return Matched(int(run is not None), waiting + _left_out([sent]))


def store_key_outcomes(tx: Tx, actor: Actor, sent: Sequence[KeyOutcome]) -> Matched:
    actor.require(Role.INGEST, "send outcomes")
    actor.require_unbound("send outcomes by record key")
    record_keys = [_key_of(event, place if len(sent) > 1 else None) for place, event in enumerate(sent)]
    workspace_id = actor.workspace_id
    tx.lock_workspace(workspace_id)
    earlier, now = outcomes_for_keys(tx, workspace_id, record_keys), tx.now
    heard = {record_key: _Heard(earlier[record_key]) for record_key in set(record_keys)}
    fresh = []
    for place, (event, record_key) in enumerate(zip(sent, record_keys, strict=True)):
        # The undated events of one call were received in its order.
        new = _for_key(actor, event, record_key, now + timedelta(microseconds=place))
        if heard[record_key].takes(new, event):
            fresh.append(structs.asdict(new))
    tx.insert(outcomes, fresh)

    matched = runs_with_keys(tx, workspace_id, record_keys)
    if fresh:
        settle_keys(tx, workspace_id, record_keys, matched)
    warnings = _unknown_types(tx, workspace_id, record_keys) + _left_out(sent)
    return Matched(len(matched), warnings[:MAX_WARNINGS])


def _key_of(event: KeyOutcome, place: int | None) -> RecordKey:
    try:
        return read_key(event.key_type, event.key_value)
    except Invalid as error:
        raise Invalid(f"{'' if place is None else f'[{place}].'}key_value: {error}.") from None


def _new(
    actor: Actor, source: Source, success: bool | None, sent: _Sent, now: datetime, by: str
) -> NewOutcome:
    return NewOutcome(
        workspace_id=actor.workspace_id,
        source=source.value,
        success=success,
        outcome=None if success is None else sent.outcome or default_outcome(success),
        reason=f"{by}: {sent.reason}" if sent.reason else by,
        occurred_at=sent.occurred_at or now,
        received_at=now,
        event_id=sent.event_id,
    )


def _for_key(actor: Actor, event: KeyOutcome, record_key: RecordKey, now: datetime) -> NewOutcome:
    event_source = event.event_source or DEFAULT_EVENT_SOURCE
    by = f"Reported for {record_key.type} {record_key.value} by {event_source}"
    new = _new(actor, Source.RECORD, event.success, event, now, by)
    if event.matures_at and event.matures_at > new.occurred_at + MAX_WINDOW:
        raise Invalid("matures_at: a window is at most 365 days. Give an earlier time.")
    new.key_type, new.key_value = record_key.type, record_key.indexed
    new.event_source, new.state, new.matures_at = event_source, event.state, event.matures_at
    return new


class _Heard:
    """What one source has said of one run or record, held so that a repeat is known at once."""

    def __init__(self, rows: Sequence[Any], also_said: Sequence[Statement] = ()) -> None:
        self._event_ids: set[tuple[str | None, str | None]] = set()
        self._events: set[object] = set()
        self._states: dict[str | None, tuple[datetime, str]] = {}
        for row in rows:
            self._note(row)
        said = (one for one in (*rows, *also_said) if one.success is not None and not one.retraction)
        self._last: list[Any] = weakest_first(said)[-1:]

    def takes(self, new: NewOutcome, sent: _Sent) -> bool:
        """False for a repeat."""
        if self._is_repeat(new, sent):
            return False
        self._note(new)
        if new.success is not None:
            self._last.append(new)
            self._last = weakest_first(self._last)[-1:]
        return True

    def _is_repeat(self, new: NewOutcome, sent: _Sent) -> bool:
        if sent.event_id:
            return (new.event_source, new.event_id) in self._event_ids
        if sent.occurred_at:
            return _event(new) in self._events
        _, state = self._states.get(new.event_source, (None, None))
        same_label = new.success is None or _label(new) in map(_label, self._last)
        return same_label and new.state in (None, state)

    def _note(self, row: Any) -> None:
        self._event_ids.add((row.event_source, row.event_id))
        self._events.add(_event(row))
        if row.state and not row.retraction:
            taken = (row.occurred_at, row.state)
            self._states[row.event_source] = max(taken, self._states.get(row.event_source, taken))


def _unknown_types(tx: Tx, workspace_id: int, record_keys: Sequence[RecordKey]) -> list[str]:
    used = set(
        tx.column(sa.select(key_types.c.key_type).where(key_types.c.workspace_id == workspace_id).distinct())
    )
    return [
        f"No run in this workspace has carried a key of type {key_type!r}. The outcome is kept for one "
        "that does; check the type's spelling."
        for key_type in sorted({record_key.type for record_key in record_keys} - used)
    ]


def _left_out(sent: Sequence[_Sent]) -> list[str]:
    names = sorted({name[:80] for event in sent for name in event.model_extra or ()})[:MAX_WARNINGS]
    return [f"{name} is not a field of an outcome, and was left out. Check its spelling." for name in names]
