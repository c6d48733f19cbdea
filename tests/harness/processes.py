"""The service as an operator runs it: `upheld serve`, and `upheld-worker` when there is Redis."""

import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

import httpx2

from app.db.transactions import Database
from tests.harness.environment import loaded, whole_environment
from tests.harness.workspace import Workspace

SCRIPTS = Path(sys.executable).parent
PATIENCE_SECONDS = 60


class Processes(Workspace):
    """The service, and also its default workspace. It runs on real time: date the past with `github.at`."""

    def __init__(self, settings, github=None, *, workers=1, port=None):
        super().__init__(self, "default")
        port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.settings = {"PORT": port, "UPHELD_PUBLIC_URL": self.url} | settings
        self.folder = Path(settings["UPHELD_DATA_DIR"])
        self.log = self.folder / "processes.log"
        self.github = github
        self._worker_count = workers if settings.get("REDIS_URL") else 0
        self._cleanup = ExitStack()

    def __enter__(self):
        with self._cleanup:
            self.http = self.client()
            self.workers = [self.start_worker() for _ in range(self._worker_count)]
            self.start_web()
            self._cleanup = self._cleanup.pop_all()
        if self.github:
            self.github.webhooks.deliver_to(f"{self.url}/webhooks/github")
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    @cached_property
    def db(self):
        db = Database(loaded(self.settings))
        self._cleanup.callback(db.engine.dispose)
        return db

    def start_web(self):
        """Starts `upheld serve` as `web`, and waits until it is ready."""
        self.web = self._start("upheld", "serve")
        self.wait_for(self._is_ready)

    def start_worker(self):
        return self._start("upheld-worker")

    def client(self, path="", **options):
        client = httpx2.Client(base_url=self.url + path, timeout=PATIENCE_SECONDS, trust_env=False, **options)
        self._cleanup.callback(client.close)
        return client

    def cli(self, *arguments, input=None):
        """Runs a command, and returns its standard output."""
        command = [SCRIPTS / "upheld", *map(str, arguments)]
        result = subprocess.run(command, input=input, capture_output=True, text=True, **self._surroundings)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def wait_for(self, condition, seconds=PATIENCE_SECONDS):
        """Returns the first true value that `condition` gives."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, (
                f"waited in vain; the log ends:\n{self.log.read_text()[-4000:]}"
            )
            time.sleep(0.05)
        return value

    @property
    def _surroundings(self):
        return {"env": whole_environment(self.settings), "cwd": self.folder}

    def _start(self, script, *arguments):
        with self.log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen([SCRIPTS / script, *arguments], **streams, **self._surroundings)
        self._cleanup.callback(_stop, process)
        return process

    def _is_ready(self):
        assert self.web.poll() is None, f"`upheld serve` ended:\n{self.log.read_text()[-4000:]}"
        with suppress(httpx2.TransportError):
            return self.http.get("/readyz").is_success


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _stop(process):
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
