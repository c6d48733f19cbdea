"""OTLP spans, and runs in batches, stored and readable a second, against the spans of Arize Phoenix."""

import itertools
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx2
import msgspec

from bench.phoenix import enter_private_network, running_phoenix
from bench.speed import options, servers
from bench.speed.figures import compare, finish, in_turns, require, seconds
from bench.speed.workload import Workload
from tests import otlp
from tests.harness.processes import Processes

PHOENIX_SPANS, UPHELD_SPANS, RUNS = 1500, 15_000, 15_000
SPANS_PER_TRACE, SPANS_PER_CALL = 10, 500
TARGET = 25
_PACKAGES = ("arize-phoenix==20.26.1", "opentelemetry-sdk<1.46")
_PROTOBUF = {"Content-Type": "application/x-protobuf"}
_seeds = itertools.count(1)


def span_bodies(count: int) -> list[bytes]:
    """Calls of about the size that OpenTelemetry's SDK sends, with ids as random as its own."""
    spans = [span for _ in range(count // SPANS_PER_TRACE) for span in _trace()]
    starts = range(0, len(spans), SPANS_PER_CALL)
    return [otlp.as_protobuf(otlp.request(*spans[start : start + SPANS_PER_CALL])) for start in starts]


def _trace() -> list[dict[str, object]]:
    """An agent's model and tool calls, and then its root."""
    trace, root, *children = (uuid.uuid4().int >> 64 for _ in range(SPANS_PER_TRACE + 1))
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}
    agent = {"gen_ai.agent.name": "fixer", "upheld.record_key.ticket": f"T-{trace}"}
    calls = zip(children, itertools.cycle((otlp.GPT_4O, tool)))
    return [
        *(otlp.span(id_, root, said, trace=trace) for id_, said in calls),
        otlp.span(root, None, agent, trace=trace),
    ]


def _post_all(client: httpx2.Client, path: str, bodies: list[bytes], headers: dict[str, str]) -> None:
    for body in bodies:
        client.post(path, content=body, headers=headers).raise_for_status()


def phoenix_rate(client: httpx2.Client, database: Path, count: int) -> float:
    """Phoenix answers before it stores, so its turn lasts until its database has every span."""
    bodies = span_bodies(count)
    with closing(sqlite3.connect(database, timeout=60)) as connection:

        def stored() -> int:
            return int(connection.execute("SELECT count(*) FROM spans").fetchone()[0])

        wanted, started = stored() + count, time.perf_counter()
        _post_all(client, "/v1/traces", bodies, _PROTOBUF)
        while stored() < wanted:
            require(time.perf_counter() < started + 600, "Phoenix did not store every span")
            time.sleep(0.05)
    return count / (time.perf_counter() - started)


def span_rate(service: Processes, count: int) -> float:
    bodies, before = span_bodies(count), service.coverage()
    taken = seconds(partial(_post_all, service.api, "/traces", bodies, _PROTOBUF))
    after, traces = service.coverage(), count // SPANS_PER_TRACE
    cost = after["cost_usd"] - (before["cost_usd"] or 0)
    require(after["runs"] - before["runs"] == traces, "not every trace became a run")
    require(abs(cost - traces * (SPANS_PER_TRACE // 2) * otlp.GPT_4O_USD) < 1e-6, "not every span was priced")
    return count / taken


def run_rate(service: Processes, count: int) -> float:
    """Each batch mixes 200 agents and 500 repositories."""
    seed, now = next(_seeds), datetime.now(UTC)
    runs = Workload(seed, seed * count).batch(count, now - timedelta(hours=1), now).runs
    bodies = [msgspec.json.encode(runs[start : start + 1000]) for start in range(0, count, 1000)]
    before = service.coverage()
    taken = seconds(partial(_post_all, service.api, "/runs", bodies, {"Content-Type": "application/json"}))
    after, reported = service.coverage(), sum("success" in run for run in runs)
    require(after["runs"] - before["runs"] == count, "not every run was stored")
    require(after["reported"] - before["reported"] == reported, "not every run was labeled")
    return count / taken


def install_phoenix(cache: Path) -> Path:
    folder = cache / "phoenix"
    if not (folder / "bin" / "phoenix").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *_PACKAGES], check=True)
    return folder


def main() -> None:
    chosen = options.read(__doc__)
    environment = chosen.phoenix or install_phoenix(chosen.cache)
    enter_private_network()
    phoenix_spans, spans, runs = (
        max(1, round(count * chosen.share / SPANS_PER_CALL)) * SPANS_PER_CALL
        for count in (PHOENIX_SPANS, UPHELD_SPANS, RUNS)
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        running_phoenix(environment, Path(folder)) as url,
        httpx2.Client(base_url=url, timeout=60, trust_env=False) as client,
        servers.upheld("sqlite") as service,
    ):
        rates = in_turns(
            chosen.rounds,
            {
                "phoenix": partial(phoenix_rate, client, Path(folder) / "phoenix.db", phoenix_spans),
                "Spans": partial(span_rate, service, spans),
                "Runs in batches of 1,000": partial(run_rate, service, runs),
            },
        )
    peer = rates.pop("phoenix")
    for what, ours in rates.items():
        compare(f"{what}, sqlite", ours, peer, "a second", at_least=TARGET)
    finish()


if __name__ == "__main__":
    main()
