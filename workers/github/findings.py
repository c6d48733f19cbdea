"""Gives what a branch's proof found its business time, and stores it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from sqlmodel import select

from app.core.errors import Unavailable
from app.core.github import RevertKind
from app.core.text import storable
from app.db.tables.github import Revert
from app.db.transactions import Tx
from app.facts.github.landing_times import Origin, landed_times, may_catch_up, push_times
from app.facts.github.pulls import store_bot_landing
from app.facts.github.repositories import lock_followed
from app.facts.github.syncs import shortest_window
from app.facts.reverts.found import revert_id, store_reverts
from app.proof.values import BotLanding, Finding, Landed, Proof
from workers.github.prove import Proved
from workers.job import Job

_TRIES_FOR_ACTIVITY = 2
# A push comes after its commit, unless the committer's clock is ahead.
_CLOCK_SKEW = timedelta(days=1)


def has_news(tx: Tx, repository_id: int, proof: Proof) -> bool:
    landed = landed_times(tx, repository_id, [each.pull for each in proof.bot_landings])
    return any(each.pull not in landed for each in proof.bot_landings) or any(
        finding.target for finding in proof.findings
    )


def store_proof(job: Job, origin: Origin, proved: Proved) -> None:
    repository_id, proof = origin.repository.id, proved.proof
    found = [(finding, finding.target) for finding in proof.findings if finding.target]
    numbers = {number for finding, target in found for number in (*finding.revert.pulls, *target.pulls)}
    with job.read() as tx:
        landed = landed_times(tx, repository_id, numbers | {each.pull for each in proof.bot_landings})
        mine = select(Revert).where(Revert.repository_id == repository_id, Revert.found)
        known = {revert.id: revert for revert in tx.exec(mine)}
    if not proved.cursor.as_default:
        # What another branch merges in from the default one is no news. Its relands are.
        reverts = {revert.commit for revert in known.values()} | {each.revert.commit for each, _ in found}
        found = [(finding, target) for finding, target in found if target.pulls or target.commit in reverts]
    by_bots = [each for each in proof.bot_landings if each.pull not in landed]
    dates = _Dates(job, origin, proved, landed, known.values())
    dates.ask_github(found, by_bots)
    rows = [row for finding, target in found for row in _rows(proved, finding, target, dates, known)]
    stale = [revert.id for revert in known.values() if _was_examined(revert, proved)]
    if dates.awaited and proved.earlier_head:
        # The next sync examines these landings again, and so gets their true times.
        proved.cursor.proved_head = proved.earlier_head
    with job.write() as tx:
        lock_followed(tx, repository_id)
        for landing in by_bots:
            store_bot_landing(tx, repository_id, landing.pull, landing.commit, dates.landed[landing.pull])
        store_reverts(tx, repository_id, rows, stale)
        tx.merge(proved.cursor)


class _Dates:
    """A pull request's own time, else the push's time in the activity list."""

    def __init__(
        self,
        job: Job,
        origin: Origin,
        proved: Proved,
        landed: Mapping[int, datetime],
        known: Iterable[Revert],
    ) -> None:
        self._job = job
        self._origin = origin
        self._cursor = proved.cursor
        self._stored = {commit for revert in known for commit in (revert.commit, revert.target_commit)}
        self.landed = dict(landed)
        self.awaited = False
        """The activity list lags, and lacks a push that is to be dated."""
        self._decisive: set[str] = set()
        """The commits on whose time a label may hang."""
        self._pushed: dict[str, datetime] = {}
        self._removed: dict[str, datetime] = {}

    def ask_github(self, found: Collection[tuple[Finding, Landed]], by_bots: Collection[BotLanding]) -> None:
        pushed = {each.commit: each.committed_at - _CLOCK_SKEW for each in by_bots}
        removed: dict[str, datetime] = {}
        self._decisive.update(pushed)
        for finding, target in found:
            earliest = min(
                self.first_merge(target) or target.committed_at - _CLOCK_SKEW, finding.revert.committed_at
            )
            if finding.kind is RevertKind.FORCE_PUSH:
                removed[target.commit] = earliest
            elif not finding.revert.pulls:
                pushed[finding.revert.commit] = earliest
                if target.pulls and not self._is_in_every_window(target):
                    self._decisive.add(finding.revert.commit)
        self._pushed, self._removed = self._times(pushed, removed=False), self._times(removed, removed=True)
        self.landed |= {each.pull: self._pushed.get(each.commit, each.committed_at) for each in by_bots}

    def first_merge(self, landing: Landed) -> datetime | None:
        return min((self.landed[number] for number in landing.pulls if number in self.landed), default=None)

    def of(self, finding: Finding, target: Landed) -> datetime | None:
        if finding.kind is RevertKind.FORCE_PUSH:
            return self._removed.get(target.commit)
        return self.first_merge(finding.revert) or self._pushed.get(finding.revert.commit)

    def _times(self, earliest: Mapping[str, datetime], *, removed: bool) -> dict[str, datetime]:
        if not earliest:
            return {}
        cursor = self._cursor
        listed = push_times(self._origin, cursor.branch, earliest, min(earliest.values()), removed=removed)
        lags = not cursor.gone and listed.lags_behind(cursor.proved_head)
        if lags and (undated := earliest.keys() - listed.times.keys()):
            if self._must_wait_for(undated - self._stored):
                raise Unavailable("GitHub's activity list lacks the latest push so far. Upheld tries again.")
            self.awaited |= not removed
        return listed.times

    def _must_wait_for(self, undated: set[str]) -> bool:
        """A sync that waits does not finish, so nothing matures that the revert may yet fail."""
        if undated and self._job.claim.attempts <= _TRIES_FOR_ACTIVITY:
            return True
        return bool(undated & self._decisive) and may_catch_up(self._origin)

    def _is_in_every_window(self, target: Landed) -> bool:
        """Then so is whatever has been pushed until now."""
        merged_at = self.first_merge(target)
        with self._job.read() as tx:
            return bool(merged_at and tx.now <= merged_at + shortest_window(tx, self._origin.repository.id))


def _rows(
    proved: Proved, finding: Finding, target: Landed, dates: _Dates, known: Mapping[str, Revert]
) -> Iterator[Revert]:
    """One for each pull request of the target. A direct push is a target too: undoing a revert relands."""
    repository_id, revert = proved.cursor.repository_id, finding.revert
    is_forced = finding.kind is RevertKind.FORCE_PUSH
    for number in target.pulls or (None,):
        # A force push is reported with the branch's head, which moves on.
        id_ = revert_id(
            repository_id, f"lost {target.commit}" if is_forced else revert.commit, number or target.commit
        )
        before = known.get(id_)
        last_resort = max(revert.committed_at, dates.landed.get(number or 0, revert.committed_at))
        row = Revert(
            repository_id=repository_id,
            id=id_,
            found=True,
            branch=proved.cursor.branch,
            commit=revert.commit,
            subject=storable(revert.subject),
            by_number=min(revert.pulls, default=None),
            target_number=number,
            target_commit=target.commit,
            target_subject=storable(target.subject),
            kind=finding.kind,
            names_target=finding.names_target,
            share_undone=finding.share_undone,
            leftover_paths=[storable(path) for path in finding.leftover_paths],
            takes_out=list(finding.carried),
            reason=storable(finding.reason),
            occurred_at=dates.of(finding, target) or (before.occurred_at if before else last_resort),
        )
        yield before if before and (is_forced or _is_better_elsewhere(before, row)) else row


def _is_better_elsewhere(before: Revert, row: Revert) -> bool:
    """One commit can reach several branches. The proved landing counts, and of those the first."""
    is_better = (before.kind is not None, before.occurred_at) <= (row.kind is not None, row.occurred_at)
    return before.branch != row.branch and is_better


def _was_examined(revert: Revert, proved: Proved) -> bool:
    if revert.branch != proved.cursor.branch:
        return False
    if revert.kind == RevertKind.FORCE_PUSH:
        return revert.target_number in proved.proof.present
    return revert.commit in proved.proof.examined
