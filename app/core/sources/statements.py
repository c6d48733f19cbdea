"""Sources that simply say how a run went: code, people, records, the judge and evaluators."""

from collections.abc import Sequence
from datetime import datetime

from app.core.facts import Statement
from app.core.labels import Event, Label, Maturity, Offer, Source, maturity_at, weakest_first


def fold(source: Source, statements: Sequence[Statement], now: datetime) -> Offer:
    events: list[Event] = []
    winner: Statement | None = None
    last_about: dict[object, Event] = {}
    for said in _in_order(statements):
        if retraction := said.retraction:
            why = f"{retraction.by} retracted the outcome {said.outcome}: {retraction.reason}"
            events.append(Event(source, None, said.outcome, said.occurred_at, f"{said.reason} (retracted)"))
            events.append(Event(source, None, "retracted", retraction.at, why.removesuffix(": ")))
            continue
        last = last_about.get(said.record_key)
        corrected = last if last and last.success != said.success else None
        event = Event(source, said.success, said.outcome, said.occurred_at, said.reason, corrected, said.id)
        events.append(event)
        last_about[said.record_key] = event
        if winner is None or said.by_person or not winner.by_person:
            winner = said
    if winner is None:
        return Offer(None, events)
    maturity = maturity_at(now, winner.matures_at)
    if winner.matures_at and maturity is Maturity.MATURE:
        events.append(Event(source, None, "matured", winner.matures_at, "Its window passed"))
    label = Label(
        source, winner.success, winner.outcome, winner.occurred_at, maturity, winner.matures_at, winner.reason
    )
    due = winner.matures_at if maturity is Maturity.PROVISIONAL else None
    return Offer(label, events, winner.record_key, due)


def _in_order(statements: Sequence[Statement]) -> Sequence[Statement]:
    """Weakest first, without repeats, and the same for any order of arrival."""
    if len(statements) == 1:
        return statements
    return weakest_first(
        sorted(
            set(statements),
            key=lambda said: (said.record_key or (), said.matures_at or said.occurred_at, said.id or 0),
        )
    )
