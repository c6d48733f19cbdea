"""The label as a pure function of the stored facts, the agent's settings and the time."""

from collections import defaultdict
from datetime import datetime

from msgspec import Struct, structs

from app.core import history
from app.core.facts import AgentSettings, RunFacts, Statement
from app.core.keys import RecordKey
from app.core.labels import PRECEDENCE, Candidate, HistoryEntry, Label, Offer, Source
from app.core.ledger import GitHubFacts, RevertStatus
from app.core.resolving import PullState, Resolved, resolve
from app.core.sources import github as github_source
from app.core.sources import implicit, rules, statements

_BLOCKED = {
    Source.DEVELOPER: "Blocked by a developer label",
    Source.CLASSIFIER_CONFIRMED: "Blocked by a confirmed label",
    Source.WEBHOOK: "Blocked by a GitHub label",
    Source.RECORD: "Blocked by a record label",
    Source.RULE: "Blocked by a rule label",
    Source.INFERRED: "Blocked by an inferred label",
}


class PullSummary(Struct, frozen=True):
    """One of a run's pull requests, as its page shows it."""

    repository_id: int
    repository: str
    number: int
    state: PullState
    unresolved_reverts: list[str]


class Verdict(Struct, frozen=True):
    """What is stored and shown of a decision."""

    label: Label | None
    candidates: list[Candidate]
    history: list[HistoryEntry]
    pull_requests: list[PullSummary]


class Decision(Struct, frozen=True):
    verdict: Verdict
    resolved: Resolved
    through: RecordKey | None
    """The key that the winning label came through."""
    look_again_at: datetime | None
    """When time alone next changes the verdict. GitHub's labels wait for a sync instead."""


def decide(run: RunFacts, agent: AgentSettings, github: GitHubFacts, now: datetime) -> Decision:
    resolved = resolve(run, github, agent.window)
    offers = _offers(run, agent, resolved, now)
    events = [event for offer in offers for event in offer.events]
    if run.retracted_keys or agent.window_changes:
        events += history.corrections(run, agent, resolved)
    ranked = [(offer.label, offer.through) for offer in offers if offer.label]
    ranked.sort(key=lambda pair: PRECEDENCE[pair[0].source])
    winner, through = ranked[0] if ranked else (implicit.label(run, resolved), None)
    verdict = Verdict(
        winner,
        [_blocked(label, ranked[0][0].source) for label, _ in ranked[1:]],
        history.numbered(events) if events else [],
        _summaries(resolved),
    )
    due = [offer.look_again_at for offer in offers if offer.look_again_at]
    return Decision(verdict, resolved, through, min(due) if due else None)


def _offers(run: RunFacts, agent: AgentSettings, resolved: Resolved, now: datetime) -> list[Offer]:
    by_source: dict[Source, list[Statement]] = defaultdict(list)
    for statement in run.statements:
        by_source[statement.source].append(statement)
    offers = [statements.fold(source, said, now) for source, said in by_source.items()]
    if resolved.fates:
        offers.append(github_source.fold(resolved))
    if agent.rules:
        offers.append(rules.fold(agent.rules, run, resolved, now))
    return offers


def _blocked(label: Label, by: Source) -> Candidate:
    return Candidate(**structs.asdict(label), blocked_by=by, blocked_reason=_BLOCKED[by])


def _summaries(resolved: Resolved) -> list[PullSummary]:
    return [
        PullSummary(
            fate.ledger.repository_id,
            fate.ledger.full_name,
            fate.pull.number,
            fate.state,
            [revert.id for revert in fate.reverts if revert.status is RevertStatus.UNRESOLVED],
        )
        for fate in resolved.fates
    ]
