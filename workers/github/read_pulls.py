"""Reads a repository's pull requests: the last 90 days, then what changes, and older ones that runs name."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from app.core.github import FIRST_READ, Pull, Repository
from app.core.keys import GITHUB_BRANCH
from app.db.sql import among
from app.db.tables.github import pulls, wanted
from app.db.tables.labels import labels
from app.db.tables.runs import run_keys
from app.db.tables.sync import PullCursor
from app.db.transactions import Tx
from app.facts.github.pulls import store_pulls
from app.facts.github.repositories import lock_followed, settle_everywhere
from app.facts.github.syncs import UNPROVED
from app.github.client import Installation, PullsPage
from app.labels.affected import names_of
from workers.job import Job

# GitHub's list can lag behind the times in it.
_OVERLAP = timedelta(minutes=5)
# A bot lands a pull request before it closes it.
_MARGIN = timedelta(days=1)
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_MOST_PASSES = 3
_MOST_LOOK_UPS = 100
_REPOSITORY = sa.bindparam("repository", type_=pulls.c.repository_id.type)
_WAITING = sa.select(
    sa.exists().where(wanted.c.repository_id == _REPOSITORY, ~wanted.c.looked_up),
    sa.exists().where(
        pulls.c.repository_id == _REPOSITORY, UNPROVED, pulls.c.closed_at < sa.bindparam("floor")
    ),
)


class PullReader:
    def __init__(self, job: Job, installation: Installation, repository: Repository) -> None:
        self._job = job
        self._installation = installation
        self._repository = repository
        with job.read() as tx:
            stored = tx.get(PullCursor, repository.id)
            self._cursor = stored or PullCursor(repository_id=repository.id, floor=tx.now - FIRST_READ)

    @property
    def floor(self) -> datetime:
        """Every pull request that was closed since then has been read."""
        return self._cursor.floor

    def read_changes(self) -> None:
        """One that changes during a pass jumps to the pages already read, so a long pass takes another."""
        for _ in range(_MOST_PASSES):
            if self._pass() == 1:
                return

    def read_older(self) -> None:
        """Reads those that runs name, and all that were closed after them, since any may be their revert."""
        with self._job.read() as tx:
            if not self._is_waited_for(tx):
                return
        self._lower_floor()
        # The lowest is likely the oldest, and the pass down to it brings the others a page at a time.
        for _ in range(_MOST_LOOK_UPS):
            if (number := self._lowest_wanted()) is None:
                return
            pull = self._installation.pull(self._repository, number)
            with self._job.write() as tx:
                self._store(tx, [pull] if pull else [])
                tx.run(
                    wanted.update()
                    .where(self._wants("#"), wanted.c.what == f"#{number}")
                    .values(looked_up=True)
                )
                settle_everywhere(tx, [(self._repository.id, number)])
            self._lower_floor()

    def forget_branches_read(self, tx: Tx) -> None:
        """Once the floor is the repository's `read_from`, runs that began after it need nothing more."""
        if self._is_waited_for(tx):
            lock_followed(tx, self._repository.id)
            if self._oldest_branch_run(tx) >= self.floor:
                tx.run(wanted.delete().where(self._wants(":")))

    def _is_waited_for(self, tx: Tx) -> bool:
        """Whether a run names what has not been read, or a pull request older than the floor is unproved."""
        return any(tx.row(_WAITING, repository=self._repository.id, floor=self.floor))

    def _pass(self) -> int:
        """Goes on from the cursor down to the watermark. Returns the last page read."""
        cursor = self._cursor
        while True:
            number = cursor.page
            page = self._installation.pulls(self._repository, number, cursor.etag if number == 1 else None)
            if page is None:
                return number
            with self._job.write() as tx:
                self._store(tx, self._worth_keeping(tx, page.pulls))
                self._advance(page, tx.now)
                tx.merge(cursor)
            if cursor.page == 1:
                return number

    def _advance(self, page: PullsPage, now: datetime) -> None:
        cursor, times = self._cursor, [pull.updated_at for pull in page.pulls]
        if cursor.page == 1:
            cursor.next_etag, cursor.next_watermark = page.etag, min(max(times, default=cursor.floor), now)
        until = cursor.watermark - _OVERLAP if cursor.watermark else cursor.floor
        if page.has_next and times and times[-1] >= until:
            cursor.page += 1
        else:
            cursor.page, cursor.etag, cursor.watermark = 1, cursor.next_etag, cursor.next_watermark

    def _worth_keeping(self, tx: Tx, listed: list[Pull]) -> list[Pull]:
        """A comment lifts an ancient pull request to the top. Keeping it would bring all that followed."""
        old = {pull.number for pull in listed if pull.closed_at and pull.closed_at < self.floor}
        unknown = old - self._known(tx, old)
        return [pull for pull in listed if pull.number not in unknown]

    def _known(self, tx: Tx, numbers: set[int]) -> set[int]:
        here = pulls.c.repository_id == self._repository.id
        return set(tx.column(sa.select(pulls.c.number).where(here, among(pulls.c.number, numbers))))

    def _store(self, tx: Tx, read: list[Pull]) -> None:
        lock_followed(tx, self._repository.id)
        store_pulls(tx, [(self._repository.id, pull) for pull in read], current=True)

    def _lower_floor(self) -> None:
        closed = sa.select(sa.func.min(pulls.c.closed_at)).where(
            pulls.c.repository_id == self._repository.id, UNPROVED
        )
        with self._job.read() as tx:
            needed = min(tx.row(closed)[0] or self.floor, self._oldest_branch_run(tx))
        if needed < self.floor:
            cursor = self._cursor
            cursor.floor, cursor.watermark, cursor.etag, cursor.page = needed - _MARGIN, None, None, 1
            self.read_changes()

    def _oldest_branch_run(self, tx: Tx) -> datetime:
        """When the oldest run began that waits for a branch's pull requests; with none, the floor.

        GitHub's filter by branch minds letter case and keys do not, so the list is read back to there.
        """
        if not (branches := tx.column(sa.select(wanted.c.what).where(self._wants(":")))):
            return self.floor
        names = names_of(tx, [self._repository.id])[self._repository.id]
        began = (
            sa.select(sa.func.min(labels.c.began_at))
            .join_from(run_keys, labels, labels.c.run_number == run_keys.c.run_number)
            .where(among(run_keys.c.key_value, [name + branch for name in names for branch in branches]))
            .where(run_keys.c.key_type == GITHUB_BRANCH)
        )
        oldest: datetime = tx.row(began)[0] or self.floor
        return max(oldest, _LONG_AGO)

    def _lowest_wanted(self) -> int | None:
        """Also forgets those that have come meanwhile."""
        with self._job.read() as tx:
            waiting = tx.column(sa.select(wanted.c.what).where(self._wants("#")))
            if not (numbers := {int(what[1:]) for what in waiting}):
                return None
            known = self._known(tx, numbers)
        if known:
            with self._job.write() as tx:
                lock_followed(tx, self._repository.id)
                come = among(wanted.c.what, [f"#{number}" for number in known])
                tx.run(wanted.delete().where(self._wants("#"), come))
        return min(numbers - known, default=None)

    def _wants(self, sign: str) -> sa.ColumnElement[bool]:
        here = wanted.c.repository_id == self._repository.id
        return here & ~wanted.c.looked_up & wanted.c.what.startswith(sign)
