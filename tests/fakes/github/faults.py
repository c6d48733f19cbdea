"""Bad weather: calls that fail, are cut off, hit a rate limit, lag or stall.

`match` is a pattern searched for in `METHOD /path?query`, or a function of the request. `times=None` lasts
until `clear`.
"""

import re
import threading
import time
from dataclasses import dataclass
from typing import Any

from tests.fakes.github.messages import Refusal

GIT = r"git-upload-pack"
REST = r" /api/v3/"
SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


class HangUp(Exception):
    """The connection closes with no answer."""


@dataclass
class Fault:
    match: Any
    action: Any
    times: int | None
    hits: int = 0

    def applies_to(self, request):
        matches = self.match(request) if callable(self.match) else re.search(self.match, str(request))
        return matches and (self.times is None or self.hits < self.times)


class Stall:
    def __init__(self):
        self.reached = threading.Event()
        self._released = threading.Event()

    def __call__(self):
        self.reached.set()
        self._released.wait()

    def release(self):
        self._released.set()


class Faults:
    def __init__(self):
        self._faults = []
        self._stalls = []
        self._lock = threading.Lock()

    def before(self, match, action, *, times=1):
        """Calls `action` as a matching request arrives: to merge something between two pages, say."""
        fault = Fault(match, action, times)
        self._faults.append(fault)
        return fault

    def fail(self, match, status=502, *, message="Server Error", headers=None, times=1):
        def refuse():
            raise Refusal(status, message, headers)

        return self.before(match, refuse, times=times)

    def rate_limit(self, match, *, retry_after=2, status=403, times=1):
        """A secondary limit. For the primary one there is `Installation.exhaust_rate_limit`."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        return self.fail(match, status, message=SECONDARY_LIMIT, headers=headers, times=times)

    def hang_up(self, match, *, times=1):
        def hang_up():
            raise HangUp

        return self.before(match, hang_up, times=times)

    def delay(self, seconds, match="", *, times=None):
        """As over a real network. Calls wait side by side."""
        return self.before(match, lambda: time.sleep(seconds), times=times)

    def stall(self, match, *, times=1):
        """Matching calls wait for the stall's `release`; its `reached` is set when the first arrives."""
        stall = Stall()
        self._stalls.append(stall)
        self.before(match, stall, times=times)
        return stall

    def clear(self):
        self._faults = []
        while self._stalls:
            self._stalls.pop().release()

    def strike(self, request):
        for fault in list(self._faults):
            with self._lock:
                if not fault.applies_to(request):
                    continue
                fault.hits += 1
            fault.action()
