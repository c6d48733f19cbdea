"""A repository's stored pull requests, as the proof looks them up."""

from collections.abc import Collection

import sqlalchemy as sa

from app.core.github import Pull
from app.core.text import storable
from app.db.sql import among
from app.db.tables.github import pulls
from app.db.transactions import Database
from app.facts.github.pulls import PULL_FIELDS

_MERGED = pulls.c.merged_at.is_not(None)


class StoredPulls:
    """Each look-up is a transaction of its own, so that none stays open while git runs."""

    def __init__(self, db: Database, view_id: int) -> None:
        self._db = db
        self._all = sa.select(*(pulls.c[name] for name in PULL_FIELDS)).where(
            pulls.c.repository_id == view_id
        )

    def numbered(self, numbers: Collection[int]) -> list[Pull]:
        return self._where(among(pulls.c.number, [number for number in numbers if number < 2**31]))

    def merged_as(self, commits: Collection[str]) -> list[Pull]:
        return self._where(among(pulls.c.merge_commit_sha, commits))

    def merged_into(self, branches: Collection[str]) -> list[Pull]:
        return self._where(_MERGED, among(pulls.c.base_ref, branches))

    def titled(self, start: str) -> list[Pull]:
        return self._where(_MERGED, pulls.c.title.startswith(storable(start), autoescape=True))

    def _where(self, *conditions: sa.ColumnElement[bool]) -> list[Pull]:
        with self._db.read() as tx:
            return [Pull(*row) for row in tx.rows(self._all.where(*conditions))]
