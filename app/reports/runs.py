"""Runs with their labels: one, or a page of them, newest first."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Annotated, Any

import msgspec
import sqlalchemy as sa

from app.core.actors import Actor, Role
from app.core.counting.traits import standings
from app.core.decision import PullSummary
from app.core.errors import Invalid
from app.core.facts import RunStatus
from app.core.inputs import Flag, Input, Name, Text, Time, Word, parse
from app.core.keys import RecordKey, read_key, read_type
from app.core.labels import Candidate, HistoryEntry, Label, Maturity, Source
from app.core.money import to_usd
from app.db.sql import among
from app.db.tables.labels import labels
from app.db.tables.runs import BY_TYPE, key_types, run_keys, run_texts, runs
from app.db.tables.workspaces import agents
from app.db.transactions import Tx
from app.facts.runs import find_run
from app.labels.affected import in_workspace
from app.labels.relabel import read_verdict
from app.labels.runs import StoredRun, runs_numbered
from app.reports.paging import Page, Paged, Position, read_cursor, write_cursor
from app.workspaces.agents import find_agent

_PLACE = (labels.c.began_at, labels.c.run_number)
_FEW_KEYS = 2000
_LOOK_AHEAD = 10


class RunView(msgspec.Struct):
    id: str
    agent: str
    version: str | None
    record_keys: dict[str, list[str]]
    status: RunStatus
    started_at: datetime | None
    ended_at: datetime | None
    began_at: datetime
    cost_usd: Decimal | None
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    trace_id: str | None
    error: str | None
    success: bool | None
    outcome: str | None
    hosted: bool
    label: Label | None
    candidates: list[Candidate]
    history: list[HistoryEntry]
    pull_requests: list[PullSummary]


class WholeRun(RunView):
    input: str | None
    output: str | None


class RunCriteria(Input):
    agent: Name | None = None
    source: Annotated[Source, Word] | None = None
    success: Flag | None = None
    maturity: Annotated[Maturity, Word] | None = None
    key_type: Name | None = None
    key_value: Text | None = None
    overruled: Flag | None = None


class RunFilter(Paged, RunCriteria):
    pass


def get_run(tx: Tx, actor: Actor, run_id: str) -> WholeRun:
    actor.require(Role.MEMBER, "read runs")
    run = find_run(tx, actor.workspace_id, run_id)
    text = tx.row(
        sa.select(run_texts.c.input, run_texts.c.output).where(run_texts.c.run_number == run.number)
    )
    return WholeRun(*msgspec.structs.astuple(views_of(tx, [run])[0]), *(text or (None, None)))


def list_runs(tx: Tx, actor: Actor, wanted: RunFilter) -> Page[RunView]:
    actor.require(Role.MEMBER, "read runs")
    before = _read_place(wanted.cursor) if wanted.cursor else None
    places = _places(tx, actor.workspace_id, wanted, before)
    page = places[: wanted.limit]
    by_number = {run.number: run for run in runs_numbered(tx, [number for _, number in page])}
    items = views_of(tx, [by_number[number] for _, number in page])
    return Page(items, write_cursor(tuple(page[-1])) if len(places) > len(page) else None)


def key_types_in_use(tx: Tx, actor: Actor, agent_id: int | None = None) -> list[str]:
    actor.require(Role.MEMBER, "read runs")
    used = sa.select(key_types.c.key_type).where(key_types.c.workspace_id == actor.workspace_id).distinct()
    return sorted(tx.column(used.where(key_types.c.agent_id == agent_id) if agent_id else used))


def views_of(tx: Tx, batch: Sequence[StoredRun]) -> list[RunView]:
    labeled = sa.select(labels.c.run_number, labels.c.verdict, agents.c.name).join_from(
        labels, agents, agents.c.id == labels.c.agent_id
    )
    rows = {
        row[0]: row for row in tx.rows(labeled.where(among(labels.c.run_number, [r.number for r in batch])))
    }
    return [_view(run, *rows[run.number][1:]) for run in batch]


def _read_place(cursor: str) -> tuple[datetime, int]:
    began_at, number = read_cursor(cursor, tuple[str, Position])
    return parse(Time, began_at, "cursor"), number


def _places(tx: Tx, workspace_id: int, wanted: RunFilter, before: Any) -> Sequence[Any]:
    """When each run of the page began, and its number; one more than asked for, if there is one."""
    owner, owner_id = labels.c.workspace_id, workspace_id
    if wanted.agent:
        if (agent := find_agent(tx, workspace_id, wanted.agent)) is None:
            return ()
        owner, owner_id = labels.c.agent_id, agent.id
    if not (possible := tuple(standings(wanted.source, wanted.success, wanted.maturity, wanted.overruled))):
        return ()
    values: dict[str, Any] = {"owner": owner_id, "limit": wanted.limit + 1}
    values |= dict(zip(("time", "number"), before or (), strict=False))
    continued = bool(before)

    def of_keys(carrying: sa.Select[Any]) -> Sequence[Any]:
        numbers = carrying.with_only_columns(run_keys.c.run_number).distinct().subquery()
        found = sa.select(*_PLACE).join_from(numbers, labels, labels.c.run_number == numbers.c.run_number)
        # Adding nothing keeps the planner on the key's index, which is the narrow one.
        narrowed = found.where(owner + 0 == sa.bindparam("owner"), (labels.c.standing + 0).in_(possible))
        return tx.rows(_newest(narrowed, continued), **values)

    if wanted.key_value:
        return of_keys(_carrying(tx, workspace_id, wanted.key_type, wanted.key_value))
    if not wanted.key_type:
        return tx.rows(_merged(owner, possible, continued, typed=False), **values)
    key_type = read_type(wanted.key_type)
    of_type = sa.select(run_keys.c.run_number).where(
        sa.text(BY_TYPE), run_keys.c.key_type == key_type, in_workspace(run_keys.c.run_number, workspace_id)
    )
    if not tx.row(of_type.order_by(run_keys.c.run_number).offset(_FEW_KEYS).limit(1)):
        return of_keys(of_type)
    # A common type fills the page from the newest runs, which spares searching each standing to its end.
    values["typed"] = msgspec.json.encode([key_type, ""]).decode().removesuffix('"]')
    newest = _merged(owner, possible, continued, typed=False).subquery()
    typed = sa.select(newest).where(_has_type(newest.c.run_number)).order_by(*map(sa.desc, newest.c))
    found = tx.rows(typed, **values | {"limit": _LOOK_AHEAD * (wanted.limit + 1)})
    if len(found) > wanted.limit:
        return found[: wanted.limit + 1]
    return tx.rows(_merged(owner, possible, continued, typed=True), **values)


@cache
def _merged(owner: sa.Column[int], possible: tuple[int, ...], continued: bool, typed: bool) -> sa.Select[Any]:
    """The newest of each standing, merged: a few index reads, however many runs there are."""
    parts = []
    for standing in possible:
        part = sa.select(*_PLACE).where(owner == sa.bindparam("owner"), labels.c.standing == standing)
        part = part.where(_has_type(labels.c.run_number)) if typed else part
        parts.append(sa.select(_newest(part, continued).subquery()))
    merged = sa.union_all(*parts).subquery()
    return sa.select(merged).order_by(*(column.desc() for column in merged.c)).limit(sa.bindparam("limit"))


def _has_type(run_number: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    keys = sa.select(runs.c.record_keys).where(runs.c.number == run_number).scalar_subquery()
    return sa.func.replace(keys, sa.bindparam("typed"), "") != keys


def _newest(select: sa.Select[Any], continued: bool) -> sa.Select[Any]:
    if continued:
        before = (
            sa.bindparam(name, type_=column.type)
            for name, column in zip(("time", "number"), _PLACE, strict=True)
        )
        select = select.where(sa.tuple_(*_PLACE) < sa.tuple_(*before))
    return select.order_by(*(column.desc() for column in _PLACE)).limit(sa.bindparam("limit"))


def _carrying(tx: Tx, workspace_id: int, key_type: str | None, value: str) -> sa.Select[Any]:
    """Runs with this key. Without a type, the value is tried as each type that the workspace uses."""
    record_keys: list[RecordKey] = []
    used = sa.select(key_types.c.key_type).where(key_types.c.workspace_id == workspace_id).distinct()
    for type_ in [key_type] if key_type else tx.column(used):
        try:
            record_keys.append(read_key(type_, value))
        except Invalid as error:
            if key_type:
                raise Invalid(f"key_value: {error}.") from None
    held = ((run_keys.c.key_value == key.indexed) & (run_keys.c.key_type == key.type) for key in record_keys)
    return sa.select(run_keys).where(
        sa.or_(sa.false(), *held), in_workspace(run_keys.c.run_number, workspace_id)
    )


def _view(run: StoredRun, stored_verdict: str, agent: str) -> RunView:
    verdict = read_verdict(stored_verdict)
    record_keys: dict[str, list[str]] = {}
    for key_type, value in run.carried_keys():
        record_keys.setdefault(key_type, []).append(value)
    return RunView(
        run.id,
        agent,
        run.version,
        record_keys,
        RunStatus(run.status),
        run.started_at,
        run.ended_at,
        run.began_at,
        None if run.cost is None else to_usd(run.cost),
        run.model,
        run.input_tokens,
        run.output_tokens,
        run.trace_id,
        run.error,
        run.success,
        run.outcome,
        run.hosted_in is not None,
        *msgspec.structs.astuple(verdict),
    )
