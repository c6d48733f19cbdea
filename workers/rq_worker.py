"""`upheld-worker`: a runner that RQ wakes. The work itself is in SQL, so losing Redis loses nothing."""

import argparse
import threading
import time

import structlog
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from app.db.wake import rq_queue
from app.settings import Settings
from workers.running.process import run_worker
from workers.running.runner import Runner

_RECONNECT_SECONDS = 3
runners: list[Runner] = []
log = structlog.get_logger()


def wake() -> None:
    """The one job that goes through RQ."""
    for runner in runners:
        runner.wake()


class Listener(SimpleWorker):
    """Runs beside the runner, which has the main thread and so the signals."""

    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = _RECONNECT_SECONDS

    def __init__(self, queue: Queue) -> None:
        super().__init__([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=30)

    def _install_signal_handlers(self) -> None:
        pass

    def subscribe(self) -> None:
        """Takes no commands through Redis. RQ would leave their thread behind whenever Redis is down."""


def _listen(settings: Settings, runner: Runner) -> None:
    runners.append(runner)
    if not settings.redis_url:
        log.warning("REDIS_URL is not set, so this worker finds work only by looking in the database")
        threading.Event().wait()
    # `work` returns, and does not raise, after most errors of Redis.
    while True:
        try:
            Listener(rq_queue(settings, socket_timeout=None)).work(logging_level="WARNING")
        except (RedisError, OSError) as error:
            log.warning("Redis is unavailable; work is still found in the database", error=str(error))
        time.sleep(_RECONNECT_SECONDS)


def main() -> None:
    about = "Runs Upheld's jobs. Start as many as you like. It reads the same settings as `upheld serve`."
    argparse.ArgumentParser("upheld-worker", description=about).parse_args()
    run_worker(_listen)
