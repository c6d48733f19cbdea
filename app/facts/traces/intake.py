"""Takes in spans, in any order and any number of times, and finds the run that each trace belongs to."""

from collections import defaultdict
from dataclasses import dataclass

from app.core.actors import Actor, Role
from app.core.errors import Forbidden
from app.core.facts import RunStatus
from app.core.keys import MAX_KEYS
from app.core.text import cut_to_bytes
from app.core.traces.spans import Span, SpanTree, Summary
from app.db.transactions import Tx
from app.facts import run_store
from app.facts.runs import MAX_TEXT_BYTES
from app.facts.traces import trace_store
from app.facts.traces.otlp import Reading
from app.facts.traces.traced_runs import TEXT_FIELDS, Texts, Update, recount_runs, stored_texts, update_runs
from app.labels.runs import StoredRun, runs_by_id, runs_numbered
from app.workspaces.agents import agents_in_use, ensure_agents

UNNAMED_AGENT = "unknown_service"


@dataclass(slots=True)
class _Trace:
    key: str
    run_id: str
    summary: Summary
    gained: Summary
    """What the spans of this call added to the summary."""
    run_number: int | None
    """The run that it belonged to until now."""


def store_spans(tx: Tx, actor: Actor, reading: Reading) -> None:
    """Store the spans and label their runs. What is left out is added to the reading's warnings."""
    actor.require(Role.INGEST, "send traces")
    if not reading.spans:
        return
    workspace_id = actor.workspace_id
    tx.lock_workspace(workspace_id)
    arrived: dict[str, list[Span]] = defaultdict(list)
    for span in reading.spans:
        arrived[trace_store.trace_key(workspace_id, span.trace_id)].append(span)
    traces, trees = _fold(tx, arrived)
    runs = runs_by_id(tx, workspace_id, {trace.run_id for trace in traces})
    if actor.agent:
        traces = _of_bound_agent(tx, actor, traces, runs, arrived, reading)

    updates, left = _gather(tx, workspace_id, traces, runs)
    for summary in [trace.summary for trace in traces] + [update.after for update in updates.values()]:
        if summary.trim():
            reading.warn(f"A run holds at most {MAX_KEYS:,} record keys. The rest were left out.")
    _name_agents(tx, actor, list(updates.values()))
    texts = _texts(reading) | (stored_texts(tx, left) if left else {})
    update_runs(tx, workspace_id, list(updates.values()), texts)
    stored = {t.key: trace_store.StoredTrace(updates[t.run_id].run.number, t.summary) for t in traces}
    trace_store.save_traces(tx, stored, trees)
    if left:
        recount_runs(tx, workspace_id, left)


def _fold(tx: Tx, arrived: dict[str, list[Span]]) -> tuple[list[_Trace], dict[str, SpanTree]]:
    """The traces that these spans change."""
    known = trace_store.load_traces(tx, arrived)
    trees = {key: SpanTree() for key in arrived}
    trace_store.load_nodes(tx, trees, {key: {span.id for span in arrived[key]} for key in known})
    for key, spans in arrived.items():
        for span in spans:
            trees[key].add(span)
    climbing = list(trees)
    while climbing := [key for key in climbing if trees[key].to_mark]:
        trace_store.load_nodes(tx, trees, {key: trees[key].to_mark for key in climbing if key in known})
        for key in climbing:
            trees[key].climb()

    traces = []
    for key, tree in trees.items():
        if tree.changed:
            run_number, summary = known.get(key) or (None, tree.gained)
            if run_number is not None:
                summary.absorb(tree.gained)
            run_id = summary.value("run_id") or arrived[key][0].trace_id
            traces.append(_Trace(key, run_id, summary, tree.gained, run_number))
    return traces, trees


def _of_bound_agent(
    tx: Tx,
    actor: Actor,
    traces: list[_Trace],
    runs: dict[str, StoredRun],
    arrived: dict[str, list[Span]],
    reading: Reading,
) -> list[_Trace]:
    """Before its root, a trace may name only a sub-agent or the service, so it passes as the key's own."""
    assert actor.agent
    agent_id = ensure_agents(tx, actor.workspace_id, [actor.agent])[actor.agent]
    former = runs_numbered(tx, {trace.run_number for trace in traces if trace.run_number})
    foreign = {run.number for run in [*runs.values(), *former] if run.agent_id != agent_id}
    why = (
        f"This API key is bound to the agent {actor.agent!r}, and sends only that agent's traces and runs. "
        "Give that name as gen_ai.agent.name or service.name."
    )
    allowed, refused = [], 0
    for trace in traces:
        run, said = runs.get(trace.run_id), trace.summary
        joins_run = run is not None and "run_id" in said.claims
        names_other = "ended" in said.claims and said.value("agent") not in (None, actor.agent)
        if (names_other and not joins_run) or trace.run_number in foreign or (run and run.number in foreign):
            refused += len(arrived[trace.key])
        else:
            allowed.append(trace)
    if refused == len(reading.spans):
        raise Forbidden(why)
    if refused:
        reading.reject(refused, why)
    return allowed


def _gather(
    tx: Tx, workspace_id: int, traces: list[_Trace], runs: dict[str, StoredRun]
) -> tuple[dict[str, Update], set[int]]:
    """Each run's summary before and after, and the runs that a trace has left."""
    summaries = trace_store.load_run_summaries(tx, [run.number for run in runs.values()]) if runs else {}
    updates: dict[str, Update] = {}
    left, now = set(), tx.now
    for trace in traces:
        if trace.run_id not in updates:
            run = runs.get(trace.run_id) or StoredRun(
                run_store.UNNUMBERED, workspace_id, trace.run_id, 0, now, RunStatus.RUNNING.value
            )
            update = updates[run.id] = Update(run, summaries.get(run.number) or Summary(), Summary())
            update.after.absorb(update.before)
        run, _, after = updates[trace.run_id]
        after.absorb(trace.gained if trace.run_number == run.number else trace.summary)
        if trace.run_number is not None and trace.run_number != run.number:
            left.add(trace.run_number)
    return updates, left


def _name_agents(tx: Tx, actor: Actor, updates: list[Update]) -> None:
    """A later span may name the agent better. A run that the API gave to an agent stays with it."""
    present = agents_in_use(tx, {update.run.agent_id for update in updates if update.run.agent_id})
    named = [
        (run, actor.agent or after.value("agent") or UNNAMED_AGENT)
        for run, before, after in updates
        if not run.agent_id
        or (before.claims and present[run.agent_id].name == (before.value("agent") or UNNAMED_AGENT))
    ]
    ids = ensure_agents(tx, actor.workspace_id, sorted({name for _, name in named}))
    moved = [run for run, name in named if run.agent_id not in (0, ids[name])]
    for run, name in named:
        run.agent_id = ids[name]
    run_store.hand_over(tx, actor.workspace_id, moved)


def _texts(reading: Reading) -> Texts:
    texts: Texts = {}
    for span in reading.spans:
        for field, text in zip(TEXT_FIELDS, (span.input, span.output), strict=True):
            if text:
                texts[field, span.summary.claims[field]] = text
                if cut_to_bytes(text, MAX_TEXT_BYTES[field]) != text:
                    reading.warn(f"A run's {field} was cut to the limit of {MAX_TEXT_BYTES[field]:,} bytes.")
    return texts
