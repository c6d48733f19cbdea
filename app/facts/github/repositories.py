"""Repositories: their names over time, their problems, and how far they have been watched."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

import sqlalchemy as sa
from sqlmodel import col, select

from app.core.github import Repository, owners_differ
from app.core.jobs import Kind
from app.core.resolving import LAST_SECOND
from app.db.sql import among, given
from app.db.tables.github import KnownRepository, Pick, RepositoryName, picks, pulls, repository_names
from app.db.transactions import Lock, Tx
from app.facts.github.picks import PickState, stop_following
from app.facts.settling import settle_pulls
from app.labels.affected import windows_in
from app.labels.relabel import Place

UNSEEN = 0
"""Stands for the id of a repository that the App cannot see, and that has taken a name."""

_FOLLOWING = sa.select(picks.c.workspace_id, picks.c.view_id).where(among(picks.c.view_id, given("ids")))


def lock_repositories(
    tx: Tx, repository_ids: Collection[int], *, for_workspace: int | None = None
) -> dict[int, set[int]]:
    """Take this before writing repositories' facts, once for all that a transaction will touch.

    Returns the workspaces that follow any of them, each with those that it follows. They are locked too,
    and in the same turn `for_workspace`, which may not follow any yet: a later lock could be out of order.
    """
    tx.lock(Lock.REPOSITORY, repository_ids)
    followers: dict[int, set[int]] = defaultdict(set)
    for workspace_id, repository_id in tx.rows(_FOLLOWING, ids=repository_ids):
        followers[workspace_id].add(repository_id)
    tx.lock(Lock.WORKSPACE, followers if for_workspace is None else [*followers, for_workspace])
    return followers


class NotFollowed(Exception):
    """No workspace follows the repository any more, so nothing more of it is kept."""


def lock_followed(tx: Tx, repository_id: int) -> None:
    if not lock_repositories(tx, [repository_id]):
        raise NotFollowed


def settle_everywhere(tx: Tx, places: Collection[Place]) -> None:
    """Relabel the runs on these pull requests, in each workspace that follows them."""
    if places:
        for workspace_id, followed in lock_repositories(tx, {id_ for id_, _ in places}).items():
            settle_pulls(tx, workspace_id, [place for place in places if place[0] in followed])


def see_repository(tx: Tx, seen: Repository, installation_id: int, at: datetime) -> KnownRepository:
    """Store what GitHub said of a repository at that time, picked or not. An older word changes nothing."""
    tx.lock(Lock.REPOSITORY, [seen.id])
    known = tx.get(KnownRepository, seen.id) or KnownRepository(
        id=seen.id, installation_id=installation_id, full_name=seen.full_name
    )
    mine = select(RepositoryName).where(
        RepositoryName.repository_id == seen.id, RepositoryName.name == known.full_name.lower()
    )
    current = tx.exec(mine.order_by(col(RepositoryName.id).desc())).first()
    if current and at < current.seen_at:
        return known
    told = {
        "installation_id": installation_id,
        "full_name": seen.full_name,
        "owner_id": seen.owner_id or known.owner_id,
        "default_branch": seen.default_branch or known.default_branch,
        "created_at": seen.created_at or known.created_at,
    }
    if current is None or any(getattr(known, field) != value for field, value in told.items()):
        # Each sync says the same again. No label follows from that, so it keeps no workspace waiting.
        lock_repositories(tx, [seen.id])
    if _has_moved(known, seen):
        for pick in tx.exec(select(Pick).where(Pick.view_id == seen.id)).all():
            stop_following(tx, pick, PickState.SUSPENDED)
    before = (known.full_name, known.default_branch)
    tx.add(known.sqlmodel_update(told))
    if current and current.name == seen.full_name.lower():
        current.seen_at = at
    else:
        _take_name(tx, known, current, at)
    if before != (known.full_name, known.default_branch):
        relabel_later(tx, [seen.id])
    return known


def _has_moved(known: KnownRepository, seen: Repository) -> bool:
    """To another owner. Ids tell that from an account's new name; where one is missing, names must do."""
    if known.owner_id and seen.owner_id:
        return known.owner_id != seen.owner_id
    return owners_differ(known.full_name, seen.full_name)


def _take_name(tx: Tx, known: KnownRepository, given_up: RepositoryName | None, at: datetime) -> None:
    name = known.full_name.lower()
    this = repository_names.c.name == name
    if known.created_at:
        # One that was created while the name went astray is the unseen holder, and says when that was.
        astray = (
            repository_names.c.repository_id == UNSEEN,
            repository_names.c.since < known.created_at + LAST_SECOND,
            repository_names.c.learned_at >= known.created_at,
        )
        tx.run(repository_names.delete().where(this, *astray))
    holders = tx.rows(sa.select(repository_names).where(this))
    last_seen = [each.seen_at for each in (*holders, given_up) if each]
    since = max(filter(None, [known.created_at, *last_seen]), default=at)
    if others := {each.repository_id for each in holders} - {known.id}:
        since = max(since, _taken_by(tx, known, others, max(last_seen), at))
    tx.add(
        RepositoryName(
            name=name,
            repository_id=known.id,
            since=since,
            seen_at=at,
            learned_at=tx.now,
            repository_created_at=known.created_at,
        )
    )
    relabel_later(tx, {holder.repository_id for holder in holders})


def _taken_by(
    tx: Tx, newcomer: KnownRepository, others: set[int], last_seen: datetime, at: datetime
) -> datetime:
    """A newcomer must never get an older run, so in doubt it took the name as late as it can have."""
    made_at = newcomer.created_at
    if made_at is None or made_at + LAST_SECOND <= last_seen:
        return at
    moved_on = sa.select(sa.func.max(repository_names.c.learned_at)).where(
        among(repository_names.c.repository_id, others), repository_names.c.name != newcomer.full_name.lower()
    )
    # GitHub's times are whole seconds. Within that one, a run is the others' until they were seen to move on.
    return min(made_at + LAST_SECOND, tx.row(moved_on)[0] or at, at)


def set_problem(tx: Tx, repository_id: int, problem: str | None, *, unreadable: bool = False) -> None:
    """Show a problem with its mend, or clear it. `unreadable` is lost access, which labels then say."""
    lock_repositories(tx, [repository_id])
    known = tx.get_one(KnownRepository, repository_id)
    if known.unreadable != unreadable:
        relabel_later(tx, [repository_id])
    known.problem, known.unreadable = problem, unreadable


def finish_sync(
    tx: Tx, repository_id: int, began_at: datetime, read_from: datetime, proved: Mapping[int, int]
) -> None:
    """Record a sync that has finished all its proofs, and mature the labels whose windows it outlasted.

    `proved` has the pull requests that it examined, each with its `unproved` as the sync read it.
    """
    tx.lock(Lock.REPOSITORY, [repository_id])
    known = tx.get_one(KnownRepository, repository_id)
    # The workspaces' locks come as late as they can, since all their syncs and labels take turns at them.
    followers = lock_repositories(tx, [repository_id])
    if known.problem or known.unreadable:
        set_problem(tx, repository_id, None)
    watched_until = known.watched_until
    known.synced_at, known.watched_until = tx.now, max(began_at, watched_until or began_at)
    if known.read_from is None or read_from < known.read_from:
        known.read_from = read_from
        relabel_later(tx, [repository_id])
    here = pulls.c.repository_id == repository_id
    for seen in set(proved.values()):
        numbers = [number for number, unproved in proved.items() if unproved == seen]
        tx.run(
            pulls.update()
            .where(here, among(pulls.c.number, numbers), pulls.c.unproved == seen)
            .values(unproved=0)
        )
    for workspace_id in followers:
        due: set[int] = set()
        for window in windows_in(tx, workspace_id):
            over = sa.select(pulls.c.number).where(here, pulls.c.landed_at <= began_at - window - LAST_SECOND)
            if watched_until:
                due.update(tx.column(over.where(pulls.c.landed_at > watched_until - window - LAST_SECOND)))
            if proved:
                due.update(tx.column(over.where(among(pulls.c.number, proved))))
        settle_pulls(tx, workspace_id, [(repository_id, number) for number in due])


def relabel_later(tx: Tx, repository_ids: Iterable[int]) -> None:
    """Have a worker go over every run that names these repositories."""
    for pick in tx.rows(sa.select(picks).where(among(picks.c.view_id, repository_ids))):
        tx.enqueue(Kind.RELABEL_REPOSITORY, pick.id, workspace_id=pick.workspace_id)
