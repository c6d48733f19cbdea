"""A worker process: how it starts, and how it stops."""

import signal
import sys
import threading
from collections.abc import Callable

from app.core.errors import Refusal
from app.db.schema import open_database
from app.logs import set_up_logging
from app.settings import Settings, load_settings
from workers.runner import Runner


def run_worker(listen: Callable[[Settings, Runner], None]) -> None:
    """Run jobs until a signal comes or `listen`, which passes wake-ups on, returns."""
    set_up_logging()
    try:
        settings = load_settings()
        runner = Runner(open_database(settings))
    except Refusal as refusal:
        sys.exit(f"upheld-worker: {refusal}")

    def listen_then_stop() -> None:
        try:
            listen(settings, runner)
        finally:
            runner.stop()

    for signal_number in (signal.SIGTERM, signal.SIGINT):
        # A handler interrupts the main thread, which may hold the lock of the very event that stopping sets.
        signal.signal(signal_number, lambda *_: threading.Thread(target=runner.stop).start())
    threading.Thread(target=listen_then_stop, name="listener", daemon=True).start()
    runner.run()
