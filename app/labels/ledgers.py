"""Loads what one workspace can see of GitHub, as far as a batch of runs needs it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from app.core.facts import RunFacts
from app.core.keys import GITHUB_TYPES, split_github_key
from app.core.ledger import GitHubFacts, Holder, Ledger, PullFacts, RevertFacts, RevertStatus, Ruling
from app.core.resolving import holder_of
from app.db.sql import among, given, matching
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
_NUMBERED, _FROM_BRANCHES = (
    _PULLS.select_from(matching(pulls.c.repository_id, column, given("pairs")))
    for column in (pulls.c.number, pulls.c.branch)
)
_OF_PULLS, _OF_COMMITS = (
    sa.select(reverts).select_from(matching(reverts.c.repository_id, column, given("pairs")))
    for column in (reverts.c.target_number, reverts.c.target_commit)
)
_ASKED = sa.select(wanted.c.repository_id, wanted.c.what, wanted.c.looked_up).select_from(
    matching(wanted.c.repository_id, wanted.c.what, given("pairs"))
)
_HELD = (
    sa.select(*repository_names.c["name", "learned_at", "repository_id", "since", "repository_created_at"])
    .where(among(repository_names.c.name, given("names")))
    .order_by(repository_names.c.since, repository_names.c.id)
)
_PICKED = (
    sa.select(
        *picks.c["view_id", "hidden_at", "repository_id"],
        *repositories.c["full_name", "default_branch", "watched_until", "read_from", "unreadable"],
    )
    .join_from(picks, repositories, repositories.c.id == picks.c.view_id)
    .where(picks.c.workspace_id == sa.bindparam("workspace"), among(picks.c.repository_id, given("ids")))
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
        for view_id, what, looked_up in tx.rows(_ASKED, pairs=asked):
            if looked_up:
                views[view_id].looked_up.add(what)
    return github


def _repositories(tx: Tx, workspace_id: int, names: set[str], hosts: set[int]) -> tuple[GitHubFacts, Views]:
    held = [(name, learned_at, Holder(*rest)) for name, learned_at, *rest in tx.rows(_HELD, names=names)]
    github, views, hidden_at = GitHubFacts(), {}, {}
    if ids := hosts | {holder.repository_id for _, _, holder in held}:
        for view_id, hidden, repository_id, *rest in tx.rows(_PICKED, workspace=workspace_id, ids=ids):
            hidden_at[repository_id] = hidden
            views[view_id] = github.ledgers[repository_id] = Ledger(repository_id, *rest)
    for name, learned_at, holder in held:
        if (hidden := hidden_at.get(holder.repository_id)) is None or learned_at <= hidden:
            github.holders.setdefault(name, []).append(holder)
    return github, views


def _add_pulls(
    tx: Tx, views: Views, numbers: set[tuple[int, int]], branches: set[tuple[int, str]]
) -> set[tuple[int, str]]:
    """Add the pull requests named, and all that could carry them. Returns the branches that were read."""
    read: set[tuple[int, str]] = set()
    found = _pulls_matching(tx, views, _NUMBERED, numbers)
    while True:
        branches |= {
            (view_id, pull.base_ref.lower())
            for view_id, _, pull in found
            if pull.merged_at and pull.base_ref != views[view_id].default_branch
        }
        if not (unread := branches - read):
            return read
        found = _pulls_matching(tx, views, _FROM_BRANCHES, unread)
        for view_id, branch, pull in sorted(found, key=lambda row: row[2].number):
            views[view_id].from_branch.setdefault(branch, []).append(pull)
        read |= unread


def _pulls_matching(
    tx: Tx, views: Views, select: sa.Executable, pairs: Collection[tuple[int, int | str]]
) -> list[tuple[int, str, PullFacts]]:
    rows = tx.rows(select, pairs=pairs) if pairs else ()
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
    if not merged or not (rows := _reverts_matching(tx, _OF_PULLS, merged)):
        return
    reland_rows = _reverts_matching(tx, _OF_COMMITS, {(row.repository_id, row.commit) for row in rows})
    rulings = rulings_on(tx, workspace_id, {row.id for row in (*rows, *reland_rows)})
    relands: dict[tuple[int, str], dict[str, RevertFacts]] = defaultdict(dict)
    for row in reland_rows:
        relands[row.repository_id, row.target_commit][row.commit] = revert_facts(row, rulings[row.id])
    for row in rows:
        if row.found or rulings[row.id]:
            revert = revert_facts(row, rulings[row.id], list(relands[row.repository_id, row.commit].values()))
            views[row.repository_id].reverts.setdefault(row.target_number, []).append(revert)


def _reverts_matching(
    tx: Tx, select: sa.Executable, pairs: Collection[tuple[int, int | str]]
) -> Sequence[Any]:
    return sorted(tx.rows(select, pairs=pairs), key=lambda row: (row.occurred_at, row.id))


def revert_facts(row: Any, rulings: list[Ruling], relands: Sequence[RevertFacts] = ()) -> RevertFacts:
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
