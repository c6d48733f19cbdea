"""Ends a process whose interpreter is stuck, as inside one endless call into C."""

import faulthandler
import threading
import time

_FROZEN_SECONDS = 300


def exit_when_frozen(seconds: float = _FROZEN_SECONDS) -> None:
    """The timer needs no interpreter lock, and logs where each thread stood."""

    def keep_postponing() -> None:
        while True:
            faulthandler.dump_traceback_later(seconds, exit=True)
            time.sleep(seconds / 10)

    faulthandler.enable()
    threading.Thread(target=keep_postponing, name="watchdog", daemon=True).start()
