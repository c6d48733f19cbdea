"""Brings runs in line with what their spans say. Whatever was sent for a run by other means stays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.facts import RunStatus
from app.core.keys import MAX_KEYS, RecordKey
from app.core.text import cut_to_bytes
from app.core.traces.spans import Claim, Summary
from app.db.sql import among, as_json
from app.db.tables.runs import run_texts
from app.db.transactions import Tx
from app.facts import run_store
from app.facts.hosted import adopt
from app.facts.runs import MAX_TEXT_BYTES
from app.facts.settling import in_batches, settle
from app.facts.traces import trace_store
from app.labels.runs import StoredRun, outcomes_for_runs, runs_numbered
from app.workspaces.agents import agents_in_use

TEXT_FIELDS = ("input", "output")
Texts = dict[tuple[str, Claim], str]
"""Roots' inputs and outputs, by field and by the claim that each makes on it."""


class Update(NamedTuple):
    run: StoredRun
    before: Summary
    after: Summary


def update_runs(tx: Tx, workspace_id: int, updates: Sequence[Update], texts: Texts) -> None:
    """Store and label the runs."""
    for batch in in_batches(updates):
        added: list[tuple[StoredRun, RecordKey]] = []
        for update in batch:
            _take_fields(tx, update)
            added += [(update.run, record_key) for record_key in _take_keys(tx, update)]
        runs = [update.run for update in batch]
        new = run_store.save(tx, workspace_id, runs)
        run_store.index_keys(tx, workspace_id, added)
        trace_store.save_run_summaries(tx, {update.run.number: update.after for update in batch})
        if texts:
            _keep_texts(tx, batch, texts)
        settle(tx, workspace_id, runs, new)


def recount_runs(tx: Tx, workspace_id: int, numbers: set[int]) -> None:
    """For runs that lost a trace to another run. One that is left with nothing is erased."""
    runs = runs_numbered(tx, numbers)
    before, after = trace_store.load_run_summaries(tx, numbers), trace_store.sum_traces(tx, numbers)
    said = outcomes_for_runs(tx, workspace_id, [run.id for run in runs])
    # What a run only inherited from a hosted one goes on with the trace.
    with_outcomes = {run_id for run_id, rows in said.items() if not all(row.key_value for row in rows)}
    kept, emptied = [], []
    for run in runs:
        update = Update(run, before[run.number], after[run.number])
        if update.after.claims or run.id in with_outcomes or _was_also_sent(update):
            kept.append(update)
        else:
            emptied.append(run)
    update_runs(tx, workspace_id, kept, {})
    adopt(tx, workspace_id, run_store.erase(tx, workspace_id, emptied))


def stored_texts(tx: Tx, numbers: set[int]) -> Texts:
    """The text that these runs have from their roots, for a trace to take along to another run."""
    summaries = trace_store.load_run_summaries(tx, numbers)
    return {
        (field, claim): text
        for row in tx.rows(sa.select(run_texts).where(among(run_texts.c.run_number, numbers)))
        for field in TEXT_FIELDS
        if (claim := summaries[row.run_number].claims.get(field)) and (text := getattr(row, field))
    }


def _fields(summary: Summary) -> dict[str, object]:
    success, outcome = summary.outcome or (None, None)
    return {
        "version": summary.value("version"),
        "trace_id": summary.value("first"),
        "started_at": summary.time("first"),
        "ended_at": summary.time("ended"),
        "error": summary.value("ended") or None,
        "cost": summary.cost,
        "success": success,
        "outcome": outcome,
    }


_UNSET = _fields(Summary())


def _status(summary: Summary) -> RunStatus:
    error = summary.value("ended")
    return RunStatus.RUNNING if error is None else RunStatus.FAILED if error else RunStatus.COMPLETED


def _take_fields(tx: Tx, update: Update) -> None:
    """A field that no longer holds what the spans last said was sent by the API, and that wins."""
    run, said = update.run, (update.run.success, update.run.outcome)
    before, after = _fields(update.before) if update.before.claims else _UNSET, _fields(update.after)
    if run.cost_given:
        del after["cost"]
    if said != (before["success"], before["outcome"]):
        del after["success"], after["outcome"]
    for name, value in after.items():
        if getattr(run, name) == before[name]:
            setattr(run, name, value)
    if said != (run.success, run.outcome):
        run.outcome_received_at = tx.now
    if "ended" in update.after.claims and run.status in (RunStatus.RUNNING, _status(update.before)):
        run.status = _status(update.after).value


def _take_keys(tx: Tx, update: Update) -> list[RecordKey]:
    """Returns the keys that the run gained."""
    run, before, after = update.run, update.before.all_record_keys(), update.after.all_record_keys()
    if before == after:
        return []
    lost = set(before) - set(after)
    run_store.unindex_keys(tx, run, lost)
    held = set(run.carried_keys()) - lost
    barred = held | {entry.record_key for entry in run.retracted()}
    gained = [record_key for record_key in after if record_key not in barred][: MAX_KEYS - len(held)]
    run.record_keys = as_json(sorted([*held, *gained]))
    return gained


def _was_also_sent(update: Update) -> bool:
    run, said = update.run, update.before
    return (
        any(getattr(run, name) != value for name, value in _fields(said).items())
        or run.status != _status(said)
        or set(run.carried_keys()) != set(said.all_record_keys())
    )


def _keep_texts(tx: Tx, batch: Sequence[Update], texts: Mapping[tuple[str, Claim], str]) -> None:
    agents = agents_in_use(tx, {update.run.agent_id for update in batch})
    for field in TEXT_FIELDS:
        first: list[dict[str, object]] = []
        later: list[dict[str, object]] = []
        for run, before, after in batch:
            claim = after.claims.get(field)
            if claim and (text := texts.get((field, claim))) and agents[run.agent_id].keeps_text:
                kept = cut_to_bytes(text, MAX_TEXT_BYTES[field])
                (later if field in before.claims else first).append({"run_number": run.number, field: kept})
        tx.insert(run_texts, first, {field: f"COALESCE(run_texts.{field}, excluded.{field})"})
        tx.upsert(run_texts, later)
