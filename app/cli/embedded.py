"""The worker that `upheld serve` runs as its child, and starts again if it dies."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Self

import structlog

_RESTART_SECONDS = 1
_STOP_SECONDS = 10
log = structlog.get_logger()


class EmbeddedWorker:
    """The child reads a pipe that only this process writes, so it ends however this process does."""

    def __enter__(self) -> Self:
        self._read_end, self._write_end = os.pipe()
        os.set_blocking(self._write_end, False)
        self._stopping = threading.Event()
        self._child = self._start()
        threading.Thread(target=self._keep_running, name="supervisor", daemon=True).start()
        return self

    def wake(self) -> bool:
        # A full pipe means that the worker has wake-ups enough.
        with suppress(BlockingIOError):
            return not self._stopping.is_set() and bool(os.write(self._write_end, b"."))
        return False

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        os.close(self._write_end)
        try:
            self._child.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # Without -P, a folder named `workers` in the current directory would run instead.
        return subprocess.Popen([sys.executable, "-P", "-m", "workers"], stdin=self._read_end)

    def _keep_running(self) -> None:
        while True:
            status = self._child.wait()
            if self._stopping.wait(_RESTART_SECONDS):
                return
            log.error("the worker ended; starting another", status=status)
            # Without memory or disk there may be no process to be had. The next round tries again.
            with suppress(OSError):
                self._child = self._start()
