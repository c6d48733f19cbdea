"""Follows an installation's life by reading what it offers. Webhooks only make that prompt."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from http import HTTPStatus

import sqlalchemy as sa

from app.core.github import Repository
from app.core.jobs import Kind
from app.db.tables.github import KnownRepository
from app.db.tables.work import work
from app.facts.github import former_names, installations, taken_names
from app.facts.github.repositories import lock_repositories, see_repository
from app.github.errors import NoAccess, RateLimited
from workers.job import Job

_MOST_NAMES_A_TURN = 20
_NOT_OFFERED = (
    "The GitHub App can no longer see this repository: it was taken out of the installation, moved or "
    "deleted. Give the App access to it again in GitHub's settings, under GitHub Apps."
)


def refresh_installation(job: Job) -> datetime | None:
    installation_id = int(job.subject)
    with job.read() as tx:
        began_at, until = tx.now, installations.paused_until(tx, installation_id)
    if until:
        return until
    try:
        with pausing(job, installation_id):
            is_followed = read_offer(job, installation_id)
            _ask_about_old_names(job, installation_id)
            _ask_about_names(job, installation_id)
    except RateLimited as limit:
        return limit.until
    return began_at + sync_interval(job) if is_followed else None


def find_installations(job: Job) -> None:
    """A lost repository may be in an installation of which no webhook told: a new one, or a new owner's."""
    try:
        ids = {str(installation_id) for installation_id in job.services.github.installation_ids()}
    except NoAccess:
        return
    with job.write() as tx:
        for subject in ids - set(
            tx.column(sa.select(work.c.subject).where(work.c.kind == Kind.INSTALLATION))
        ):
            tx.enqueue(Kind.INSTALLATION, subject)


def read_offer(job: Job, installation_id: int) -> bool:
    """Store what the installation offers, and what it has lost. Returns whether any of it is followed."""
    with job.read() as tx:
        asked_at, followed = tx.now, installations.followed_in(tx, installation_id)
    try:
        listed, problem = job.services.github.installation(installation_id).repositories(), _NOT_OFFERED
    except NoAccess as error:
        listed, problem = [], str(error)
    with job.read() as tx:
        news = installations.news_in(tx, installation_id, listed)
    for repository in news:
        with job.write() as tx:
            installations.see_listed(tx, installation_id, repository, asked_at)
    if missing := followed - {repository.id for repository in listed}:
        with job.write() as tx:
            installations.lose_repositories(tx, installation_id, missing, problem)
            tx.enqueue(Kind.FIND_INSTALLATIONS)
    return bool(followed)


def _ask_about_old_names(job: Job, installation_id: int) -> None:
    """An old name may be taken by a repository that no installation lists, be it public or private."""
    with job.read() as tx:
        asked_at, followed = tx.now, installations.followed_in(tx, installation_id, readable=True)
        in_doubt = taken_names.names_in_doubt(tx, followed)
    for old in in_doubt:
        installation = job.services.github.installation(installation_id)
        try:
            holder, _ = installation.repository(old.name)
        except NoAccess as error:
            # It is no news of the name if the repository itself is out of reach.
            if error.answer != HTTPStatus.NOT_FOUND or not _holder_of(job, installation_id, old.present_name):
                continue
            holder = None
        with job.write() as tx:
            lock_repositories(tx, {old.repository_id, holder.id if holder else old.repository_id})
            leads_back = holder is not None and holder.id == old.repository_id
            taken_names.store_answer(tx, old, asked_at, leads_back=leads_back)
            if holder and tx.get(KnownRepository, holder.id) is None:
                see_repository(tx, holder, installation_id, asked_at)


def _ask_about_names(job: Job, installation_id: int) -> None:
    """Asks once where each unknown name in a run leads, since it may be a followed repository's old one."""
    with job.read() as tx:
        asked_at, followed = tx.now, installations.followed_in(tx, installation_id, readable=True)
        names = former_names.unexplained_names(tx, installation_id, followed)
    for name in names[:_MOST_NAMES_A_TURN]:
        holder = _holder_of(job, installation_id, name)
        with job.write() as tx:
            if holder is None or holder.id not in followed:
                former_names.store_strange_name(tx, installation_id, name)
            elif holder.full_name.lower() != name:
                former_names.store_former_name(tx, holder, name, asked_at)


def _holder_of(job: Job, installation_id: int, name: str) -> Repository | None:
    try:
        return job.services.github.installation(installation_id).repository(name)[0]
    except NoAccess:
        return None


@contextmanager
def pausing(job: Job, installation_id: int) -> Iterator[None]:
    """A rate limit holds for all of an installation's repositories, and pressing on risks a ban."""
    try:
        yield
    except RateLimited as limit:
        with job.write() as tx:
            installations.pause(tx, installation_id, limit.until)
        raise


def sync_interval(job: Job) -> timedelta:
    return timedelta(seconds=job.services.db.settings.sync_seconds)
