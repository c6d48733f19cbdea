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
from app.db.tables.labels import labels, labels_by_type
from app.db.tables.runs import key_types, run_keys, run_texts
from app.db.tables.workspaces import agents
from app.db.transactions import Tx
from app.facts.runs import find_run
from app.labels.affected import in_workspace
from app.labels.relabel import read_verdict
from app.labels.runs import StoredRun, runs_numbered
from app.reports.paging import Page, Paged, Position, read_cursor, write_cursor
from app.workspaces.agents import find_agent

_PLACE = ("began_at", "run_number")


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
    owner, owner_id = "workspace_id", workspace_id
    if wanted.agent:
        if (agent := find_agent(tx, workspace_id, wanted.agent)) is None:
            return ()
        owner, owner_id = "agent_id", agent.id
    if not (possible := tuple(standings(wanted.source, wanted.success, wanted.maturity, wanted.overruled))):
        return ()
    values: dict[str, Any] = {"owner": owner_id, "limit": wanted.limit + 1}
    values |= dict(zip(("time", "number"), before or (), strict=False))
    if wanted.key_value:
        numbers = _carrying(tx, workspace_id, wanted.key_type, wanted.key_value).subquery()
        found = sa.select(*labels.c[_PLACE]).join_from(numbers, labels, labels.c.run_number == numbers.c[0])
        # Adding nothing keeps the planner on the key's index, which is the narrow one.
        found = found.where(labels.c[owner] + 0 == owner_id, (labels.c.standing + 0).in_(possible))
        return tx.rows(_newest(found, bool(before)), **values)
    if wanted.key_type:
        values["type"] = read_type(wanted.key_type)
    return tx.rows(_merged(owner, possible, bool(before), bool(wanted.key_type)), **values)


@cache
def _merged(owner: str, possible: tuple[int, ...], continued: bool, typed: bool) -> sa.Select[Any]:
    """The newest of each standing, merged: a few index reads, however many runs there are."""
    table = labels_by_type if typed else labels
    listed = sa.select(*table.c[_PLACE]).where(table.c[owner] == sa.bindparam("owner"))
    listed = listed.where(table.c.key_type == sa.bindparam("type")) if typed else listed
    parts = (_newest(listed.where(table.c.standing == standing), continued) for standing in possible)
    merged = sa.union_all(*(sa.select(part.subquery()) for part in parts)).subquery()
    return _newest(sa.select(merged), continued=False)


def _newest(select: sa.Select[Any], continued: bool) -> sa.Select[Any]:
    place = select.selected_columns
    if continued:
        before = (
            sa.bindparam(name, type_=column.type)
            for name, column in zip(("time", "number"), place, strict=True)
        )
        select = select.where(sa.tuple_(*place) < sa.tuple_(*before))
    return select.order_by(*(column.desc() for column in place)).limit(sa.bindparam("limit"))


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
    mine = in_workspace(run_keys.c.run_number, workspace_id)
    return sa.select(run_keys.c.run_number).distinct().where(sa.or_(sa.false(), *held), mine)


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
