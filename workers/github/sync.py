"""Keeps one repository right by reading GitHub. Between two syncs, a webhook gets a peek at git alone."""

from datetime import datetime
from functools import partial

import sqlalchemy as sa

from app.core.errors import Refusal
from app.core.github import Repository
from app.core.jobs import Kind
from app.core.reverts.references import read_pull
from app.core.reverts.verdicts import is_firm
from app.db.tables.github import KnownRepository
from app.db.tables.sync import SyncState
from app.db.tables.work import work
from app.db.transactions import Lock
from app.db.work import LeaseLost
from app.facts.github import installations
from app.facts.github.landing_times import Origin, git_cache
from app.facts.github.repositories import (
    NotFollowed,
    finish_sync,
    lock_followed,
    lock_repositories,
    see_repository,
    set_problem,
)
from app.facts.github.syncs import followed
from app.github.client import Installation
from app.github.errors import NoAccess, RateLimited
from app.logs import redacted
from workers.github.findings import has_news, store_proof
from workers.github.installation import pausing, read_offer, sync_interval
from workers.github.prove import Plan, newly_merged
from workers.github.read_pulls import PullReader
from workers.job import Job, Stopping

_PERMISSIONS = "Give the App read access to contents, metadata and pull requests, and accept that on GitHub."
_INSTALLATION_JOB = sa.select(work.c.subject).where(
    work.c.kind == Kind.INSTALLATION, work.c.subject == sa.bindparam("id")
)


def sync_repository(job: Job) -> datetime | None:
    """Ends for good once nobody follows the repository, or its installation loses it."""
    try:
        known, state, now = _load(job)
        due_at = known.watched_until + sync_interval(job) if known.watched_until else now
        if now < due_at and not state.asked and not known.problem and not _peek(job, known, state):
            return due_at
        return _sync_or_say_why(job, known, state, now)
    except NotFollowed:
        return None


def _load(job: Job) -> tuple[KnownRepository, SyncState, datetime]:
    repository_id = int(job.subject)
    with job.read() as tx:
        if not followed(tx, [repository_id]):
            raise NotFollowed
        known, state, now = (
            tx.get_one(KnownRepository, repository_id),
            tx.get_one(SyncState, repository_id),
            tx.now,
        )
    if state.lost:
        # The installation's job asks for a sync once the repository is back.
        with job.write() as tx:
            tx.enqueue(Kind.INSTALLATION, known.installation_id, at=now + sync_interval(job))
        raise NotFollowed
    return known, state, now


def _peek(job: Job, known: KnownRepository, state: SyncState) -> bool:
    """Whether git shows something that calls for a sync. It stores nothing, so labels never depend on it."""
    if not state.git_url or not known.default_branch or _merged_a_revert(job, known):
        return True
    db = job.services.db
    try:
        installation = job.services.github.installation(known.installation_id)
        with git_cache(db, installation, known.id, state.git_url) as cache:
            plan = Plan(db, known.id, known.default_branch, peek=True)
            for proved in plan.proofs(cache, plan.fetch(cache, partial(installation.heads, state.git_url))):
                with job.read() as tx:
                    if has_news(tx, known.id, proved.proof):
                        return True
    except Refusal:
        return True
    return False


def _merged_a_revert(job: Job, known: KnownRepository) -> bool:
    """Where a tool has named a target, a peek would only do the sync's proof twice."""
    with job.read() as tx:
        merged = newly_merged(tx, known.id)
    is_ours = known.full_name.lower().__eq__
    return any(
        is_firm(said) for pull in merged for said in read_pull(pull.title, pull.body, pull.head_ref, is_ours)
    )


def _sync_or_say_why(job: Job, known: KnownRepository, state: SyncState, began_at: datetime) -> datetime:
    next_at = began_at + sync_interval(job)
    with job.read() as tx:
        until = installations.paused_until(tx, known.installation_id)
        has_its_job = tx.row(_INSTALLATION_JOB, id=str(known.installation_id))
    if state.asked or known.problem or not has_its_job:
        with job.write() as tx:
            lock_followed(tx, known.id)
            tx.get_one(SyncState, known.id).asked = False
            tx.enqueue(Kind.INSTALLATION, known.installation_id, at=next_at)
    try:
        if until:
            raise RateLimited(until)
        with pausing(job, known.installation_id):
            _sync_by_any_name(job, known, began_at)
    except RateLimited as limit:
        _show(job, str(limit))
        return limit.until
    except NoAccess as error:
        _show(job, f"{error}. {_PERMISSIONS}", unreadable=True)
    except (NotFollowed, LeaseLost, Stopping):
        raise
    except Refusal as error:
        _show(job, str(error))
        # git cannot tell an expired token from other failures.
        job.services.github.installation(known.installation_id).forget_token()
        raise
    except Exception as error:
        _show(
            job, f"The sync failed ({type(error).__name__}). Upheld tries again; the worker's log says more."
        )
        raise
    return next_at


def _sync_by_any_name(job: Job, known: KnownRepository, began_at: datetime) -> None:
    """When the repository is not where it was, its installation says where it went, or that it is lost."""
    try:
        _sync(job, known, began_at)
    except NoAccess:
        read_offer(job, known.installation_id)
        _sync(job, _load(job)[0], began_at)


def _sync(job: Job, known: KnownRepository, began_at: datetime) -> None:
    db, installation = job.services.db, job.services.github.installation(known.installation_id)
    repository, url = _confirm(job, installation, known.id, known.full_name)
    default_branch = repository.default_branch or known.default_branch or "main"
    reader = PullReader(job, installation, repository)
    reader.read_changes()
    reader.read_older()
    plan = Plan(db, known.id, default_branch)
    with git_cache(db, installation, known.id, url) as cache:
        heads = plan.fetch(cache, partial(installation.heads, url))
        if plan.has_moved(heads):
            # A landing whose pull request is not known yet would pass for a direct push.
            _confirm(job, installation, known.id, repository.full_name)
            reader.read_changes()
        for proved in plan.proofs(cache, heads):
            store_proof(job, Origin(installation, repository, cache), proved)
    with job.write() as tx:
        tx.lock(Lock.REPOSITORY, [known.id])
        state = tx.get_one(SyncState, known.id)
        if state.lost or not followed(tx, [known.id]):
            raise NotFollowed
        reader.forget_branches_read(tx)
        finish_sync(tx, known.id, began_at, reader.floor, plan.unproved)
        state.git_url = url
        installations.note_calls_left(tx, installation.id, installation.calls_left)


def _confirm(job: Job, installation: Installation, repository_id: int, name: str) -> tuple[Repository, str]:
    """REST and git go by name, and a name can pass to another repository."""
    with job.read() as tx:
        asked_at = tx.now
    repository, url = installation.repository(name)
    with job.write() as tx:
        see_repository(tx, repository, installation.id, asked_at)
        is_followed = followed(tx, [repository_id])
    if not is_followed:
        raise NotFollowed
    if repository.id != repository_id:
        raise NoAccess(f"Another repository has taken the name {name}")
    return repository, url


def _show(job: Job, problem: str, *, unreadable: bool = False) -> None:
    repository_id = int(job.subject)
    with job.write() as tx:
        lock_repositories(tx, [repository_id])
        if not tx.get_one(SyncState, repository_id).lost:
            unreadable = unreadable or tx.get_one(KnownRepository, repository_id).unreadable
            set_problem(tx, repository_id, redacted(problem)[:1000], unreadable=unreadable)
