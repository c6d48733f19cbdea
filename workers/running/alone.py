"""Runs a job that is suspected of killing or hanging workers in a process of its own."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from app.core.errors import Unavailable
from app.db import work
from app.db.transactions import Database
from app.logs import set_up_logging
from workers.job import Services
from workers.lanes import lane_of
from workers.running.attempt import run_job
from workers.running.watchdog import exit_when_frozen

_HUNG = 3
log = structlog.get_logger()


def run_alone(services: Services, claim: work.Claim) -> None:
    """The caller keeps the lease alive. The child records any end but its own death."""
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True) as child:
        assert child.stdin
        with suppress(BrokenPipeError):
            pickle.dump((services.db.settings, claim), child.stdin)
        status = child.wait()
    if status:
        text = "The job hung." if status == _HUNG else f"The job's process died, with status {status}."
        log.error("job failed", kind=claim.kind, subject=claim.subject, error=text)
        work.fail(services.db, claim, text, suspect=True)


def _run_given_job() -> None:
    set_up_logging()
    exit_when_frozen()
    try:
        settings, claim = pickle.load(sys.stdin.buffer)
    except EOFError:
        return  # The worker died before it had said which job.
    services = Services(Database(settings))

    def until_hung() -> None:
        while services.silence_of(claim) <= lane_of(claim.kind).patience:
            time.sleep(0.5)

    _exit_after(until_hung, _HUNG)
    # The pipe closes when the worker ends, however it does.
    _exit_after(lambda: os.read(0, 1), 1)
    # Where the database cannot record the end, the lease lapses.
    with suppress(Unavailable):
        run_job(services, claim)


def _exit_after(wait: Callable[[], object], status: int) -> None:
    def wait_then_exit() -> None:
        wait()
        os._exit(status)

    threading.Thread(target=wait_then_exit, daemon=True).start()


if __name__ == "__main__":
    _run_given_job()
