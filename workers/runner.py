"""Claims rows of work, runs their jobs and records how they ended. Every worker uses it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import structlog

from app.core.errors import Refusal, Unavailable
from app.db import work
from app.db.transactions import Database
from app.logs import redacted
from workers.job import Job, Services, Stopping
from workers.jobs import LANES, function_for

_LOOK_SECONDS = 0.5
_RENEW_SECONDS = 3
_GRACE_SECONDS = 5
log = structlog.get_logger()


def run_job(services: Services, claim: work.Claim) -> Exception | None:
    """Run one claimed job to its end. Returns the error for which it will be tried again, if any."""
    db = services.db
    try:
        work.finish(db, claim, function_for(claim.kind)(Job(services, claim)))
    except work.LeaseLost:
        log.warning("another worker took the job over", kind=claim.kind, subject=claim.subject)
    except Stopping:
        work.give_back(db, claim)
    except Exception as error:
        expected = isinstance(error, Refusal)
        text = redacted(str(error) if expected else f"{type(error).__name__}: {error}")[:1000]
        log.error("job failed", kind=claim.kind, subject=claim.subject, error=text, exc_info=not expected)
        wait = min(2 ** min(claim.attempts - 1, 20), db.settings.sync_seconds)
        work.fail(db, claim, text, timedelta(seconds=wait))
        return error
    return None


class Runner:
    """Keeps each lane's threads busy, and their leases alive."""

    def __init__(self, db: Database) -> None:
        self.services = Services(db)
        self._running: dict[str, work.Claim] = {}
        self._woken = threading.Event()
        db.wake = self.wake

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.services.stopping.set()
        self.wake()

    def run(self) -> None:
        """Work until stopped. Jobs that do not end soon after are given back for another worker."""
        threading.Thread(target=self._keep_leases, name="leases", daemon=True).start()
        while not self.services.stopping.is_set():
            self._woken.clear()
            with _surviving_outage():
                self._fill_lanes()
            self._woken.wait(_LOOK_SECONDS)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.02)
        with _surviving_outage():
            for claim in list(self._running.values()):
                work.give_back(self.services.db, claim)

    def _fill_lanes(self) -> None:
        while not self.services.stopping.is_set():
            busy = [claim.kind for claim in list(self._running.values())]
            free = [lane for lane in LANES if sum(kind in lane.jobs for kind in busy) < lane.threads]
            if not (claim := work.claim(self.services.db, [kind for lane in free for kind in lane.jobs])):
                return
            self._running[claim.lease] = claim
            threading.Thread(target=self._work, args=(claim,), name=claim.kind, daemon=True).start()

    def _work(self, claim: work.Claim) -> None:
        try:
            with _surviving_outage():
                run_job(self.services, claim)
        finally:
            del self._running[claim.lease]
            self.wake()

    def _keep_leases(self) -> None:
        while True:
            time.sleep(_RENEW_SECONDS)
            with _surviving_outage():
                work.renew(self.services.db, list(self._running.values()))


@contextmanager
def _surviving_outage() -> Iterator[None]:
    """Nothing is lost meanwhile: a lease that cannot be ended lapses."""
    try:
        yield
    except Unavailable as error:
        log.error("database unavailable", error=str(error))
        time.sleep(_LOOK_SECONDS)
