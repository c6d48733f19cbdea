"""The `webhook` source: merged, matured or reverted on GitHub."""

from collections.abc import Iterator
from datetime import datetime

from humanize import naturaldelta

from app.core.labels import Event, Label, Maturity, Offer, Source, weakest_first
from app.core.ledger import RevertFacts, RevertStatus
from app.core.resolving import Fate, PullState, Resolved, inside

_RULINGS = {
    RevertStatus.CONFIRMED: ("revert_confirmed", "confirmed"),
    RevertStatus.DISMISSED: ("revert_dismissed", "dismissed"),
    None: ("decision_undone", "undid the decision on"),
}


def fold(resolved: Resolved) -> Offer:
    events: list[Event] = []
    labels: dict[Label, Fate] = {}
    for fate in resolved.fates:
        if fate.pull.merged_at:
            events += _history(fate, fate.pull.merged_at)
        if label := label_of(fate):
            labels[label] = fate
    if not labels:
        return Offer(None, events)
    winner = weakest_first([label for label in labels if not label.success] or labels)[-1]
    through = labels[winner].record_key
    if winner.success and len(resolved.fates) + len(resolved.unread) + len(resolved.unknown) > 1:
        winner = _with_the_last(winner, resolved)
    return Offer(winner, events, through)


def label_of(fate: Fate) -> Label | None:
    """What one pull request alone says."""
    merged_at = fate.pull.merged_at
    if merged_at is None or fate.state is PullState.CLOSED:
        return None
    if revert := fate.reverted_by:
        when, reason = _when(revert, merged_at), _reverted(fate, revert, merged_at)
        return Label(Source.WEBHOOK, False, "reverted", when, Maturity.MATURE, None, reason)
    reason = _merged(fate)
    if fate.mature:
        reason += ", and not reverted inside the window"
    elif fate.ledger.unreadable:
        reason += f"; {fate.ledger.full_name} can no longer be read, so nobody watched the window"
    elif fate.carrier and fate.matures_at is None:
        reason += f"; waiting for {fate.ledger.full_name}#{fate.carrier.number}, which carries it, to merge"
    maturity = Maturity.MATURE if fate.mature else Maturity.PROVISIONAL
    return Label(Source.WEBHOOK, True, "merged", merged_at, maturity, fate.matures_at, reason)


def _with_the_last(label: Label, resolved: Resolved) -> Label:
    """A run with several pull requests matures with the last of them."""
    live = [fate for fate in resolved.fates if fate.state is not PullState.CLOSED]
    unseen = [key.value for key in resolved.unread + resolved.unknown if key not in resolved.unopened]
    waiting = [fate.name for fate in live if not fate.mature] + unseen
    ends = [fate.matures_at for fate in live if fate.matures_at]
    matures_at = max(ends) if len(ends) == len(live) and not unseen else None
    maturity = Maturity.PROVISIONAL if waiting else Maturity.MATURE
    reason = label.reason
    if waiting and (label.maturity is Maturity.MATURE or matures_at != label.matures_at):
        reason += f"; the run matures with the last of its pull requests ({', '.join(waiting[:3])})"
    return Label(Source.WEBHOOK, True, label.outcome, label.occurred_at, maturity, matures_at, reason)


def _history(fate: Fate, merged_at: datetime) -> Iterator[Event]:
    merge = Event(Source.WEBHOOK, True, "merged", merged_at, _merged(fate))
    yield merge
    if carrier := fate.carrier:
        name = f"{fate.ledger.full_name}#{carrier.number}, which carries {fate.name},"
        if carrier.merged_at:
            yield _note("carrier_merged", carrier.merged_at, f"{name} merged")
        elif carrier.closed_at:
            yield _note("carrier_closed", carrier.closed_at, f"{name} was closed without merging")
    if fate.mature and fate.matures_at and not fate.reverted_by:
        yield _note("matured", fate.matures_at, f"The window of {fate.name} passed with no revert")
    for revert in fate.reverts:
        when, reason = _when(revert, merged_at), _reverted(fate, revert, merged_at)
        if revert is fate.reverted_by:
            yield Event(Source.WEBHOOK, False, "reverted", when, reason, merge)
        elif revert.stands and inside(revert, fate.matures_at) and fate.reverted_by:
            yield _note("reverted_again", when, reason)
        elif revert.stands:
            yield _note("reverted_late", when, f"{reason}, outside the window")
        elif revert.verified or revert.rulings:
            yield _note("revert_not_counted", when, f"{reason}, which does not count")
        yield from _aftermath(fate, revert)


def _aftermath(fate: Fate, revert: RevertFacts) -> Iterator[Event]:
    for ruling in revert.rulings:
        outcome, verb = _RULINGS[ruling.status]
        reason = f"{ruling.by} {verb} the revert by {_by(fate, revert)}: {ruling.reason}"
        yield _note(outcome, ruling.at, reason.removesuffix(": "))
    if revert.stands:
        for reland in revert.relands:
            if reland.stands:
                when = max(reland.occurred_at, revert.occurred_at)
                yield _note("relanded", when, f"{fate.name} was landed again by {_by(fate, reland)}")


def _note(outcome: str, occurred_at: datetime, reason: str) -> Event:
    return Event(Source.WEBHOOK, None, outcome, occurred_at, reason)


def _merged(fate: Fate) -> str:
    return f"{fate.name} merged into {fate.pull.base_ref}"


def _reverted(fate: Fate, revert: RevertFacts, merged_at: datetime) -> str:
    return f"Reverted by {_by(fate, revert)} after {naturaldelta(_when(revert, merged_at) - merged_at)}"


def _when(revert: RevertFacts, merged_at: datetime) -> datetime:
    return max(revert.occurred_at, merged_at)


def _by(fate: Fate, revert: RevertFacts) -> str:
    name = fate.ledger.full_name
    return f"{name}#{revert.by_number}" if revert.by_number else f"{name}@{revert.commit[:10]}"
