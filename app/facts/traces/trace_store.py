"""The rows behind traces: loading, saving and erasing them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from app.core.traces.spans import Node, SpanTree, Summary
from app.db.sql import among, as_json
from app.db.tables.traces import spans, traced_runs, traces
from app.db.transactions import Tx

_read_summary = msgspec.json.Decoder(Summary).decode
_SPAN_ID_LENGTH = 16


class StoredTrace(NamedTuple):
    run_number: int
    summary: Summary


def trace_key(workspace_id: int, trace_id: str) -> str:
    return f"{workspace_id}:{trace_id}"


def load_traces(tx: Tx, trace_keys: Collection[str]) -> dict[str, StoredTrace]:
    found = tx.rows(sa.select(traces).where(among(traces.c.key, trace_keys)))
    return {row.key: StoredTrace(row.run_number, _read_summary(row.summary)) for row in found}


def load_nodes(tx: Tx, trees: Mapping[str, SpanTree], wanted: Mapping[str, Collection[str]]) -> None:
    """Put into each trace's tree what is stored of these spans, unless it holds them already."""
    keys = [
        key + span_id for key, ids in wanted.items() for span_id in ids if span_id not in trees[key].nodes
    ]
    for key, *node in tx.rows(sa.select(spans).where(among(spans.c.key, keys))) if keys else ():
        trees[key[:-_SPAN_ID_LENGTH]].nodes[key[-_SPAN_ID_LENGTH:]] = Node(*node)


def load_run_summaries(tx: Tx, run_numbers: Collection[int]) -> dict[int, Summary]:
    found = tx.rows(sa.select(traced_runs).where(among(traced_runs.c.run_number, run_numbers)))
    return {row.run_number: _read_summary(row.summary) for row in found}


def sum_traces(tx: Tx, run_numbers: Collection[int]) -> dict[int, Summary]:
    """The runs' summaries, worked out again from the traces that they have now."""
    summaries = {number: Summary() for number in run_numbers}
    for row in tx.run(sa.select(traces).where(among(traces.c.run_number, run_numbers))):
        summaries[row.run_number].absorb(_read_summary(row.summary))
    return summaries


def save_traces(tx: Tx, stored: Mapping[str, StoredTrace], trees: Mapping[str, SpanTree]) -> None:
    rows = [
        {"key": key, "run_number": number, "summary": as_json(said)} for key, (number, said) in stored.items()
    ]
    tx.upsert(traces, rows)
    nodes = [
        {"key": key + span_id, **msgspec.structs.asdict(trees[key].nodes[span_id])}
        for key in stored
        for span_id in trees[key].changed
    ]
    tx.upsert(spans, nodes)


def save_run_summaries(tx: Tx, summaries: Mapping[int, Summary]) -> None:
    tx.upsert(
        traced_runs, [{"run_number": number, "summary": as_json(said)} for number, said in summaries.items()]
    )


def erase(tx: Tx, run_numbers: Collection[int]) -> None:
    tx.run(traced_runs.delete().where(among(traced_runs.c.run_number, run_numbers)))
    for key in tx.column(
        traces.delete().where(among(traces.c.run_number, run_numbers)).returning(traces.c.key)
    ):
        tx.run(spans.delete().where(spans.c.key > key, spans.c.key <= key + "f" * _SPAN_ID_LENGTH))
