"""A worker process: how it starts, and how it stops."""

import os
import signal
import sys
import threading
from collections.abc import Callable

import structlog

from app.collector import collect_less_often
from app.core.errors import Refusal
from app.db.schema import open_database
from app.logs import set_up_logging
from app.proof.git import require_git
from app.settings import Settings, load_settings
from workers.running.runner import Runner
from workers.running.watchdog import exit_when_frozen

log = structlog.get_logger()


def run_worker(listen: Callable[[Settings, Runner], None]) -> None:
    """Run jobs until a signal comes or `listen`, which passes wake-ups on, returns."""
    set_up_logging()
    try:
        settings = load_settings()
        runner = Runner(open_database(settings))
    except Refusal as refusal:
        sys.exit(f"upheld-worker: {refusal}")
    try:
        require_git()
    except Refusal as refusal:
        # All that needs no git still works, and no GitHub label matures without it.
        log.error("reverts cannot be proved", error=str(refusal))

    told_to_stop = threading.Event()

    def stop() -> None:
        told_to_stop.set()
        runner.stop()

    def listen_then_stop() -> None:
        try:
            listen(settings, runner)
        finally:
            stop()

    for signal_number in (signal.SIGTERM, signal.SIGINT):
        # A handler interrupts the main thread, which may hold the lock of the very event that stopping sets.
        signal.signal(signal_number, lambda *_: threading.Thread(target=stop).start())
    threading.Thread(target=listen_then_stop, name="listener", daemon=True).start()
    exit_when_frozen()
    collect_less_often()
    runner.run()
    if runner.has_hung_thread and not told_to_stop.is_set():
        os.execv(sys.executable, sys.orig_argv)
    # Jobs that were handed back may still be running. An orderly exit would wait for their thread pools.
    os._exit(0)
