"""Rates count records, not runs. A share is what one run says about one record.

Each of a share's four marks is a number made so that the greatest among a record's shares is the
record's own. Python and SQL can then both fold a record with `max`, and the rules stay here.
"""

from datetime import timedelta
from typing import NamedTuple

from app.core.counting import traits
from app.core.counting.buckets import DAY, YEAR_ONE, hour_of, rounded_down
from app.core.decision import Decision
from app.core.facts import RunFacts
from app.core.keys import GITHUB_TYPES, RecordKey, split_github_key
from app.core.labels import REPORTED, Label, Maturity, Source
from app.core.ledger import RevertStatus
from app.core.resolving import Fate, PullState, inside
from app.core.sources.github import label_of

PULL_RECORD = "pull "
_VOTE_KINDS = 8
"""A vote modulo this is what it says, without its time."""
_CAST, _PROVISIONAL, _FAILED = 1, 2, 4
_MICROSECOND = timedelta(microseconds=1)
_STRANDED_MARK, FLAGGED_MARK = 3, 5
_PULL_MARKS = {PullState.OPEN: 1, PullState.CLOSED: 2, PullState.MERGED: 4, PullState.REVERTED: 6}
_PULL_TRAITS = (
    0,
    traits.OPEN,
    traits.CLOSED,
    traits.CLOSED | traits.STRANDED,
    *(traits.MERGED | also for also in (0, traits.FLAGGED, traits.REVERTED)),
)
_ESTIMATES = {Source.RULE: traits.RULE, Source.INFERRED: traits.INFERRED, Source.EVAL: traits.EVAL}


class Share(NamedTuple):
    record: str
    repository: str
    """A picked repository's id, the name of one that is not read, or nothing."""
    traits: int
    """The run's own traits, on its first share alone."""
    reported: int
    estimated: int
    priced: int
    pull: int
    opened: int
    """The first hour of the day on which the pull request was opened, or 0."""


def shares_of(run_number: int, run: RunFacts, priced: bool, decision: Decision) -> list[Share]:
    label, fates = decision.verdict.label, decision.resolved.fates
    # Each pull request is an outcome of its own. Any other label has one record.
    own: dict[str, tuple[Fate | None, Label | None]]
    if label and label.source is Source.WEBHOOK:
        own = {_record(fate): (fate, said) for fate in fates if (said := label_of(fate))}
    elif record_key := decision.through or (run.record_keys[0] if run.record_keys else None):
        named = decision.resolved.by_key.get(record_key)
        own = {_record(named) if named else _keyed(record_key): (named, label)}
    else:
        own = {f"run {run_number}": (None, label)}
    shares = []
    run_traits = _traits(run, priced, decision)
    for record, (fate, said) in own.items():
        vote = _vote(said)
        reported = vote if said and said.source in REPORTED else 0
        repository = str(fate.ledger.repository_id) if fate else _repository(decision)
        pull = _of_pull(fate) if fate else (0, 0)
        shares.append(Share(record, repository, run_traits, reported, vote - reported, int(priced), *pull))
        run_traits = 0
    for fate in fates:
        if (record := _record(fate)) not in own:
            shares.append(Share(record, str(fate.ledger.repository_id), 0, 0, 0, 0, *_of_pull(fate)))
    return shares


def record_traits(reported: int, estimated: int, priced: int, pull: int) -> int:
    """A record's traits, from the greatest of each mark among its shares."""
    found = _PULL_TRAITS[pull] | (traits.HAS_PRICE if priced else 0)
    if reported:
        found |= traits.FAILED if reported & _FAILED else traits.SUCCEEDED
        found |= 0 if reported & _PROVISIONAL else traits.SETTLED
    elif estimated:
        found |= traits.ESTIMATED_FAILURE if estimated & _FAILED else traits.ESTIMATED_SUCCESS
    return found


def _of_pull(fate: Fate) -> tuple[int, int]:
    return _pull_mark(fate), rounded_down(hour_of(fate.pull.created_at), DAY)


def _pull_mark(fate: Fate) -> int:
    if fate.reverts and fate.state is PullState.MERGED:
        for revert in fate.reverts:
            if revert.status is RevertStatus.UNRESOLVED and inside(revert, fate.matures_at):
                return FLAGGED_MARK
    if fate.state is PullState.CLOSED and fate.pull.merged_at:
        return _STRANDED_MARK
    return _PULL_MARKS[fate.state]


def _vote(label: Label | None) -> int:
    """The later label is the greater; on a tie, failure."""
    if label is None or label.success is None:
        return 0
    says = _CAST | (0 if label.success else _FAILED) | _PROVISIONAL * (label.maturity is Maturity.PROVISIONAL)
    return (label.occurred_at - YEAR_ONE) // _MICROSECOND * _VOTE_KINDS + says


def _record(fate: Fate) -> str:
    return f"{PULL_RECORD}{fate.ledger.repository_id}#{fate.pull.number}"


def _keyed(record_key: RecordKey) -> str:
    return f"key {len(record_key.type)} {record_key.type} {record_key.indexed}"


def _repository(decision: Decision) -> str:
    resolved = decision.resolved
    if resolved.fates:
        return str(resolved.fates[0].ledger.repository_id)
    if resolved.repository_id:
        return str(resolved.repository_id)
    return split_github_key(resolved.unread[0])[0] if resolved.unread else ""


def _traits(run: RunFacts, priced: bool, decision: Decision) -> int:
    label, resolved = decision.verdict.label, decision.resolved
    found = traits.RUN | (traits.PRICED if priced else 0)
    if resolved.unread and not resolved.repository_id:
        found |= traits.UNREAD
    if label is None:
        return found
    if label.source is Source.IMPLICIT:
        if not run.record_keys:
            return found | traits.NO_KEY
        on_github = any(record_key.type in GITHUB_TYPES for record_key in run.record_keys)
        return found if on_github else found | traits.NO_OUTCOME
    found |= _ESTIMATES.get(label.source, traits.REPORTED)
    if label.maturity is Maturity.PROVISIONAL:
        found |= traits.PROVISIONAL
    for lost in decision.verdict.candidates:
        if lost.source is Source.WEBHOOK and label.success and not lost.success:
            found |= traits.OVERRULED
        if lost.source is Source.INFERRED and label.source in REPORTED:
            found |= traits.JUDGE_AGREED if lost.success == label.success else traits.JUDGE_DISAGREED
    return found
