"""The rows that make up a run: adding them, and erasing them."""

from collections.abc import Iterable, Sequence

from app.core.keys import RecordKey
from app.db.sql import among
from app.db.tables.runs import key_types, outcomes, run_keys, run_texts, runs
from app.db.tables.workspaces import workspaces
from app.db.transactions import Tx
from app.facts import bequests
from app.facts.traces import trace_store
from app.labels.changes import take_numbers
from app.labels.exporting import notice_new_traces
from app.labels.relabel import Place, unlabel
from app.labels.runs import StoredRun, said_of_runs
from app.workspaces.agents import agents_in_use

UNNUMBERED = 0


def save(tx: Tx, workspace_id: int, batch: Sequence[StoredRun]) -> set[int]:
    """Write the runs. Returns the numbers given to those that had none."""
    notice_new_traces(tx, workspace_id, [run for run in batch if run.number != UNNUMBERED])
    new = [run for run in batch if run.number == UNNUMBERED]
    numbers = take_numbers(tx, workspace_id, workspaces.c.last_run, len(new)) if new else range(0)
    for run, number in zip(new, numbers, strict=True):
        run.number = number
    tx.upsert(runs, batch)
    return set(numbers)


def index_keys(tx: Tx, workspace_id: int, added: Sequence[tuple[StoredRun, RecordKey]]) -> None:
    rows = [
        {"key_value": record_key.indexed, "key_type": record_key.type, "run_number": run.number}
        for run, record_key in added
    ]
    tx.insert(run_keys, rows)
    _note_key_types(tx, workspace_id, added)


def hand_over(tx: Tx, workspace_id: int, moved: Sequence[StoredRun]) -> None:
    """For runs that have changed their agent. Their text stays only if the new one keeps text."""
    if not moved:
        return
    agents = agents_in_use(tx, {run.agent_id for run in moved})
    textless = [run.number for run in moved if not agents[run.agent_id].keeps_text]
    tx.run(run_texts.delete().where(among(run_texts.c.run_number, textless)))
    _note_key_types(
        tx, workspace_id, [(run, record_key) for run in moved for record_key in run.carried_keys()]
    )


def _note_key_types(tx: Tx, workspace_id: int, carried: Sequence[tuple[StoredRun, RecordKey]]) -> None:
    used = sorted({(record_key.type, run.agent_id) for run, record_key in carried})
    types = [
        {"workspace_id": workspace_id, "key_type": type_, "agent_id": agent_id} for type_, agent_id in used
    ]
    tx.insert(key_types, types, update={})


def unindex_keys(tx: Tx, run: StoredRun, record_keys: Iterable[RecordKey]) -> None:
    for record_key in record_keys:
        place = (run_keys.c.key_value == record_key.indexed, run_keys.c.key_type == record_key.type)
        tx.run(run_keys.delete().where(*place, run_keys.c.run_number == run.number))


def erase(tx: Tx, workspace_id: int, batch: Sequence[StoredRun]) -> set[Place]:
    """Erase runs with their text, spans, outcomes and labels. Returns the pull requests they stood for."""
    if not batch:
        return set()
    numbers, ids = [run.number for run in batch], [run.id for run in batch]
    for run in batch:
        unindex_keys(tx, run, run.carried_keys())
    tx.run(run_texts.delete().where(among(run_texts.c.run_number, numbers)))
    trace_store.erase(tx, numbers)
    bequests.give_back(tx, workspace_id, ids)
    tx.run(outcomes.delete().where(said_of_runs(workspace_id, ids), outcomes.c.key_value.is_(None)))
    tx.run(runs.delete().where(among(runs.c.number, numbers)))
    return unlabel(tx, workspace_id, batch)
