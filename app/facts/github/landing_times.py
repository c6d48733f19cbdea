"""When landings happened, by GitHub's word. A commit's own date is whatever its author's clock said."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice

import sqlalchemy as sa

from app.core.errors import Unavailable
from app.core.github import Repository
from app.db.sql import among
from app.db.tables.github import KnownRepository, pulls
from app.db.transactions import Database, Tx
from app.facts.github.known_pulls import StoredPulls
from app.github.client import Installation
from app.github.rest import PAGE_SIZE
from app.proof.branch import first_pushes, locate
from app.proof.cache import GitCache
from app.proof.values import Landed, Push
from app.workspaces.github_app import github_client

_LONGEST_LAG = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Origin:
    """One repository on GitHub, through REST and through git."""

    installation: Installation
    repository: Repository
    cache: GitCache


@dataclass(frozen=True, slots=True)
class PushTimes:
    times: dict[str, datetime]
    newest: str | None
    """Where the latest listed push left the branch."""

    def lags_behind(self, head: str | None) -> bool:
        return self.newest not in (None, head)


def git_cache(db: Database, installation: Installation, repository_id: int, url: str) -> GitCache:
    return GitCache(db.settings.data_dir / "git", repository_id, url, installation.token)


def landed_times(tx: Tx, view_id: int, numbers: Iterable[int]) -> dict[int, datetime]:
    """When each of these pull requests was merged, or landed by a bot."""
    landed = sa.select(pulls.c.number, pulls.c.landed_at).where(
        pulls.c.repository_id == view_id, among(pulls.c.number, numbers), pulls.c.landed_at.is_not(None)
    )
    return dict(tx.rows(landed))


def push_times(
    origin: Origin, branch: str, commits: Collection[str], not_before: datetime, *, removed: bool = False
) -> PushTimes:
    """When each commit reached the branch, or with `removed`, when a force push took it off.

    The activity list is read back only until all are found, or until `not_before`.
    """
    times: dict[str, datetime] = {}
    newest = None
    activity = origin.installation.activity(origin.repository, branch)
    while (undated := set(commits) - times.keys()) and (page := list(islice(activity, PAGE_SIZE))):
        newest = newest or page[0].after
        # Creating a branch lands nothing: its commits came earlier, perhaps under the branch's old name.
        moves = [
            (Push(each.after, each.before) if removed else Push(each.before, each.after), each.timestamp)
            for each in reversed(page)
            if each.before and each.after and each.before.strip("0") and each.after.strip("0")
        ]
        for commit, index in first_pushes(origin.cache, undated, [push for push, _ in moves]).items():
            times[commit] = moves[index][1].astimezone(UTC)
        if page[-1].timestamp < not_before:
            break
    return PushTimes(times, newest)


def may_catch_up(origin: Origin) -> bool:
    """Whether a push that the activity list lacks may be so recent that it is worth waiting for."""
    pushed_at = origin.installation.last_push(origin.repository)
    return pushed_at is not None and datetime.now(UTC) < pushed_at + _LONGEST_LAG


def find_landing(
    db: Database, known: KnownRepository, branches: Sequence[str], commit: str, merged_at: datetime
) -> tuple[Landed, datetime] | None:
    """The landing that holds a commit, on the first of these branches that has it, and when it was pushed.

    Without GitHub's word that is the commit's date, and no earlier than `merged_at`.
    """
    installation = github_client(db).installation(known.installation_id)
    repository, url = installation.repository(known.full_name)
    if (repository.id, repository.owner_id or known.owner_id) != (known.id, known.owner_id):
        raise Unavailable(f"{known.full_name} has just been renamed or moved. Try again after the next sync.")
    with git_cache(db, installation, known.id, url) as cache:
        heads = cache.fetch(branches)
        for branch in filter(heads.__contains__, branches):
            if landing := locate(cache, commit, [heads[branch]], StoredPulls(db, known.id)):
                not_before = min(merged_at, landing.committed_at)
                origin = Origin(installation, repository, cache)
                listed = push_times(origin, branch, [landing.commit], not_before)
                is_dated = landing.pulls or listed.times
                if not is_dated and listed.lags_behind(heads[branch]) and may_catch_up(origin):
                    raise Unavailable("GitHub's activity list does not show that push yet. Try again later.")
                return landing, listed.times.get(landing.commit, max(landing.committed_at, merged_at))
    return None
