"""Finds the runs whose labels a fact can change."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta

import sqlalchemy as sa

from app.core.keys import (
    GITHUB_BRANCH,
    GITHUB_PR,
    GITHUB_TYPES,
    RecordKey,
    branch_key,
    pull_key,
    split_github_key,
)
from app.db.sql import among, given, matching
from app.db.tables.github import picks, pulls, repositories, repository_names
from app.db.tables.runs import run_keys, run_numbers
from app.db.tables.workspaces import agents
from app.db.transactions import Tx
from app.labels.relabel import Place

_MOST_MENTIONS = 1000
_WITH_KEYS = sa.select(run_keys.c.run_number).where(
    among(run_keys.c.key_value, given("values")),
    run_keys.c.key_type == sa.bindparam("type"),
    run_keys.c.run_number.between(sa.bindparam("first"), sa.bindparam("last")),
)
_NAMES = sa.select(repository_names.c.repository_id, repository_names.c.name).where(
    among(repository_names.c.repository_id, given("ids"))
)
_VIEWS = sa.select(picks.c.view_id, picks.c.repository_id).where(
    picks.c.workspace_id == sa.bindparam("workspace"), among(picks.c.repository_id, given("ids"))
)
_DEFAULT_BRANCHES = sa.select(repositories.c.id, repositories.c.default_branch).where(
    among(repositories.c.id, given("ids"))
)
_NUMBERED, _INTO_BRANCHES = (
    sa.select(*pulls.c["repository_id", "number", "branch", "head_ref"]).select_from(
        matching(pulls.c.repository_id, column, given("pairs"))
    )
    for column in (pulls.c.number, pulls.c.base_ref)
)


def in_workspace(column: sa.Column[int], workspace_id: int) -> sa.ColumnElement[bool]:
    numbers = run_numbers(workspace_id)
    return column.between(numbers.start, numbers.stop - 1)


def runs_with_keys(tx: Tx, workspace_id: int, record_keys: Iterable[RecordKey]) -> set[int]:
    values: dict[str, set[str]] = defaultdict(set)
    for record_key in record_keys:
        values[record_key.type].add(record_key.indexed)
    mine = run_numbers(workspace_id)
    return {
        number
        for key_type, of_type in values.items()
        for number in tx.column(_WITH_KEYS, values=of_type, type=key_type, first=mine[0], last=mine[-1])
    }


def names_of(tx: Tx, repository_ids: Collection[int]) -> dict[int, set[str]]:
    """Every name that each repository has had, in lower case."""
    names: dict[int, set[str]] = defaultdict(set)
    for repository_id, name in tx.rows(_NAMES, ids=repository_ids):
        names[repository_id].add(name)
    return names


def keys_naming(name: str) -> list[sa.ColumnElement[bool]]:
    """The ranges of the index of keys that use this repository name, one for each type."""
    return [
        (run_keys.c.key_value > f"{name}{separator}")
        & (run_keys.c.key_value < f"{name}{chr(ord(separator) + 1)}")
        & (run_keys.c.key_type == key_type)
        for key_type, separator in ((GITHUB_PR, "#"), (GITHUB_BRANCH, ":"))
    ]


def mentioned_names(tx: Tx, workspace_id: int) -> set[str]:
    """Leaps through the index from one repository's keys to the next one's, however many runs there are."""
    value = run_keys.c.key_value
    mine = (run_keys.c.key_type.in_(GITHUB_TYPES), in_workspace(run_keys.c.run_number, workspace_id))
    first = sa.select(run_keys.c.key_type, value).where(*mine, value >= sa.bindparam("start"))
    first = first.order_by(value).limit(1)
    names: set[str] = set()
    start = ""
    while len(names) < _MOST_MENTIONS and (row := tx.row(first, start=start)):
        name, _ = split_github_key(RecordKey(*row))
        names.add(name)
        start = name + chr(ord(row.key_value[len(name)]) + 1)
    return names


def views_of(tx: Tx, workspace_id: int, repository_ids: Collection[int]) -> dict[int, int]:
    """The picked among these repositories, by the id under which this workspace reads them."""
    return dict(tx.rows(_VIEWS, workspace=workspace_id, ids=repository_ids))


def windows_in(tx: Tx, workspace_id: int) -> list[timedelta]:
    used = sa.select(agents.c.window_days).where(agents.c.workspace_id == workspace_id).distinct()
    return [timedelta(days=days) for days in tx.column(used)]


def runs_on_pulls(tx: Tx, workspace_id: int, places: Collection[Place]) -> set[int]:
    """Runs that may name these pull requests, or any that they carry, by number or by branch."""
    views = views_of(tx, workspace_id, {repository_id for repository_id, _ in places})
    view_of = {repository_id: view_id for view_id, repository_id in views.items()}
    branches = _with_carried(tx, {(view_of[id_], number) for id_, number in places if id_ in view_of})
    names = names_of(tx, views.values())
    record_keys = []
    for (view_id, number), branch in branches.items():
        for name in names[views[view_id]]:
            record_keys.append(pull_key(name, number))
            if branch:
                record_keys.append(branch_key(name, branch))
    return runs_with_keys(tx, workspace_id, record_keys)


def _with_carried(tx: Tx, viewed: set[Place]) -> dict[Place, str | None]:
    """The branch of each of these pull requests, and of all that were merged into them, at any depth."""
    found: dict[Place, str | None] = {}
    if not viewed or not (rows := tx.rows(_NUMBERED, pairs=viewed)):
        return found
    followed = {tuple(row) for row in tx.rows(_DEFAULT_BRANCHES, ids={view_id for view_id, _ in viewed})}
    while rows:
        found.update({(view_id, number): branch for view_id, number, branch, _ in rows})
        heads = {(view_id, head_ref) for view_id, _, branch, head_ref in rows if branch} - followed
        followed |= heads
        into = tx.rows(_INTO_BRANCHES, pairs=heads) if heads else ()
        rows = [row for row in into if (row[0], row[1]) not in found]
    return found
