"""A run's history: every source's events, in business time."""

from collections.abc import Iterator

from app.core.facts import AgentSettings, RunFacts
from app.core.labels import PRECEDENCE, Event, HistoryEntry, Source
from app.core.resolving import Resolved
from app.core.text import counted


def numbered(events: list[Event]) -> list[HistoryEntry]:
    """Events of one moment keep the order in which their source told them."""
    events.sort(key=lambda event: (event.occurred_at, PRECEDENCE[event.source]))
    places = {id(event): place for place, event in enumerate(events, 1)}
    return [
        HistoryEntry(
            place,
            event.source,
            event.success,
            event.outcome,
            event.occurred_at,
            event.reason,
            places.get(id(event.corrects)),
            event.fact_id,
        )
        for place, event in enumerate(events, 1)
    ]


def corrections(run: RunFacts, agent: AgentSettings, resolved: Resolved) -> Iterator[Event]:
    """What people changed afterwards that had the run's label worked out again."""
    for retracted in run.retracted_keys:
        (key_type, value), retraction = retracted.record_key, retracted.retraction
        reason = f"{retraction.by} retracted the key {key_type} {value}: {retraction.reason}"
        yield Event(Source.DEVELOPER, None, "key_retracted", retraction.at, reason.removesuffix(": "))
    for change in agent.window_changes:
        merged = any(fate.pull.merged_at and fate.pull.merged_at <= change.at for fate in resolved.fates)
        if merged and run.received_at <= change.at:
            before, after = counted(change.from_days, "day"), counted(change.to_days, "day")
            reason = f"{change.by} changed the window from {before} to {after}"
            yield Event(Source.WEBHOOK, None, "window_changed", change.at, reason)
