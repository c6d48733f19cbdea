"""Chooses the branches that need a proof, and how far back each must go."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import select

from app.core.errors import Unavailable
from app.core.github import RevertKind
from app.db.sql import among
from app.db.tables.github import pulls
from app.db.tables.sync import BranchCursor, PullCursor
from app.db.transactions import Database, Tx
from app.facts.github.known_pulls import StoredPulls
from app.facts.github.syncs import LANDS_ON, UNPROVED, watched_branches
from app.labels.affected import names_of
from app.proof.branch import has_commit, prove_branch
from app.proof.cache import GitCache
from app.proof.values import Branch, Proof

ListHeads = Callable[[Collection[str]], dict[str, str] | None]

_MOST_NEWLY_MERGED = 20


@dataclass(frozen=True, slots=True)
class Proved:
    proof: Proof
    cursor: BranchCursor
    """To be stored with the proof's results."""
    earlier_head: str | None
    """Where the proof before this one ended."""


def newly_merged(tx: Tx, repository_id: int) -> Sequence[Any]:
    """The last few pull requests that were merged since a sync finished."""
    merged = sa.select(pulls.c.number, pulls.c.title, pulls.c.body, pulls.c.head_ref).where(
        pulls.c.repository_id == repository_id, UNPROVED, pulls.c.merged_at.is_not(None)
    )
    return tx.rows(merged.order_by(pulls.c.merged_at.desc()).limit(_MOST_NEWLY_MERGED))


class Plan:
    """What is to be proved. It is drawn up before the fetch, so that the fetch holds each of its merges."""

    def __init__(self, db: Database, repository_id: int, default_branch: str, *, peek: bool = False) -> None:
        self._db = db
        self._id = repository_id
        self._default = default_branch
        self._peek = peek
        with db.read() as tx:
            self._branches = watched_branches(tx, repository_id, default_branch)
            self._names = names_of(tx, [repository_id])[repository_id]
            self._floor, self._now = tx.get_one(PullCursor, repository_id).floor, tx.now
            mine = select(BranchCursor).where(BranchCursor.repository_id == repository_id)
            self._cursors = {cursor.branch: cursor for cursor in tx.exec(mine)}
            # A peek examines the default branch's new landings anyway, so its merges need no naming.
            unusual = pulls.c.merged_at.is_(None) | (default_branch != LANDS_ON)
            # One that is older than the floor waits until all that was closed after it has been read.
            asked = UNPROVED & (pulls.c.closed_at.is_(None) | (pulls.c.closed_at >= self._floor))
            self.unproved, self._reexamine = self._pulls_to_examine(tx, asked & unusual if peek else asked)

    def fetch(self, cache: GitCache, list_heads: ListHeads) -> dict[str, str]:
        """With nothing to prove, this starts no git and needs no cache."""
        listed = list_heads(self._branches)
        if not listed or self._default not in listed:
            listed = None
        elif not self.has_moved(listed):
            return listed
        with self._db.read() as tx:
            merged = [pull.number for pull in newly_merged(tx, self._id)]
        heads = cache.fetch(self._branches, listed, merged)
        if self._default not in heads and cache.remote_heads():
            raise Unavailable(f"git does not list the default branch {self._default}. Upheld tries again.")
        return heads

    def has_moved(self, heads: Mapping[str, str]) -> bool:
        return any(self._is_due(branch, heads.get(branch)) for branch in self._branches)

    def proofs(self, cache: GitCache, heads: Mapping[str, str]) -> Iterator[Proved]:
        """The default branch comes first: most labels hang on it."""
        for branch in sorted(self._branches, key=lambda branch: (branch != self._default, branch)):
            if self._is_due(branch, heads.get(branch)) and (branch in heads or not self._peek):
                yield self._prove(cache, branch, heads.get(branch))

    def _is_due(self, branch: str, head: str | None) -> bool:
        cursor = self._cursors.get(branch)
        if cursor is None or self._reexamine[branch] or self._became_default(cursor):
            return True
        return not cursor.gone if head is None else head != cursor.proved_head

    def _became_default(self, cursor: BranchCursor) -> bool:
        return cursor.branch == self._default and not cursor.as_default

    def _prove(self, cache: GitCache, name: str, live_head: str | None) -> Proved:
        cursor, is_default = self._cursors.get(name), name == self._default
        proved_head = cursor.proved_head if cursor and not self._became_default(cursor) else None
        proof = Proof()
        if head := live_head or self._last_known_head(cache, name):
            # On another branch only its own pull requests count, and those are in `reexamine`.
            not_before = self._floor if is_default or proved_head else self._now
            branch = Branch(
                name, head, self._default, self._names, proved_head, not_before, self._reexamine[name]
            )
            proof = prove_branch(cache, branch, StoredPulls(self._db, self._id))
        if live_head is None:
            kept = tuple(each for each in proof.findings if each.kind is not RevertKind.FORCE_PUSH)
            proof = replace(proof, findings=kept)
        return Proved(
            proof,
            BranchCursor(
                repository_id=self._id,
                branch=name,
                proved_head=head or proved_head,
                as_default=is_default,
                gone=live_head is None,
            ),
            proved_head,
        )

    def _last_known_head(self, cache: GitCache, branch: str) -> str | None:
        """A stack's branch is deleted once it merges, with any revert on it. Pull requests recall its tip."""
        here = pulls.c.repository_id == self._id
        out_of = sa.select(pulls.c.closed_at, sa.literal(1), pulls.c.head_sha).where(
            here, pulls.c.branch == branch.lower(), pulls.c.head_ref == branch
        )
        into = sa.select(pulls.c.merged_at, sa.literal(0), pulls.c.merge_commit_sha).where(
            here, pulls.c.base_ref == branch, pulls.c.stack_base_ref.is_(None)
        )
        with self._db.read() as tx:
            tips: list[tuple[datetime, int, str]] = [
                tuple(row) for row in (*tx.rows(out_of), *tx.rows(into)) if row[0] and row[2]
            ]
        return next((tip for _, _, tip in sorted(tips, reverse=True)[:2] if has_commit(cache, tip)), None)

    def _pulls_to_examine(
        self, tx: Tx, asked: sa.ColumnElement[bool]
    ) -> tuple[dict[int, int], dict[str, set[int]]]:
        """Each pull request's `unproved`, and the pull requests to examine on each branch."""
        unproved: dict[int, int] = {}
        on: dict[str, set[int]] = defaultdict(set)
        listed = sa.select(pulls.c.number, pulls.c.unproved, LANDS_ON, pulls.c.merged_at.is_not(None))
        merged_into: set[str] = set()
        for number, count, branch, is_merged in tx.rows(
            listed.where(pulls.c.repository_id == self._id, asked)
        ):
            unproved[number] = count
            on[branch].add(number)
            if is_merged and not self._peek:
                on[self._default].add(number)
                merged_into.add(branch)
        for number, branch in self._carriers(tx, merged_into):
            on[branch].add(number)
        return unproved, on

    def _carriers(self, tx: Tx, branches: Collection[str]) -> Iterator[tuple[int, str]]:
        """The merged pull requests from these branches, and so on up: their reverts undo what they carry."""
        seen = {self._default}
        while new := set(branches) - seen:
            seen |= new
            carrying = sa.select(pulls.c.number, LANDS_ON).where(
                pulls.c.repository_id == self._id,
                among(pulls.c.branch, [branch.lower() for branch in new]),
                pulls.c.merged_at.is_not(None),
            )
            rows = tx.rows(carrying)
            yield from rows
            branches = [branch for _, branch in rows]
