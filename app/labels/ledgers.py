"""Loads what one workspace can see of GitHub, as far as a batch of runs needs it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from app.core.facts import RunFacts
from app.core.keys import GITHUB_TYPES, split_github_key
from app.core.ledger import GitHubFacts, Holder, Ledger, PullFacts, RevertFacts, RevertStatus, Ruling
from app.core.resolving import holder_of
from app.db.sql import among, matching
from app.db.tables.github import (
    picks,
    pulls,
    repositories,
    repository_names,
    revert_decisions,
    reverts,
    wanted,
)
from app.db.transactions import Tx

_PULLS = sa.select(
    pulls.c.repository_id,
    pulls.c.branch,
    pulls.c.number,
    pulls.c.head_ref,
    sa.func.coalesce(pulls.c.stack_base_ref, pulls.c.base_ref),
    pulls.c.created_at,
    pulls.c.closed_at,
    pulls.c.landed_at,
    pulls.c.unproved == 0,
)
_PICKED = sa.select(repositories, picks.c.repository_id, picks.c.hidden_at).join_from(
    picks, repositories, repositories.c.id == picks.c.view_id
)

Views = dict[int, Ledger]
"""Ledgers by the id under which their rows are stored."""


def load_github(tx: Tx, workspace_id: int, batch: Sequence[RunFacts]) -> GitHubFacts:
    named = [
        (run, *split_github_key(record_key))
        for run in batch
        for record_key in run.record_keys
        if record_key.type in GITHUB_TYPES
    ]
    if not named:
        return GitHubFacts()
    hosts = {run.hosted_in for run in batch if run.hosted_in}
    github, views = _repositories(tx, workspace_id, {name for _, name, _ in named}, hosts)
    view_of = {ledger.repository_id: view_id for view_id, ledger in views.items()}
    numbers: set[tuple[int, int]] = set()
    branches: set[tuple[int, str]] = set()
    for run, name, part in named:
        if view_id := view_of.get(run.hosted_in or holder_of(github.holders.get(name, ()), run) or 0):
            if isinstance(part, int):
                numbers.add((view_id, part))
            else:
                branches.add((view_id, part))
    branches = _add_pulls(tx, views, numbers, branches)
    _add_reverts(tx, workspace_id, views)
    asked = [(view_id, f"#{number}") for view_id, number in numbers if number not in views[view_id].pulls]
    if asked := asked + [(view_id, f":{branch}") for view_id, branch in branches]:
        done = sa.select(wanted).select_from(matching(wanted.c.repository_id, wanted.c.what, asked))
        for row in tx.rows(done.where(wanted.c.looked_up)):
            views[row.repository_id].looked_up.add(row.what)
    return github


def _repositories(tx: Tx, workspace_id: int, names: set[str], hosts: set[int]) -> tuple[GitHubFacts, Views]:
    held = tx.rows(
        sa.select(repository_names)
        .where(among(repository_names.c.name, names))
        .order_by(repository_names.c.since, repository_names.c.id)
    )
    github, views, hidden_at = GitHubFacts(), {}, {}
    if ids := hosts | {row.repository_id for row in held}:
        for row in tx.rows(
            _PICKED.where(picks.c.workspace_id == workspace_id, among(picks.c.repository_id, ids))
        ):
            hidden_at[row.repository_id] = row.hidden_at
            views[row.id] = github.ledgers[row.repository_id] = Ledger(
                row.repository_id,
                row.full_name,
                row.default_branch,
                row.watched_until,
                row.read_from,
                row.unreadable,
            )
    for row in held:
        if (hidden := hidden_at.get(row.repository_id)) is None or row.learned_at <= hidden:
            holder = Holder(row.repository_id, row.since, row.repository_created_at)
            github.holders.setdefault(row.name, []).append(holder)
    return github, views


def _add_pulls(
    tx: Tx, views: Views, numbers: set[tuple[int, int]], branches: set[tuple[int, str]]
) -> set[tuple[int, str]]:
    """Add the pull requests named, and all that could carry them. Returns the branches that were read."""
    read: set[tuple[int, str]] = set()
    found = _pulls_matching(tx, views, pulls.c.number, numbers)
    while True:
        branches |= {
            (view_id, pull.base_ref.lower())
            for view_id, _, pull in found
            if pull.merged_at and pull.base_ref != views[view_id].default_branch
        }
        if not (unread := branches - read):
            return read
        found = _pulls_matching(tx, views, pulls.c.branch, unread)
        for view_id, branch, pull in sorted(found, key=lambda row: row[2].number):
            views[view_id].from_branch.setdefault(branch, []).append(pull)
        read |= unread


def _pulls_matching(
    tx: Tx, views: Views, column: sa.Column[Any], pairs: Collection[tuple[int, int | str]]
) -> list[tuple[int, str, PullFacts]]:
    rows = tx.rows(_PULLS.select_from(matching(pulls.c.repository_id, column, pairs))) if pairs else ()
    found = [(view_id, branch, PullFacts(*fields)) for view_id, branch, *fields in rows]
    for view_id, _, pull in found:
        views[view_id].pulls[pull.number] = pull
    return found


def _add_reverts(tx: Tx, workspace_id: int, views: Views) -> None:
    merged = [
        (view_id, number)
        for view_id, ledger in views.items()
        for number, pull in ledger.pulls.items()
        if pull.merged_at
    ]
    if not merged or not (rows := _reverts_matching(tx, reverts.c.target_number, merged)):
        return
    reland_rows = _reverts_matching(
        tx, reverts.c.target_commit, {(row.repository_id, row.commit) for row in rows}
    )
    rulings = rulings_on(tx, workspace_id, {row.id for row in (*rows, *reland_rows)})
    relands: dict[tuple[int, str], dict[str, RevertFacts]] = defaultdict(dict)
    for row in reland_rows:
        relands[row.repository_id, row.target_commit][row.commit] = _revert(row, rulings[row.id], ())
    for row in rows:
        if row.found or rulings[row.id]:
            revert = _revert(row, rulings[row.id], list(relands[row.repository_id, row.commit].values()))
            views[row.repository_id].reverts.setdefault(row.target_number, []).append(revert)


def _reverts_matching(
    tx: Tx, column: sa.Column[Any], pairs: Collection[tuple[int, int | str]]
) -> Sequence[Any]:
    listed = sa.select(reverts).select_from(matching(reverts.c.repository_id, column, pairs))
    return sorted(tx.rows(listed), key=lambda row: (row.occurred_at, row.id))


def _revert(row: Any, rulings: list[Ruling], relands: Sequence[RevertFacts]) -> RevertFacts:
    verified, takes_out = row.found and row.kind is None, row.takes_out if row.found else None
    return RevertFacts(
        row.id, row.commit, row.occurred_at, verified, row.by_number, rulings, takes_out, relands
    )


def rulings_on(tx: Tx, workspace_id: int, revert_ids: Collection[str]) -> dict[str, list[Ruling]]:
    """Each revert's decisions in this workspace, oldest first."""
    rulings: dict[str, list[Ruling]] = defaultdict(list)
    decided = sa.select(revert_decisions).where(
        among(revert_decisions.c.revert_id, revert_ids), revert_decisions.c.workspace_id == workspace_id
    )
    for row in tx.rows(decided.order_by(revert_decisions.c.id)):
        status = RevertStatus(row.status) if row.status else None
        rulings[row.revert_id].append(Ruling(status, row.decided_at, row.decided_by, row.reason))
    return rulings
