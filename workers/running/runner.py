"""Claims rows of work, runs their jobs and records how they ended. Every worker uses it."""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from app.core.errors import Unavailable
from app.core.jobs import Kind
from app.db import runners, work
from app.db.transactions import Database
from workers.job import Services
from workers.lanes import LANES, lane_of
from workers.running.alone import run_alone
from workers.running.attempt import run_job

_LOOK_SECONDS = 0.5
_RENEW_SECONDS = 3
_GRACE_SECONDS = 5
_SLOW_SECONDS = 10
_SLOW_FACTOR = 3
log = structlog.get_logger()


class Runner:
    """Keeps each lane's threads busy, and their leases alive."""

    def __init__(self, db: Database) -> None:
        self.services = Services(db)
        self.has_hung_thread = False
        """Only the end of the process frees such a thread and the locks that it holds."""
        self._name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._running: dict[work.Claim, float] = {}
        """When each job began."""
        self._woken = threading.Event()
        self._ended = threading.Event()
        db.wake = self.wake

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self.services.stopping.set()
        self.wake()

    def run(self) -> None:
        """Work until stopped. Jobs that do not end soon after are given back for another worker."""
        db = self.services.db
        keeper = threading.Thread(target=self._keep_leases, name="leases", daemon=True)
        keeper.start()
        with _surviving(), db.write() as tx:
            tx.enqueue(Kind.PRUNE)
        while not self.services.stopping.is_set():
            self._woken.clear()
            with _surviving():
                self._give_up_on_hung()
                self._fill_lanes()
            self._woken.wait(_LOOK_SECONDS)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.02)
        self._ended.set()
        keeper.join(1)
        with _surviving():
            for claim in list(self._running):
                work.give_back(db, claim)
            runners.leave(db, self._name)

    def _fill_lanes(self) -> None:
        while not self.services.stopping.is_set():
            if not (claim := work.claim(self.services.db, self._kinds_with_room(), list(self._running))):
                return
            self._running[claim] = time.monotonic()
            threading.Thread(target=self._work, args=(claim,), name=claim.kind, daemon=True).start()

    def _kinds_with_room(self) -> list[Kind]:
        """A slow job gives its place to another, up to a bound, so a few that hang fill no lane."""
        running, slow_before = self._running.copy(), time.monotonic() - _SLOW_SECONDS
        kinds: list[Kind] = []
        for lane in LANES:
            slow = [began < slow_before for claim, began in running.items() if claim.kind in lane.jobs]
            if slow.count(False) < lane.threads and len(slow) < lane.threads * _SLOW_FACTOR:
                kinds += lane.jobs
        return kinds

    def _work(self, claim: work.Claim) -> None:
        try:
            with _surviving():
                (run_alone if claim.suspect else run_job)(self.services, claim)
        finally:
            self._running.pop(claim, None)
            self.wake()

    def _give_up_on_hung(self) -> None:
        for claim in list(self._running):
            if self.services.silence_of(claim) > lane_of(claim.kind).patience:
                log.error("job hung; starting afresh", kind=claim.kind, subject=claim.subject)
                work.fail(self.services.db, claim, "The job hung.", suspect=True)
                self._running.pop(claim, None)
                self.has_hung_thread = True
                self.stop()

    def _keep_leases(self) -> None:
        report_at = 0.0
        while True:
            with _surviving():
                work.renew(self.services.db, list(self._running))
                if time.monotonic() >= report_at:
                    runners.report(self.services.db, self._name)
                    report_at = time.monotonic() + runners.REPORT_EVERY.total_seconds()
            if self._ended.wait(_RENEW_SECONDS):
                return


@contextmanager
def _surviving() -> Iterator[None]:
    """Nothing is lost meanwhile: a lease that cannot be ended lapses."""
    try:
        yield
    except Exception as error:
        log.error("the queue cannot be used", error=str(error), exc_info=not isinstance(error, Unavailable))
        time.sleep(_LOOK_SECONDS)
