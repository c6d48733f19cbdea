"""Runs and the comparison as CSV, in pieces, so that a million runs take no more memory than a thousand."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal

import msgspec

from app.core.actors import Actor
from app.core.counting.numbers import Numbers
from app.core.inputs import MAX_BATCH
from app.db.transactions import Database
from app.reports.coverage import Coverage, Group
from app.reports.paging import Page
from app.reports.runs import RunCriteria, RunFilter, RunView, list_runs

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_OF_RUN = ("id", "agent", "version", "status", "began_at", "ended_at", "cost_usd", "model", "trace_id")
_OF_LABEL = ("source", "success", "outcome", "maturity", "occurred_at", "matures_at", "reason")
_COUNTS = (
    *("runs", "labeled", "reported", "rule", "inferred", "eval", "unlabeled", "provisional", "mature"),
    *("confirmed_outcomes", "reported_outcomes", "reverts_awaiting"),
    *("cost_usd", "unpriced_runs", "cost_per_mature_outcome"),
)
_OF_PULLS = ("open", "merged", "closed", "reverted")
_WITH_INTERVAL = ("kept_rate", "success_rate", "estimated_success_rate", "cost_per_confirmed_outcome")


def runs_csv(db: Database, actor: Actor, wanted: RunCriteria) -> Iterator[str]:
    """The first page is read at once, so that a refusal comes before any of the file does."""

    def read(cursor: str | None) -> Page[RunView]:
        with db.read() as tx:
            return list_runs(tx, actor, RunFilter(**wanted.model_dump(), cursor=cursor, limit=MAX_BATCH))

    def pieces(page: Page[RunView]) -> Iterator[str]:
        yield _written([(*_OF_RUN, "record_keys", *_OF_LABEL)])
        yield _written(map(_run_row, page.items))
        while page.next_cursor:
            page = read(page.next_cursor)
            yield _written(map(_run_row, page.items))

    return pieces(read(None))


def comparison_csv(found: Coverage, by: str | None) -> Iterator[str]:
    """A row for each group, or without `by` for each agent."""
    header = [by or "agent", *_COUNTS, *(f"pull_requests_{state}" for state in _OF_PULLS)]
    header += [f"{name}{end}" for name in _WITH_INTERVAL for end in ("", "_low", "_high")]
    header += {
        "version": ["better_than"],
        "repository": [
            f"other_{name}" for name in (*_OF_PULLS, "kept_rate", "kept_rate_low", "kept_rate_high")
        ],
    }.get(by or "", [])
    yield _written([header])
    if found.groups is None:
        yield _written([agent.agent, *_numbers_row(agent)] for agent in found.agents)
    else:
        yield _written([group.name, *_numbers_row(group), *_beside(group, by)] for group in found.groups)


def _run_row(run: RunView) -> list[object]:
    return [
        *(getattr(run, name) for name in _OF_RUN),
        msgspec.json.encode(run.record_keys).decode() if run.record_keys else None,
        *(getattr(run.label, name, None) for name in _OF_LABEL),
    ]


def _numbers_row(numbers: Numbers) -> list[object]:
    row = [getattr(numbers, name) for name in _COUNTS]
    row += [getattr(numbers.pull_requests, state) for state in _OF_PULLS]
    return row + [cell for name in _WITH_INTERVAL for cell in _with_interval(numbers, name)]


def _beside(group: Group, by: str | None) -> list[object]:
    if by == "repository":
        others = group.other_pull_requests
        return [*(getattr(others, state, None) for state in _OF_PULLS), *_with_interval(others, "kept_rate")]
    return [", ".join(group.better_than)] if by == "version" else []


def _with_interval(holder: object, name: str) -> tuple[object, ...]:
    return getattr(holder, name, None), *(getattr(holder, f"{name}_interval", None) or (None, None))


def _written(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula. After an apostrophe, it stays text.
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value).lower() if isinstance(value, bool) else value
