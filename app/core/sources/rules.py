"""The `rule` source: two templates, each a function from a record's facts to passes and fails."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from msgspec import Struct

from app.core.facts import Rule, RunFacts, StateChange, Template
from app.core.keys import GITHUB_BRANCH, RecordKey
from app.core.labels import Event, Label, Maturity, Offer, Source, maturity_at, weakest_first
from app.core.resolving import Fate, PullState, Resolved
from app.core.sources.github import label_of

SUPPORT_WINDOW = timedelta(days=7)
CRITERIA = {
    Template.CODING: "the pull request merged, with no revert inside the window",
    Template.SUPPORT: "the record was resolved, and not reopened within 7 days",
}
DEFINITIONS = {template: f"{criterion.capitalize()}." for template, criterion in CRITERIA.items()}
"""The same, as ready-made definitions of an agent's success."""


class Result(Struct, frozen=True):
    record_key: RecordKey
    passed: bool
    occurred_at: datetime
    what: str
    maturity: Maturity = Maturity.MATURE
    matures_at: datetime | None = None


def fold(rules: Sequence[Rule], run: RunFacts, resolved: Resolved, now: datetime) -> Offer:
    events: list[Event] = []
    standing: dict[Label, RecordKey] = {}
    due: list[datetime] = []
    for rule in rules:
        if rule.retired_at:
            if run.received_at <= rule.retired_at:
                events += _remembered(rule, rule.retired_at, _series(rule, run, resolved, now))
            continue
        series = _series(rule, run, resolved, now)
        if rule.template is Template.SUPPORT:
            due += [last.matures_at for *_, last in series if last.matures_at and last.matures_at >= now]
        for results in series:
            labels = [_label(rule, result) for result in results]
            events += _events(labels)
            if labels[-1]:
                standing[labels[-1]] = results[-1].record_key
    if not standing:
        return Offer(None, events)
    winner = weakest_first(standing)[-1]
    return Offer(winner, events, standing[winner], min(due, default=None))


def _series(rule: Rule, run: RunFacts, resolved: Resolved, now: datetime) -> list[list[Result]]:
    if rule.template is Template.CODING:
        return [[result] for result in _coding(_read_by(rule, resolved))]
    return list(_support(rule, run.state_changes, now))


def _remembered(rule: Rule, retired_at: datetime, series: list[list[Result]]) -> Iterator[Event]:
    """What a version said before it was replaced or removed stays in the history, and labels nothing."""
    results = (result for of_record in series for result in of_record if result.occurred_at <= retired_at)
    said = [label for result in results if (label := _label(rule, result))]
    for label in said:
        yield Event(Source.RULE, None, label.outcome, label.occurred_at, f"{label.reason} (retired)")
    if said:
        reason = f"{rule.retired_by} retired version {rule.version} of the {rule.template} rule"
        yield Event(Source.RULE, None, "rule_retired", retired_at, reason)


def _read_by(rule: Rule, resolved: Resolved) -> Sequence[Fate]:
    """A branch stands for its pull request, so a rule on pull requests reads both types of key."""
    if rule.key_type != GITHUB_BRANCH:
        return resolved.fates
    return [fate for record_key, fate in resolved.by_key.items() if record_key.type == GITHUB_BRANCH]


def _coding(fates: Sequence[Fate]) -> list[Result]:
    """One result for the run: it fails if any pull request does, and otherwise matures with the last."""
    results = []
    for fate in fates:
        if label := label_of(fate):
            passed, what = bool(label.success), label.reason
            results.append(
                Result(fate.record_key, passed, label.occurred_at, what, label.maturity, label.matures_at)
            )
        elif fate.state is PullState.CLOSED and (closed_at := (fate.carrier or fate.pull).closed_at):
            results.append(
                Result(fate.record_key, False, closed_at, f"{fate.name} was closed without merging")
            )
    results.sort(
        key=lambda result: (not result.passed, result.maturity != Maturity.MATURE, result.occurred_at)
    )
    return results[-1:]


def _support(rule: Rule, changes: Sequence[StateChange], now: datetime) -> Iterator[list[Result]]:
    """Each record's results, oldest first."""
    relevant = sorted(
        (c for c in changes if c.record_key.type == rule.key_type and c.event_source == rule.event_source),
        key=lambda c: (c.record_key, c.occurred_at, c.state == "reopened", c.state == "resolved", c.state),
    )
    for record_key, of_record in groupby(relevant, lambda change: change.record_key):
        results: list[Result] = []
        name = f"{record_key.type} {record_key.value}"
        for state, repeats in groupby(of_record, lambda change: change.state):
            at = next(repeats).occurred_at
            if state == "resolved":
                end = at + SUPPORT_WINDOW
                results.append(
                    Result(record_key, True, at, f"{name} was resolved", maturity_at(now, end), end)
                )
            elif state == "reopened" and results and (until := results[-1].matures_at) and at <= until:
                results.append(Result(record_key, False, at, f"{name} was reopened"))
        if results:
            yield results


def _label(rule: Rule, result: Result) -> Label | None:
    if (side := rule.on_pass if result.passed else rule.on_fail) is None:
        return None
    reason = (
        f"{result.what}. Rule {rule.template} version {rule.version} passes when {CRITERIA[rule.template]}"
    )
    return Label(
        Source.RULE,
        side.success,
        side.outcome,
        result.occurred_at,
        result.maturity,
        result.matures_at,
        reason,
    )


def _events(labels: Sequence[Label | None]) -> Iterator[Event]:
    last: Event | None = None
    for label in filter(None, labels):
        corrected = last if last and last.success != label.success else None
        last = Event(Source.RULE, label.success, label.outcome, label.occurred_at, label.reason, corrected)
        yield last
