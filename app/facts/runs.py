"""Runs as their senders describe them."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from msgspec import Struct
from pydantic import ConfigDict, WithJsonSchema, model_validator

from app.core.actors import Actor, Role
from app.core.errors import Forbidden, Invalid, NotFound
from app.core.facts import RunStatus
from app.core.inputs import BusinessTime, Content, Count, Flag, Id, Input, Name, Usd, Word
from app.core.keys import MAX_KEYS, MalformedKey, RecordKey, read_key
from app.core.money import to_billionths
from app.core.text import cut_to_bytes, storable
from app.db.sql import as_json
from app.db.tables.runs import run_texts
from app.db.transactions import Tx
from app.facts import run_store
from app.facts.hosted import ID_PREFIX, adopt
from app.facts.prices import price
from app.facts.settling import settle
from app.labels.runs import StoredRun, runs_by_id
from app.workspaces.agents import agents_in_use, ensure_agents

MAX_TEXT_BYTES = {"input": 1 << 20, "output": 1 << 20, "error": 1 << 16}
MAX_WARNINGS = 100
KEY_VALUE_SCHEMA = {"type": ["string", "number"]}
_KEYS_SCHEMA = {
    "type": "object",
    "additionalProperties": {"anyOf": [KEY_VALUE_SCHEMA, {"type": "array", "items": KEY_VALUE_SCHEMA}]},
}
_COPIED = ("version", "started_at", "ended_at", "model", "input_tokens", "output_tokens", "trace_id")
_KEEP_UNLESS_GIVEN = {name: f"COALESCE(excluded.{name}, run_texts.{name})" for name in ("input", "output")}


class SentRun(Input):
    """A field that is left out, or null, stays as it was."""

    model_config = ConfigDict(extra="allow")

    id: Id
    agent: Id | None = None
    version: Name | None = None
    record_keys: Annotated[dict[Any, Any], WithJsonSchema(_KEYS_SCHEMA)] | None = None
    started_at: BusinessTime | None = None
    ended_at: BusinessTime | None = None
    status: Annotated[RunStatus, Word] | None = None
    cost_usd: Usd | None = None
    model: Name | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    trace_id: Name | None = None
    input: Content | None = None
    output: Content | None = None
    error: Content | None = None
    success: Flag | None = None
    outcome: Name | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.started_at and self.ended_at and self.ended_at < self.started_at:
            raise ValueError("ended_at is before started_at; check both, and their time zones")
        return self


class Accepted(Struct):
    accepted: int
    warnings: list[str]


def store_runs(tx: Tx, actor: Actor, sent: Sequence[SentRun]) -> Accepted:
    """Store and label all of the runs, or refuse them all."""
    actor.require(Role.INGEST, "send runs")
    tx.lock_workspace(actor.workspace_id)
    intake = _Intake(tx, actor, sent)
    for run in sent:
        intake.take(run)
    intake.write()
    return Accepted(len(sent), list(intake.warnings)[:MAX_WARNINGS])


def find_run(tx: Tx, workspace_id: int, run_id: str) -> StoredRun:
    if run := runs_by_id(tx, workspace_id, [run_id]).get(run_id):
        return run
    raise NotFound(f"This workspace has no run with the id {run_id!r}. Check the id.")


def erase_run(tx: Tx, actor: Actor, run_id: str) -> None:
    actor.require(Role.ADMIN, "erase a run")
    tx.lock_workspace(actor.workspace_id)
    run = find_run(tx, actor.workspace_id, run_id)
    if run.hosted_in:
        raise Invalid(
            "id: this run stands for a pull request, and would come back. Take its author or branch out of "
            "the agent's github_authors or github_branch_prefixes instead."
        )
    adopt(tx, actor.workspace_id, run_store.erase(tx, actor.workspace_id, [run]))


class _Intake:
    """Folds what was sent into the stored runs, in order, so that an id may repeat."""

    def __init__(self, tx: Tx, actor: Actor, sent: Sequence[SentRun]) -> None:
        self.tx, self.actor, self.now = tx, actor, tx.now
        names = {name for run in sent if (name := run.agent or actor.agent)}
        for name in names:
            actor.require_agent(name)
        self.agent_ids = ensure_agents(tx, actor.workspace_id, sorted(names))
        self.runs = runs_by_id(tx, actor.workspace_id, {run.id for run in sent})
        self.added_keys: list[tuple[StoredRun, RecordKey]] = []
        self.moved: list[StoredRun] = []
        self.texts: dict[str, dict[str, str | None]] = {}
        self.warnings: dict[str, None] = {}

    def take(self, sent: SentRun) -> None:
        run = self._run_for(sent)
        for name in _COPIED:
            if (value := getattr(sent, name)) is not None:
                setattr(run, name, value)
        if run.status == RunStatus.RUNNING:
            run.status = (sent.status or (RunStatus.COMPLETED if sent.ended_at else RunStatus.RUNNING)).value
        elif sent.status and sent.status is not RunStatus.RUNNING:
            run.status = sent.status.value
        self._take_cost(run, sent)
        self._take_outcome(run, sent)
        if sent.record_keys:
            self._take_keys(run, sent.record_keys)
        if sent.error is not None:
            run.error = self._cut(run, "error", sent.error)
        if sent.input is not None or sent.output is not None:
            texts = self.texts.setdefault(run.id, {"input": None, "output": None})
            texts.update(
                {name: self._cut(run, name, text) for name in texts if (text := getattr(sent, name))}
            )
        for name in sent.model_extra or ():
            self.warnings[f"{name[:80]} is not a field of a run, and was left out. Check its spelling."] = (
                None
            )

    def _run_for(self, sent: SentRun) -> StoredRun:
        name = sent.agent or self.actor.agent
        if (run := self.runs.get(sent.id)) is None:
            if name is None:
                raise Invalid(f"agent: is required the first time that the run {sent.id!r} is sent; add it.")
            if sent.id.startswith(ID_PREFIX):
                raise Invalid(f"id: only hosted agents' runs start with {ID_PREFIX}; choose another.")
            status = sent.status or RunStatus.COMPLETED
            run = self.runs[sent.id] = StoredRun(
                run_store.UNNUMBERED,
                self.actor.workspace_id,
                sent.id,
                self.agent_ids[name],
                self.now,
                status.value,
            )
        elif name and run.agent_id != self.agent_ids[name]:
            if self.actor.agent:
                raise Forbidden(f"id: the run {sent.id!r} is not this API key's agent's. Choose another id.")
            run.agent_id = self.agent_ids[name]
            self.moved.append(run)
        return run

    def _take_cost(self, run: StoredRun, sent: SentRun) -> None:
        if sent.cost_usd is not None:
            run.cost, run.cost_given = to_billionths(sent.cost_usd), True
            return
        if run.cost_given or (sent.model, sent.input_tokens, sent.output_tokens) == (None, None, None):
            return
        if run.input_tokens is None and run.output_tokens is None:
            return
        tokens = (run.input_tokens or 0, run.output_tokens or 0)
        usd = price(run.model, *tokens, at=run.began_at) if run.model else None
        run.cost = None if usd is None else to_billionths(usd)
        if run.cost is None:
            what = f"the model {run.model!r}" if run.model else "tokens without a model"
            self._warn(run, f"no price is known for {what}. Send cost_usd, or a known model")

    def _take_outcome(self, run: StoredRun, sent: SentRun) -> None:
        if sent.success is None and sent.outcome is None:
            return
        if sent.success is None and run.success is None:
            self._warn(run, "outcome makes no label without success, and was left out. Send both")
            return
        said = (run.success if sent.success is None else sent.success, sent.outcome)
        if said != (run.success, run.outcome):
            run.success, run.outcome = said
            run.outcome_received_at = self.now

    def _take_keys(self, run: StoredRun, given: dict[Any, Any]) -> None:
        held = set(run.carried_keys())
        retracted = {entry.record_key for entry in run.retracted()}
        for key_type, values in given.items():
            for value in values if isinstance(values, list) else [values]:
                try:
                    record_key = read_key(key_type, value)
                except MalformedKey as error:
                    self._warn(run, f"record_keys.{storable(key_type[:80])} was left out: {error}")
                    continue
                except Invalid as error:
                    raise Invalid(f"record_keys.{storable(key_type[:80])}: {error}.") from None
                if record_key in retracted:
                    self._warn(
                        run, f"record_keys.{record_key.type} was left out: a member retracted that key"
                    )
                elif record_key not in held:
                    held.add(record_key)
                    self.added_keys.append((run, record_key))
                if len(held) > MAX_KEYS:
                    raise Invalid(f"record_keys: a run holds at most {MAX_KEYS:,} keys. Split {run.id!r}.")
        run.record_keys = as_json(sorted(held))

    def _cut(self, run: StoredRun, name: str, text: str) -> str:
        limit = MAX_TEXT_BYTES[name]
        if (kept := cut_to_bytes(text, limit)) != text:
            self._warn(run, f"{name} was cut to the limit of {limit:,} bytes")
        return kept

    def _warn(self, run: StoredRun, text: str) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings[f"Run {run.id!r}: {text}."] = None

    def write(self) -> None:
        tx, workspace_id, batch = self.tx, self.actor.workspace_id, list(self.runs.values())
        new = run_store.save(tx, workspace_id, batch)
        run_store.index_keys(tx, workspace_id, self.added_keys)
        run_store.hand_over(tx, workspace_id, self.moved)
        if self.texts:
            agents = agents_in_use(tx, {run.agent_id for run in batch})
            kept = [run for run in batch if run.id in self.texts and agents[run.agent_id].keeps_text]
            tx.insert(
                run_texts, [{"run_number": r.number, **self.texts[r.id]} for r in kept], _KEEP_UNLESS_GIVEN
            )
        settle(tx, workspace_id, batch, new)
