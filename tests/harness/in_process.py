"""The whole service in this process, with work done only when it is asked for, so that nothing sleeps."""

import secrets
from functools import partial
from types import SimpleNamespace

from click.testing import CliRunner
from rq import Queue
from starlette.testclient import TestClient

from app.cli.main import cli
from app.core.errors import Refusal
from app.core.jobs import Kind
from app.db import work
from app.db.transactions import Database
from app.db.wake import rq_queue, wake_through
from app.web.server import create_app
from tests.harness.environment import in_effect, loaded
from tests.harness.workspace import Workspace
from workers import rq_worker
from workers.job import Services
from workers.running.attempt import run_job

URL = "http://127.0.0.1:8000"
ENDLESS = 2000


class InProcess(Workspace):
    """The service, and also its default workspace."""

    def __init__(self, settings, github, clock):
        super().__init__(self, "default")
        self.settings = dict(settings)
        self.github = github
        self.clock = clock
        self.url = settings.get("UPHELD_PUBLIC_URL") or URL

    def __enter__(self):
        self.db = Database(loaded(self.settings))
        self.services = Services(self.db)
        self._app = create_app(self.db, self.url)
        self._queue = None
        if self.db.settings.redis_url:
            shared = rq_queue(self.db.settings, socket_timeout=None)
            self._queue = Queue(secrets.token_hex(8), shared.connection, serializer=shared.serializer)
            self.db.wake = partial(wake_through, self._queue)
        self.http = self.client()
        self.github.webhooks.receiver = self._receive
        return self

    def __exit__(self, *_):
        if self._queue is not None:
            self._queue.delete()
            self._queue.connection.close()
        self.db.engine.dispose()

    def restart(self, **settings):
        """Forgets all that was in memory, and perhaps changes settings: `restart(UPHELD_SYNC_SECONDS=60)`."""
        self.__exit__()
        self.settings |= settings
        self.__enter__()

    def client(self, path="", **options):
        """A new HTTP client, with cookies of its own."""

        async def current_app(scope, receive, send):
            await self._app(scope, receive, send)

        return TestClient(current_app, base_url=self.url + path, **options)

    def cli(self, *arguments, input=None):
        """Runs a command, and returns its standard output. A refusal is raised."""
        with in_effect(self.settings):
            result = CliRunner().invoke(cli, [*map(str, arguments)], input=input, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout.strip()

    def work_until_idle(self, *, outage=False):
        """Runs every job that is due. A job that fails, fails the test.

        With `outage`, the errors that Upheld foresees are returned instead.
        """
        errors = []
        work_off = partial(self._work_off, errors)
        if self._queue is not None and self._queue.count:
            self._work_when_woken(work_off)
        work_off()
        for error in errors:
            if not (outage and isinstance(error, Refusal)):
                raise error
        return errors

    def sync(self, *, outage=False):
        """Lets one sync interval pass, and does the work that is then due."""
        self.clock.advance(seconds=self.db.settings.sync_seconds)
        return self.work_until_idle(outage=outage)

    def _work_when_woken(self, work_off):
        """As in `upheld-worker`, RQ's job wakes the runner. Work that time makes due needs no waking."""
        rq_worker.runners.append(runner := SimpleNamespace(wake=work_off))
        try:
            rq_worker.Listener(self._queue).work(burst=True, logging_level="WARNING")
        finally:
            rq_worker.runners.remove(runner)
        assert not self._queue.count, "the RQ worker left wake-ups behind"

    def _work_off(self, errors):
        for _ in range(ENDLESS):
            if (claim := work.claim(self.db, list(Kind))) is None:
                return
            if error := run_job(self.services, claim):
                errors.append(error)
        errors.append(AssertionError(f"the work never ends: {claim}"))

    def _receive(self, headers, body):
        return self.http.post("/webhooks/github", headers=headers, content=body).status_code
