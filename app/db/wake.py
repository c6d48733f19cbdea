"""Tells workers that there is work. A lost wake-up costs a second, since they also look by themselves."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import structlog

from app.settings import Settings

if TYPE_CHECKING:
    from rq import Queue

WAKE_JOB = "workers.rq_worker.wake"
_GAP_SECONDS = 0.02
_MAX_WAITING = 8
log = structlog.get_logger()


class Waker:
    """Wakes from a thread of its own, so that no request waits and many commits share one wake-up."""

    def __init__(self, send: Callable[[], object]) -> None:
        self._send = send
        self._wanted = threading.Event()
        threading.Thread(target=self._forward, name="waker", daemon=True).start()

    def __call__(self) -> None:
        self._wanted.set()

    def _forward(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            try:
                delivered = self._send()
            except Exception as error:
                log.warning("could not wake a worker", error=str(error))
                delivered = False
            time.sleep(_GAP_SECONDS if delivered else 1)


def rq_queue(settings: Settings, socket_timeout: float | None = 1) -> "Queue":
    from redis import Redis
    from rq import Queue
    from rq.serializers import JSONSerializer

    redis = Redis.from_url(str(settings.redis_url), socket_connect_timeout=1, socket_timeout=socket_timeout)
    return Queue("upheld", connection=redis, serializer=JSONSerializer)


def wake_through(queue: "Queue") -> bool:
    """False if enough wake-ups are waiting already, as when no worker is running."""
    if queue.count >= _MAX_WAITING:
        return False
    queue.enqueue(WAKE_JOB, result_ttl=0, failure_ttl=0)
    return True
