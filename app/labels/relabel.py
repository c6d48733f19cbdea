"""The one writer of labels: load the facts, ask the core, write the difference."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from app.core.counting.shares import shares_of
from app.core.counting.traits import standing_of
from app.core.decision import Decision, Verdict, decide
from app.core.facts import RunFacts
from app.core.jobs import Kind
from app.core.labels import Label, Source
from app.db.sql import among, as_json, given, replacing
from app.db.tables.judge import Stage, judgements
from app.db.tables.labels import labels, labels_by_type
from app.db.transactions import Tx
from app.labels import changes, tallies
from app.labels.ledgers import load_github
from app.labels.runs import StoredRun, load_facts
from app.labels.wanted import ask_about
from app.workspaces.agents import AgentInUse, agents_in_use

Place = tuple[int, int]
"""A repository's id and a pull request's number."""

read_verdict = msgspec.json.Decoder(Verdict).decode


class _Row(msgspec.Struct, gc=False):
    """A row of `labels`."""

    run_number: int
    workspace_id: int
    agent_id: int
    began_at: datetime
    standing: int
    look_again_at: datetime | None
    verdict: str
    key_types: str

    @property
    def listing(self) -> object:
        return self.agent_id, self.began_at, self.standing, self.key_types


class _TypedRow(msgspec.Struct, gc=False):
    """A row of `labels_by_type`."""

    run_number: int
    key_type: str
    workspace_id: int
    agent_id: int
    began_at: datetime
    standing: int


_STORED = sa.select(*labels.c[_Row.__struct_fields__]).where(among(labels.c.run_number, given("numbers")))
_UNLIST = labels_by_type.delete().where(among(labels_by_type.c.run_number, given("numbers")))


def relabel(tx: Tx, workspace_id: int, batch: Sequence[StoredRun], new: Collection[int] = ()) -> set[Place]:
    """Bring these runs' labels in line with the facts. `new` are the numbers of those that have had none.

    The workspace must have been locked before the runs were loaded. Returns the pull requests that a
    sent run has begun or ceased to stand for.
    """
    if not batch:
        return set()
    agents = agents_in_use(tx, {run.agent_id for run in batch})
    facts = load_facts(tx, workspace_id, batch, agents)
    github, now = load_github(tx, workspace_id, facts), tx.now
    known = [run.number for run in batch if run.number not in new]
    writer = _Writer(tx, workspace_id, known)
    for run, run_facts in zip(batch, facts, strict=True):
        agent = agents[run.agent_id]
        writer.note(run, run_facts, agent, decide(run_facts, agent.settings, github, now))
    writer.write()
    return writer.places


def unlabel(tx: Tx, workspace_id: int, batch: Sequence[StoredRun]) -> set[Place]:
    """Remove every label of runs that are being erased. Returns the pull requests that they stood for."""
    numbers = [run.number for run in batch]
    gone = tx.column(labels.delete().where(among(labels.c.run_number, numbers)).returning(labels.c.verdict))
    tx.run(_UNLIST, numbers=numbers)
    tallies.update(tx, workspace_id, {number: [] for number in numbers}, numbers)
    tx.run(judgements.delete().where(among(judgements.c.run_number, numbers)))
    changes.erase(tx, workspace_id, batch)
    return {place for verdict in gone for place in places_of(read_verdict(verdict))}


def places_of(verdict: Verdict) -> set[Place]:
    return {(pull.repository_id, pull.number) for pull in verdict.pull_requests}


class _Writer:
    """Collects what differs for each run of a batch, and writes it all at once."""

    def __init__(self, tx: Tx, workspace_id: int, known: list[int]) -> None:
        self.tx, self.workspace_id, self.known = tx, workspace_id, known
        self.stored = {row[0]: _Row(*row) for row in tx.rows(_STORED, numbers=known)} if known else {}
        self.labels: list[_Row] = []
        self.unlisted: list[int] = []
        self.listed: list[_TypedRow] = []
        self.shares: dict[int, list[tallies.PlacedShare]] = {}
        self.changes: list[tuple[StoredRun, Label | None]] = []
        self.wanted: set[tuple[int, str]] = set()
        self.places: set[Place] = set()
        self.to_judge: list[dict[str, Any]] = []

    def note(self, run: StoredRun, facts: RunFacts, agent: AgentInUse, decision: Decision) -> None:
        verdict, label = decision.verdict, decision.verdict.label
        shares = shares_of(run.number, facts, run.cost is not None, decision)
        self.shares[run.number] = tallies.placed(run, shares)
        self.wanted.update(decision.resolved.wanted)
        if agent.infer_outcomes and label and label.source in (Source.IMPLICIT, Source.EVAL):
            self.to_judge.append(
                {"run_number": run.number, "agent_id": agent.id, "stage": Stage.WAITING.value}
            )
        key_types = sorted({record_key.type for record_key in facts.record_keys})
        row = _Row(
            run.number,
            self.workspace_id,
            run.agent_id,
            facts.began_at,
            standing_of(label, shares[0].traits),
            decision.look_again_at,
            as_json(verdict),
            as_json(key_types),
        )
        if (stored := self.stored.get(run.number)) == row:
            return
        self.labels.append(row)
        if stored is None or stored.listing != row.listing:
            self.unlisted += [run.number] if stored else []
            place = (self.workspace_id, row.agent_id, row.began_at, row.standing)
            self.listed += [_TypedRow(run.number, key_type, *place) for key_type in key_types]
        before = read_verdict(stored.verdict) if stored else None
        if _gist(label) != _gist(before.label if before else None):
            self.changes.append((run, label))
        if not run.hosted_in and (verdict.pull_requests or before):
            self.places |= places_of(verdict) | (places_of(before) if before else set())

    def write(self) -> None:
        tx = self.tx
        tx.upsert(labels, self.labels)
        if self.unlisted:
            tx.run(_UNLIST, numbers=self.unlisted)
        tx.insert(labels_by_type, self.listed)
        tallies.update(tx, self.workspace_id, self.shares, self.known)
        changes.announce_labels(tx, self.workspace_id, self.changes)
        ask_about(tx, self.wanted)
        if due := [row.look_again_at for row in self.labels if row.look_again_at]:
            tx.enqueue(Kind.MATURE, at=min(due))
        tx.insert(judgements, self.to_judge, replacing(["agent_id"]))
        for agent_id in {row["agent_id"] for row in self.to_judge}:
            tx.enqueue(Kind.JUDGE, agent_id, workspace_id=self.workspace_id)


def _gist(label: Label | None) -> object:
    """A label that is only worded anew has not changed."""
    return label and (
        label.source,
        label.success,
        label.outcome,
        label.occurred_at,
        label.maturity,
        label.matures_at,
    )
