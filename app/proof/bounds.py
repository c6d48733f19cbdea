"""Cuts a stretch of a branch into landings, from GitHub's word and from patches, never by counting."""

from collections import defaultdict
from collections.abc import Iterator

from app.core.github import Pull
from app.core.reverts.references import IsOurs, mentioned_pulls, own_number, split_message
from app.proof.bots import lands_work_of
from app.proof.landings import (
    Landing,
    Originals,
    lands_on,
    pushed_range,
    reachable,
    rebased_range,
    written_together,
)
from app.proof.store import Commit, Store
from app.proof.values import KnownPulls


class _PastTheStretch(Exception):
    """A landing may begin before the commits that were read."""


class Stretch:
    def __init__(
        self,
        store: Store,
        commits: dict[str, Commit],
        originals: Originals,
        is_ours: IsOurs,
        pulls: KnownPulls | None,
        branch: str,
    ) -> None:
        self._store = store
        self._commits = commits
        self._originals = originals
        self._branch = branch
        self._knows_pulls = pulls is not None
        self._merged_as: dict[str, list[Pull]] = defaultdict(list)
        self._closed_named_by: dict[str, list[Pull]] = {}
        self._taken: set[str] = set()
        self._on_a_side = False
        if pulls is not None:
            self._look_up(pulls, is_ours)

    def landings(self, top: str) -> tuple[list[Landing], str | None]:
        """The whole landings from `top` down, newest first, and the commit at which to go on."""
        line, rest = self._cut_line(top)
        if rest:
            self._taken.update(commit.id for commit in reachable([rest], self._commits))
        # What was not read is behind the line, so a landing on the side of a merge cannot begin there.
        self._on_a_side = True
        # Oldest first, so that each commit goes to the landing that first brought it.
        found = []
        waiting = [(landing, False) for landing in line]
        while waiting:
            landing, side_is_done = waiting.pop()
            if not side_is_done and (side := self._take(landing)):
                waiting += [(landing, True), *((each, False) for each in side)]
            else:
                found.append(landing)
        return found[::-1], rest

    def _look_up(self, pulls: KnownPulls, is_ours: IsOurs) -> None:
        for pull in sorted(pulls.merged_as(list(self._commits)), key=lambda pull: pull.number):
            self._merged_as[pull.merge_commit_sha or ""].append(pull)
        named = {commit.id: mentioned_pulls(commit.message, is_ours) for commit in self._commits.values()}
        merged = {pull.number for found in self._merged_as.values() for pull in found}
        closed = {
            pull.number: pull
            for pull in pulls.numbered(set().union(*named.values()) - merged)
            if pull.closed_at and not pull.merged_at and lands_on(pull) == self._branch
        }
        for commit_id, numbers in named.items():
            if found := [closed[number] for number in sorted(numbers & closed.keys())]:
                self._closed_named_by[commit_id] = found
        unclear = [
            pull for tip, found in self._merged_as.items() if self._may_end_rebase(tip) for pull in found
        ]
        self._originals.load([*unclear, *closed.values()])

    def _cut_line(self, top: str) -> tuple[list[Landing], str | None]:
        landings: list[Landing] = []
        at = top
        while at in self._commits and at not in self._taken:
            try:
                landing = self._landing_at(self._commits[at])
            except _PastTheStretch:
                break
            landings.append(landing)
            if landing.base == at:
                return landings, None
            at = landing.base
        return landings, at

    def _landing_at(self, tip: Commit) -> Landing:
        if not self._knows_pulls:
            return self._landing([tip], [])
        landing = self._merged_at(tip, self._merged_as[tip.id]) if tip.id in self._merged_as else None
        for pull in self._closed_named_by.get(tip.id, ()):
            originals = self._originals.of(pull)
            if not originals or not tip.parents:
                continue
            candidate = landing or self._landing(self._rebased(tip, originals), [])
            if lands_work_of(self._store, candidate.span, pull):
                landing = candidate
                landing.pulls.append(pull)
        return landing or self._landing([tip], [])

    def _merged_at(self, tip: Commit, pulls: list[Pull]) -> Landing:
        if len(tip.parents) != 1:
            return self._landing([tip], pulls)
        if pushed := [pull for pull in pulls if pull.head_sha == tip.id]:
            return self._landing(self._pushed(tip, pushed[0]), pulls)
        if not self._may_end_rebase(tip.id):
            return self._landing([tip], pulls)
        known = [found for pull in pulls if (found := self._originals.of(pull)) is not None]
        landing = self._landing(self._rebased(tip, max(known, key=len, default=[])), pulls)
        squashed = own_number(landing.subject) in {pull.number for pull in pulls}
        landing.bounded = bool(known) or squashed
        return landing

    def _may_end_rebase(self, tip_id: str) -> bool:
        tip = self._commits[tip_id]
        if len(tip.parents) != 1 or tip.parents[0] in self._merged_as:
            return False
        parent = self._commits.get(tip.parents[0])
        return parent is None or written_together(parent, tip)

    def _rebased(self, tip: Commit, originals: list[Commit]) -> list[Commit]:
        if len(tip.parents) != 1:
            return [tip]
        return rebased_range(self._store, self._line(tip), originals)

    def _pushed(self, tip: Commit, pull: Pull) -> list[Commit]:
        """A fast-forward: the pull request is all that its base branch did not have."""
        base = pull.base_sha
        if base and self._store.obtain_commits([base]) and (own := self._store.log([tip.id], [base])):
            return pushed_range(self._line(tip), lambda commit: commit.id in own)
        # Too long a range only keeps a revert unresolved; too short a one could verify part of the work.
        return pushed_range(self._line(tip), lambda commit: commit.author == tip.author)

    def _line(self, tip: Commit) -> Iterator[Commit]:
        """First parents, down to the next pull request's landing."""
        commit = tip
        while True:
            yield commit
            if not commit.parents or commit.parents[0] in self._merged_as or commit.parents[0] in self._taken:
                return
            if commit.parents[0] not in self._commits:
                if self._on_a_side:
                    return
                raise _PastTheStretch
            commit = self._commits[commit.parents[0]]

    @staticmethod
    def _landing(newest_first: list[Commit], pulls: list[Pull]) -> Landing:
        oldest = newest_first[-1]
        return Landing(newest_first[::-1], oldest.parents[0] if oldest.parents else oldest.id, list(pulls))

    def _take(self, landing: Landing) -> list[Landing]:
        """Gives a landing what it merged in. For a pushed merge, returns the landings on its other sides."""
        tip = landing.tip
        self._taken.update(commit.id for commit in landing.commits)
        if len(tip.parents) < 2:
            return []
        landing.merged = reachable(tip.parents[1:], self._commits, self._taken)
        if self._knows_pulls and self._opens(landing):
            landing.opened = True
            sides = [each for parent in tip.parents[:0:-1] for each in self._cut_line(parent)[0]]
            return list({each.tip.id: each for each in sides[::-1]}.values())[::-1]
        self._taken.update(commit.id for commit in landing.merged)
        return []

    def _opens(self, landing: Landing) -> bool:
        tip = landing.tip
        inside = [pull for commit in landing.merged for pull in self._merged_as.get(commit.id, ())]
        ours = [pull for pull in inside if lands_on(pull) == self._branch]
        # GitHub may give a pull request's own head as its merge commit, when another merge brought that in.
        indirect = [pull for pull in ours if pull.merge_commit_sha == pull.head_sha]
        pushed = not landing.pulls or any(pull.head_sha == tip.id for pull in landing.pulls)
        if pushed and len(indirect) < len(ours):
            # The branch's own landings are on the other side, as after `git pull`.
            if landing.pulls:
                landing.base = tip.parents[-1]
            return True
        if landing.pulls or any(pull.head_sha in tip.parents for pull in indirect):
            landing.pulls += indirect
            return False
        changes_nothing = tip.tree == self._store.tree(landing.base)
        return not changes_nothing and own_number(split_message(tip.message)[0]) is None
