"""What a job is given."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from app.db import work
from app.db.transactions import Database, Tx
from app.workspaces.github_app import github_client

if TYPE_CHECKING:
    from app.github.client import GitHub


class Stopping(Exception):
    """The worker is shutting down. Another will take the job up."""


class Services:
    """What all jobs of one process share."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.stopping = threading.Event()
        self._heard_at: dict[str, float] = {}

    @contextmanager
    def watching(self, claim: work.Claim) -> Iterator[None]:
        self.hear_from(claim)
        try:
            yield
        finally:
            del self._heard_at[claim.lease]

    def hear_from(self, claim: work.Claim) -> None:
        self._heard_at[claim.lease] = time.monotonic()

    def silence_of(self, claim: work.Claim) -> float:
        """Seconds since a job that runs in this process last began a transaction."""
        now = time.monotonic()
        return now - self._heard_at.get(claim.lease, now)

    @property
    def github(self) -> "GitHub":
        return github_client(self.db)


@dataclass(frozen=True, slots=True)
class Job:
    services: Services
    claim: work.Claim

    @property
    def subject(self) -> str:
        return self.claim.subject

    def read(self) -> AbstractContextManager[Tx]:
        self.services.hear_from(self.claim)
        return self.services.db.read()

    def write(self) -> AbstractContextManager[Tx]:
        """A transaction that commits only while this job still holds its lease."""
        if self.services.stopping.is_set():
            raise Stopping
        self.services.hear_from(self.claim)
        return self.services.db.write(lambda tx: work.check(tx, self.claim))


JobFunction = Callable[[Job], datetime | None]
"""Returns when to run again, if at all. It may run twice, or be cut off anywhere."""
