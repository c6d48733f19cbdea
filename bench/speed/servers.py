"""Starts Upheld, Redis and Probot on loopback, and looks at their processes."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import sqlalchemy as sa

from app.db.tables.work import work
from bench.speed.figures import compare
from tests.fakes.github import FakeGitHub
from tests.harness import backends
from tests.harness.processes import Processes, free_port

HERE = Path(__file__).parent
_PATIENCE_SECONDS = 900
_NODE_PACKAGES = {"probot": "14", "bullmq": "6", "ioredis": "6", "@octokit/webhooks-examples": "7"}


class Server(NamedTuple):
    port: int
    process: psutil.Process

    @property
    def redis_url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"


@contextmanager
def upheld(
    database: str, github: FakeGitHub | None = None, workers: int = 1, **settings: str
) -> Iterator[Processes]:
    """The installed commands over an empty database: SQLite and the embedded worker, or PostgreSQL and RQ."""
    with (
        backends.SQLite() if database == "sqlite" else backends.PostgreSQL() as backend,
        backend.fresh() as fresh,
        upheld_on(fresh | settings, github, workers) as service,
    ):
        yield service


@contextmanager
def upheld_on(
    settings: dict[str, str], github: FakeGitHub | None = None, workers: int = 1
) -> Iterator[Processes]:
    with ExitStack() as stack:
        if "DATABASE_URL" in settings:
            settings = settings | {"REDIS_URL": stack.enter_context(redis()).redis_url}
        yield stack.enter_context(
            Processes(settings | (github.environment() if github else {}), github, workers=workers)
        )


def web_of(service: Processes) -> psutil.Process:
    return psutil.Process(service.web.pid)


def workers_of(service: Processes) -> list[psutil.Process]:
    return [psutil.Process(worker.pid) for worker in service.workers] or web_of(service).children()


@contextmanager
def workers_suspended(service: Processes) -> Iterator[None]:
    workers = workers_of(service)
    # While this transaction lasts, no worker can be caught holding SQLite's write lock.
    with service.db.write():
        for worker in workers:
            worker.suspend()
        service.wait_for(lambda: all(map(_has_stopped, workers)))
    try:
        yield
    finally:
        for worker in workers:
            worker.resume()


def _has_stopped(process: psutil.Process) -> bool:
    """A signal takes a moment to reach every thread."""
    try:
        return all(
            "(stopped)" in path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/status")
        )
    except (FileNotFoundError, ProcessLookupError):
        return False


def await_synced(service: Processes) -> None:
    service.wait_for(
        lambda: all(each["synced_at"] for each in service.items("/repositories")), _PATIENCE_SECONDS
    )


def await_idle(service: Processes) -> None:
    def is_idle() -> bool:
        with service.db.read() as tx:
            return not tx.row(sa.select(work).where(work.c.lease.is_not(None) | (work.c.due_at <= tx.now)))

    service.wait_for(is_idle, _PATIENCE_SECONDS)


def compare_memory(what: str, large: Processes, small: Processes, at_most: float) -> None:
    for name, processes in (("web", lambda service: [web_of(service)]), ("worker", workers_of)):
        ours, theirs = ([peak_mb(*processes(service))] for service in (large, small))
        compare(f"Peak memory of the {name}, {what}", ours, theirs, "MB", at_most=at_most)


def peak_mb(*processes: psutil.Process) -> float:
    """The sum of each one's greatest resident size so far."""
    statuses = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    return sum(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) / 1024


def cpu_seconds(*processes: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


@contextmanager
def redis(*options: str) -> Iterator[Server]:
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options]
    with tempfile.TemporaryDirectory() as folder, _listening(command, port, Path(folder)) as server:
        yield server


@contextmanager
def probot(cache: Path, github: FakeGitHub, queue: Server) -> Iterator[Server]:
    folder, port = node_packages(cache), free_port()
    shutil.copy(HERE / "probot.mjs", folder)
    settings = {"PORT": str(port), "REDIS_PORT": str(queue.port), "NODE_ENV": "production"}
    with _listening(["node", "probot.mjs"], port, folder, **settings, **github.environment()) as server:
        yield server


def node_packages(cache: Path) -> Path:
    folder = cache / "probot"
    if not all((folder / "node_modules" / name).exists() for name in _NODE_PACKAGES):
        folder.mkdir(exist_ok=True)
        (folder / "package.json").write_text(json.dumps({"dependencies": _NODE_PACKAGES}))
        subprocess.run([program("npm"), "install", "--silent"], cwd=folder, check=True)
    return folder


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This comparison needs {name}. Install it, and run it again.")


@contextmanager
def _listening(command: Sequence[str], port: int, folder: Path, **settings: str) -> Iterator[Server]:
    command = [program(command[0]), *command[1:]]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | settings, stdout=subprocess.DEVNULL
    ) as process:
        try:
            while not _answers(port):
                if process.poll() is not None:
                    sys.exit(f"{command[0]} ended before it listened.")
                time.sleep(0.1)
            yield Server(port, psutil.Process(process.pid))
        finally:
            process.terminate()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
