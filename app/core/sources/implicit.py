"""The `implicit` source: the run ended, nobody said whether it worked, and why that is."""

from app.core.facts import RunFacts, RunStatus
from app.core.labels import Label, Maturity, Source
from app.core.resolving import PullState, Resolved


def label(run: RunFacts, resolved: Resolved) -> Label | None:
    if run.status is RunStatus.RUNNING:
        return None
    occurred_at = run.ended_at or run.received_at
    return Label(Source.IMPLICIT, None, "unlabeled", occurred_at, Maturity.MATURE, None, _why(run, resolved))


def _why(run: RunFacts, resolved: Resolved) -> str:
    if not run.record_keys:
        return "No key: the run has no record key, and no outcome was sent for it"
    for fate in resolved.fates:
        if fate.state is PullState.OPEN:
            if fate.ledger.unreadable:
                return f"Repository not read: {fate.name} was still open when Upheld last saw it"
            return f"Pull request still open: {fate.name}"
    if resolved.unread:
        return (
            f"Repository not read: {resolved.unread[0].value} is in no repository that this workspace reads"
        )
    if resolved.unknown:
        return f"No pull request is known yet for {resolved.unknown[0].value}"
    if resolved.fates:
        fate = resolved.fates[0]
        carried = f"#{fate.carrier.number}, which carries " if fate.carrier else ""
        return f"Pull request closed without merging: {carried}{fate.name}"
    return "No outcome has been sent for the run's record keys"
