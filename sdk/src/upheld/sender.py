"""Holds runs in bounded memory, and sends them from one background thread until Upheld has them."""

from __future__ import annotations

import atexit
import json
import logging
import os
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from upheld.endpoint import Endpoint

log = logging.getLogger("upheld")

MAX_HELD_RUNS = 50_000
MAX_HELD_BYTES = 64_000_000
MAX_BATCH_RUNS = 1000
MAX_BATCH_BYTES = 4_000_000
EXIT_SECONDS = 4.5
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 30.0
FLUSH_PAUSE_SECONDS = 0.5

ABOUT_ONE_RUN = {400, 403, 413, 422}
"""A batch is taken whole or not at all, so these answers may be the fault of a single run in it."""

Batch = list[tuple[str, bytes]]


class Sender:
    def __init__(self, url: str | None = None, api_key: str | None = None) -> None:
        self.url, self.api_key = url, api_key
        self._start_empty()
        atexit.register(self._flush_at_exit)
        if hasattr(os, "register_at_fork"):
            # A child has no thread, may inherit a locked lock, and leaves the parent's runs to the parent.
            os.register_at_fork(after_in_child=self._start_empty)

    def _start_empty(self) -> None:
        self._changed = threading.Condition()
        self._held: OrderedDict[str, bytes] = OrderedDict()
        self._held_bytes = 0
        self._endpoint: Endpoint | None = None
        self._started = self._exited = self._lost = False
        self._flushes = 0
        self._said: set[str] = set()

    def submit(self, run: Mapping[str, object]) -> None:
        """Takes all that is known of a run, in place of any earlier account of it that is still held."""
        body = json.dumps(run, ensure_ascii=False, allow_nan=False).encode(errors="replace")
        with self._changed:
            try:
                self._prepare()
            except ValueError as problem:
                self._lose(f"Upheld sends no runs: {problem}")
                return
            self._release(str(run["id"]))
            self._held[str(run["id"])] = body
            self._held_bytes += len(body)
            while len(self._held) > MAX_HELD_RUNS or self._held_bytes > MAX_HELD_BYTES:
                self._release(next(iter(self._held)))
                self._lose("Upheld holds too many unsent runs, and is dropping the oldest.")
            self._changed.notify_all()

    def flush(self, timeout: float) -> bool:
        with self._changed:
            self._flushes += 1
            self._changed.notify_all()
            try:
                emptied = self._changed.wait_for(lambda: not self._held, timeout)
            finally:
                self._flushes -= 1
            lost, self._lost = self._lost, False
            return emptied and not lost

    def _prepare(self) -> None:
        # Imported at the first run, since urllib takes longer to load than all the rest; and on the
        # caller's thread, since a fork in the middle of another thread's import would hang the child.
        from upheld.endpoint import Endpoint

        given = (self.url or os.getenv("UPHELD_URL", ""), self.api_key or os.getenv("UPHELD_API_KEY", ""))
        if self._endpoint is None or self._endpoint.given != given:
            self._endpoint = Endpoint(*given)
        if not self._started:
            threading.Thread(target=self._work, name="upheld-sender", daemon=True).start()
            self._started = True
            if multiprocessing := sys.modules.get("multiprocessing.util"):
                # Its children end without running atexit.
                multiprocessing.Finalize(None, self._flush_at_exit, exitpriority=0)

    def _flush_at_exit(self) -> None:
        if not self._exited:
            self._exited = True
            if not self.flush(EXIT_SECONDS) and self._held:
                log.warning("Upheld could not send %d run(s) before exit.", len(self._held))

    def _work(self) -> None:
        pause, size = FIRST_PAUSE_SECONDS, MAX_BATCH_RUNS
        while True:
            batch = self._take(size)
            asked_to_wait = self._deliver(batch)
            if asked_to_wait is None:
                pause, size = FIRST_PAUSE_SECONDS, min(size * 2, MAX_BATCH_RUNS)
                continue
            # Smaller batches in a new order get the others past a run on which the server always fails.
            size = max(len(batch) // 2, 1)
            with self._changed:
                for run_id, _ in batch:
                    if run_id in self._held:
                        self._held.move_to_end(run_id)
            self._pause(min(asked_to_wait, LONGEST_PAUSE_SECONDS), pause)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)

    def _pause(self, asked_to_wait: float, pause: float) -> None:
        """Someone who waits in `flush` cuts our own pause short, but not one that the server asked for."""
        least = max(asked_to_wait, min(pause, FLUSH_PAUSE_SECONDS))
        time.sleep(least)
        with self._changed:
            self._changed.wait_for(lambda: self._flushes, pause - least)

    def _take(self, size: int) -> Batch:
        """The oldest runs. They stay held until Upheld has answered for them."""
        batch: Batch = []
        room = MAX_BATCH_BYTES
        with self._changed:
            self._changed.wait_for(lambda: self._held)
            for run_id, body in self._held.items():
                room -= len(body)
                if batch and (room < 0 or len(batch) == size):
                    break
                batch.append((run_id, body))
        return batch

    def _deliver(self, batch: Batch) -> float | None:
        """None once every run is accepted or refused for good; else the seconds that the server asked for."""
        assert self._endpoint
        answer = self._endpoint.post(b"[" + b",".join(body for _, body in batch) + b"]")
        if answer.may_pass:
            self._say_once(f"Upheld will try again to send its runs: {answer.problem}")
            return answer.retry_after
        if answer.status in ABOUT_ONE_RUN and len(batch) > 1:
            half = len(batch) // 2
            wait = self._deliver(batch[:half])
            return self._deliver(batch[half:]) if wait is None else wait
        for warning in answer.warnings:
            log.warning("Upheld: %s", warning)
        with self._changed:
            if answer.problem:
                what = f"run {batch[0][0]}" if answer.status in ABOUT_ONE_RUN else "the runs"
                self._lose(f"Upheld refused {what}: {answer.problem}")
            else:
                self._said.clear()
            for run_id, body in batch:
                if self._held.get(run_id) is body:
                    self._release(run_id)
            self._changed.notify_all()
        return None

    def _release(self, run_id: str) -> None:
        self._held_bytes -= len(self._held.pop(run_id, b""))

    def _lose(self, message: str) -> None:
        self._lost = True
        self._say_once(message)

    def _say_once(self, message: str) -> None:
        """An outage is worth one line in the agent's log, not one for each run."""
        if message not in self._said:
            if len(self._said) > 100:
                self._said.clear()
            self._said.add(message)
            log.warning("%s", message)
