"""Pull requests, from webhooks and from syncs, in any order and any number of times."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from app.core.counting.buckets import buckets_over, hour_of
from app.core.github import Pull
from app.core.known_agents import opened_by
from app.core.reverts.references import telling_lines
from app.db.sql import adding, given, matching
from app.db.tables.github import pull_totals, pulls
from app.db.transactions import Tx
from app.facts.github.repositories import lock_repositories, settle_everywhere
from app.labels.relabel import Place

PULL_FIELDS = tuple(field.name for field in fields(Pull))
_ENDING = ("closed_at", "merged_at", "merge_commit_sha")
_LABELED_BY = (*_ENDING, "author", "head_ref", "branch", "base_ref", "stack_base_ref", "created_at")
_STATES = ("open", "merged", "closed")
_STORED = sa.select(pulls).select_from(matching(pulls.c.repository_id, pulls.c.number, given("places")))


def store_pulls(tx: Tx, told: Iterable[tuple[int, Pull]], *, current: bool = False) -> set[Place]:
    """Store pull requests, each with its repository's id, and relabel their runs.

    `current` says that they were just read from GitHub, which settles a tie within one second.
    Returns those that were newly closed or merged.
    """
    told = list(told)
    if not told:
        return set()
    lock_repositories(tx, {repository_id for repository_id, _ in told})
    places = {(repository_id, pull.number) for repository_id, pull in told}
    rows = tx.rows(_STORED, places=places)
    stored: dict[Place, dict[str, Any]] = {(row[0], row[1]): row._asdict() for row in rows}
    latest = dict(stored)
    for repository_id, pull in told:
        place = (repository_id, pull.number)
        if place not in latest or _supersedes(pull, latest[place], current):
            latest[place] = _row(repository_id, pull, latest.get(place))
    changed = {place: row for place, row in latest.items() if row != stored.get(place)}
    tx.upsert(pulls, list(changed.values()))
    _count(tx, [stored[place] for place in changed if place in stored], changed.values())
    settle_everywhere(
        tx, [place for place, row in changed.items() if _differ(row, stored.get(place), _LABELED_BY)]
    )
    return {
        place
        for place, row in changed.items()
        if row["closed_at"] and _differ(row, stored.get(place), _ENDING)
    }


def store_bot_landing(tx: Tx, repository_id: int, number: int, commit: str, landed_at: datetime) -> None:
    """A closed pull request's work is on its base branch, so it counts as merged."""
    lock_repositories(tx, [repository_id])
    this = (pulls.c.repository_id == repository_id, pulls.c.number == number, pulls.c.merged_at.is_(None))
    before = [row._asdict() for row in tx.rows(sa.select(pulls).where(*this))]
    tx.run(pulls.update().where(*this).values(bot_commit=commit, landed_at=landed_at))
    _count(tx, before, [row | {"landed_at": landed_at} for row in before])
    settle_everywhere(tx, [(repository_id, number)])


def _count(tx: Tx, old: Iterable[Mapping[str, Any]], new: Iterable[Mapping[str, Any]]) -> None:
    moved: dict[tuple[int, int], dict[str, int]] = defaultdict(lambda: dict.fromkeys(_STATES, 0))
    for sign, rows in ((-1, old), (1, new)):
        for row in rows:
            state = "merged" if row["landed_at"] else "closed" if row["closed_at"] else "open"
            for bucket in buckets_over(hour_of(row["created_at"])):
                moved[row["repository_id"], bucket][state] += sign
    totals = [
        {"repository_id": id_, "bucket": at, **by} for (id_, at), by in moved.items() if any(by.values())
    ]
    tx.insert(pull_totals, totals, adding(pull_totals, _STATES))


def _supersedes(pull: Pull, row: dict[str, Any], current: bool) -> bool:
    """A merge is final. Otherwise the later word holds, and within one second the one that closes."""
    if bool(pull.merged_at) != bool(row["merged_at"]):
        return bool(pull.merged_at)
    if pull.updated_at != row["updated_at"]:
        return bool(pull.updated_at > row["updated_at"])
    return current or (pull.closed_at is not None and row["closed_at"] is None)


def _row(repository_id: int, pull: Pull, before: dict[str, Any] | None) -> dict[str, Any]:
    row = {name: getattr(pull, name) for name in PULL_FIELDS}
    by_bot = before if before and not pull.merged_at else {}
    ended_anew = pull.closed_at is not None and _differ(row, before, _ENDING)
    return row | {
        "repository_id": repository_id,
        "body": telling_lines(pull.body),
        "branch": None if pull.from_fork else pull.head_ref.lower(),
        "known_agent": opened_by(pull.author, pull.head_ref),
        "landed_at": pull.merged_at or by_bot.get("landed_at"),
        "bot_commit": by_bot.get("bot_commit"),
        "unproved": (before["unproved"] if before else 0) + ended_anew,
    }


def _differ(row: dict[str, Any], before: dict[str, Any] | None, names: Iterable[str]) -> bool:
    return before is None or any(row[name] != before[name] for name in names)
