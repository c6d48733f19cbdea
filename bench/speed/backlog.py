"""Signed webhooks, each for another merged pull request of a picked repository, and the runs they label."""

import hmac
import json
import subprocess
import tempfile
import time
import uuid
from datetime import timedelta
from pathlib import Path
from typing import Any

from bench.speed import servers
from bench.speed.figures import require
from tests.fakes.github import FakeGitHub, Repo, payloads
from tests.harness.processes import Processes

REPOSITORIES, AGENTS = 20, 10
_HOLE = 9_999_999
_FIRST = 1_000_000
_HEAD = f"""POST /webhooks/github HTTP/1.1
Host: 127.0.0.1
Accept: */*
Content-Type: application/json
User-Agent: GitHub-Hookshot/0000000
X-GitHub-Delivery: 00000000-0000-4000-8000-000000000000
X-GitHub-Event: pull_request
X-GitHub-Hook-ID: 1
X-GitHub-Hook-Installation-Target-ID: 1
X-GitHub-Hook-Installation-Target-Type: integration
X-Hub-Signature: sha1={"0" * 40}
X-Hub-Signature-256: sha256=SIGNATURE
Content-Length: %d

""".replace("\n", "\r\n")


class Backlog:
    """GitHub's own example payload, filled in. The fake GitHub is down throughout: a merge needs no call."""

    def __init__(self, cache: Path, github: FakeGitHub) -> None:
        self.github = github
        self.repos = [github.repo(f"acme/service-{number}") for number in range(REPOSITORIES)]
        example = _example(cache)
        self._bodies = [self._body(example, repo) for repo in self.repos]
        self._next = _FIRST

    def connect(self, *services: Processes) -> None:
        self.github.faults.clear()
        for service in services:
            service.connect(*self.repos)
        for service in services:
            servers.await_synced(service)
        self.github.faults.fail(".", 503, times=None)

    def take(self, count: int) -> range:
        """Numbers of pull requests that nobody has heard of."""
        self._next += count
        return range(self._next - count, self._next)

    def send_runs(self, service: Processes, numbers: range) -> None:
        for start in range(0, len(numbers), 1000):
            runs = [
                {
                    "id": str(uuid.uuid4()),
                    "agent": f"agent-{number % AGENTS}",
                    "record_keys": {"github_pr": f"{self.repos[number % REPOSITORIES].full_name}#{number}"},
                    "cost_usd": 0.42,
                }
                for number in numbers[start : start + 1000]
            ]
            service.post("/runs", runs)

    def deliver(self, port: int, numbers: range, accepted: int = 202) -> float:
        """Sends their merges over 64 connections, and returns how many were answered a second."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for place, body in enumerate(self._bodies):
                (folder / str(place)).write_bytes(_HEAD.encode() % len(body) + body)
            (folder / "list").write_text("".join(map(self._listed, numbers)))
            load = ["-t1", "-c64", "-d120s", "--timeout=10s", f"--script={servers.HERE / 'webhooks.lua'}"]
            command = [servers.program("wrk"), *load, f"http://127.0.0.1:{port}", "--", name, str(accepted)]
            said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        count, *rest = said.splitlines()[-1].split()
        require(count == str(len(numbers)), f"not every webhook was accepted:\n{said}")
        return len(numbers) / float(rest[0])

    def _listed(self, number: int) -> str:
        place = number % REPOSITORIES
        body = self._bodies[place].replace(b"%d" % _HOLE, b"%d" % number)
        return (
            f"{place} {number} {hmac.digest(self.github.app.webhook_secret.encode(), body, 'sha256').hex()}\n"
        )

    def _body(self, example: dict[str, Any], repo: Repo) -> bytes:
        repository = example["repository"] | payloads.repository(repo)
        pull = example["pull_request"]
        merged_at = payloads.moment(self.github.now())
        merged = {
            "number": _HOLE,
            "merged": True,
            "created_at": payloads.moment(self.github.now() - timedelta(hours=1)),
            **dict.fromkeys(("updated_at", "closed_at", "merged_at"), merged_at),
            "merge_commit_sha": f"{_HOLE}{'a' * 33}",
            "head": pull["head"]
            | {"ref": f"change-{_HOLE}", "sha": f"{_HOLE}{'b' * 33}", "repo": repository},
            "base": pull["base"] | {"ref": repo.default_branch, "repo": repository},
        }
        event = {"number": _HOLE, "pull_request": pull | merged, "repository": repository}
        whole = example | event | {"installation": {"id": repo.installation.id}}
        return json.dumps(whole, separators=(",", ":")).encode()


def await_labels(service: Processes) -> None:
    """Each run names a pull request of its own, so equal counts mean that every merge became a label."""
    seen, since = -1, time.monotonic()
    while (coverage := service.coverage())["reported"] < coverage["runs"]:
        if coverage["reported"] > seen:
            seen, since = coverage["reported"], time.monotonic()
        require(time.monotonic() < since + 60, f"{coverage['runs'] - seen:,} merges never became labels")
        time.sleep(0.05)
    require(coverage["pull_requests"]["merged"] == coverage["runs"], "labels and merges differ in number")


def port_of(service: Processes) -> int:
    return int(service.settings["PORT"])


def _example(cache: Path) -> dict[str, Any]:
    index = servers.node_packages(cache) / "node_modules/@octokit/webhooks-examples/api.github.com/index.json"
    events = {event["name"]: event["examples"] for event in json.loads(index.read_bytes())}
    return next(example for example in events["pull_request"] if example["action"] == "closed")
