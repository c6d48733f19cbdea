"""Keeps HTTP clients between calls, since each job has a new thread and a handshake outweighs a 304."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

# A firewall forgets a quiet connection without a word, and the next call on it would wait out its timeout.
_QUIET_SECONDS = 20


class _Closable(Protocol):
    def close(self) -> None: ...


Client = TypeVar("Client", bound=_Closable)


class Connections(Generic[Client]):
    """Lends each client to one thread at a time."""

    def __init__(self, connect: Callable[[], Client]) -> None:
        self._connect = connect
        self._idle: deque[tuple[float, Client]] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def borrowed(self) -> Iterator[Client]:
        with self._lock:
            while self._idle and self._idle[0][0] < time.monotonic() - _QUIET_SECONDS:
                self._idle.popleft()[1].close()
            client = self._idle.pop()[1] if self._idle else self._connect()
        try:
            yield client
        finally:
            with self._lock:
                self._idle.append((time.monotonic(), client))
