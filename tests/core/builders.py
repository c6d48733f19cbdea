"""Facts with defaults, so that a test names only what matters to it."""

from datetime import UTC, datetime, timedelta

from app.core.decision import decide
from app.core.facts import AgentSettings, RunFacts, RunStatus, Statement
from app.core.keys import read_key
from app.core.labels import Source, default_outcome
from app.core.ledger import GitHubFacts, Holder, Ledger, PullFacts, RevertFacts

START = datetime(2026, 3, 1, tzinfo=UTC)
SHOP = 6_000_000_001


def day(days, seconds=0):
    return None if days is None else START + timedelta(days=days, seconds=seconds)


def pull(number=12, *, merged=None, closed=None, opened=0, head=None, base="main", proved=True):
    closed_at = day(merged if closed is None else closed)
    return PullFacts(number, head or f"work-{number}", base, day(opened), closed_at, day(merged), proved)


def revert(at, *, seconds=0, by=15, verified=True, **more):
    return RevertFacts(f"revert-{by}", f"{by:040}", day(at, seconds), verified, by, **more)


def shop(*pulls, reverts=None, watched=None, **more):
    from_branch = {}
    for known in pulls:
        from_branch.setdefault(known.head_ref.lower(), []).append(known)
    ledger = Ledger(
        SHOP,
        "acme/shop",
        "main",
        watched,
        pulls={known.number: known for known in pulls},
        from_branch=from_branch,
        reverts=reverts or {},
        **{"read_from": day(-90)} | more,
    )
    return GitHubFacts({"acme/shop": [Holder(SHOP, day(-1000))]}, {SHOP: ledger})


def said(source, success, at=1, outcome=None, **more):
    return Statement(Source(source), success, outcome or default_outcome(success), day(at), "said", **more)


def verdict(github=None, *, keys=None, began=0, now=100, window=7, rules=(), status="completed", **run):
    typed = {"github_pr": ["acme/shop#12"]} if keys is None else keys
    record_keys = sorted(read_key(type_, value) for type_, values in typed.items() for value in values)
    facts = RunFacts(RunStatus(status), day(began), day(began), record_keys=record_keys, **run)
    agent = AgentSettings(timedelta(days=window), rules)
    return decide(facts, agent, github or GitHubFacts(), day(now)).verdict


def gist(label):
    return label and (label.source, label.success, label.outcome, label.maturity)


def story(decided):
    return [entry.outcome for entry in decided.history]
