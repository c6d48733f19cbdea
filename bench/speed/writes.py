"""The writes that are timed on a large workspace. Each does the same work whatever the workspace's size."""

import itertools
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

import msgspec

from bench.speed.spans import span_bodies
from bench.speed.workload import DAYS, Workload
from tests.harness.processes import Processes

Calls = dict[str, Callable[[], object]]
_SHARING = 50
"""One run in this many is added under one record key."""


def writes_on(service: Processes, tickets: Iterator[Any], revert: str, turns: int) -> Calls:
    """`tickets` are runs that have one. Each call may be made `turns` times, and its first may prepare."""
    decisions = itertools.cycle(("confirm", "dismiss", "undo"))

    def on_a_run(call: str, **body: object) -> Callable[[], object]:
        return lambda: service.post(f"/runs/{next(tickets)['id']}/{call}", **body)

    def by_key() -> None:
        ticket = next(tickets)["record_keys"]["ticket"][0]
        service.post("/outcomes/by-key", key_type="ticket", key_value=ticket, success=True, outcome="solved")

    def retract_key() -> None:
        run = next(tickets)
        service.post(
            f"/runs/{run['id']}/keys/retract", key_type="ticket", key_value=run["record_keys"]["ticket"][0]
        )

    return {
        **_sending(service, turns),
        "POST /api/v1/outcomes/by-key": by_key,
        "POST /api/v1/runs/{run}/outcome": on_a_run("outcome", success=True),
        "POST /api/v1/runs/{run}/check": on_a_run("check", success=True),
        "POST /api/v1/runs/{run}/keys/retract": retract_key,
        "DELETE /api/v1/runs/{run}": lambda: service.delete(f"/runs/{next(tickets)['id']}"),
        "POST /api/v1/reverts/{revert}/confirm, dismiss, undo": lambda: service.post(
            f"/reverts/{revert}/{next(decisions)}", reason="Measured"
        ),
        "POST and DELETE /api/v1/keys": lambda: service.delete(
            f"/keys/{service.post('/keys', role='ingest')['id']}"
        ),
        "PUT /api/v1/agents/agent-0": partial(service.put, "/agents/agent-0", target_rate=0.8),
        **_on_a_small_agent(service),
        **_on_a_shared_key(service),
    }


def _sending(service: Processes, turns: int) -> Calls:
    now, workload = datetime.now(UTC), Workload(seed=0, first_number=5_000_000)

    def prepared(path: str, make: Callable[[], bytes], media_type: str) -> Callable[[], object]:
        bodies, headers = [make() for _ in range(turns)], {"Content-Type": media_type}
        return lambda: service.api.post(path, content=bodies.pop(), headers=headers).raise_for_status()

    def runs(count: int, over: timedelta = timedelta(minutes=10)) -> Callable[[], object]:
        def body() -> bytes:
            return msgspec.json.encode(workload.batch(count, now - over, now).runs)

        return prepared("/runs", body, "application/json")

    return {
        "POST /api/v1/runs, one": runs(1),
        "POST /api/v1/runs, 1,000": runs(1000),
        f"POST /api/v1/runs, 1,000 spread over {DAYS} days": runs(1000, timedelta(days=DAYS)),
        "POST /api/v1/traces, 500 spans": prepared(
            "/traces", lambda: span_bodies(500)[0], "application/x-protobuf"
        ),
    }


def _on_a_small_agent(service: Processes) -> Calls:
    windows = itertools.count(8)

    @cache
    def agent() -> str:
        runs = [
            {"id": f"small-{n}", "agent": "small", "record_keys": {"ticket": f"S-{n}"}} for n in range(100)
        ]
        service.post("/runs", runs)
        return "small"

    def rule() -> None:
        made = service.post("/rules", agent=agent(), template="support", key_type="ticket")
        service.delete(f"/rules/{made['id']}")

    return {
        "PUT /api/v1/agents/{agent}, a window for 100 runs": lambda: service.put(
            f"/agents/{agent()}", window_days=next(windows)
        ),
        "POST and DELETE /api/v1/rules, for 100 runs": rule,
    }


def _on_a_shared_key(service: Processes) -> Calls:
    ids, now = itertools.count(), datetime.now(UTC)

    def run(age: timedelta) -> dict[str, object]:
        said = {"started_at": now - age, "record_keys": {"customer": "acme"}, "success": True}
        return {"id": f"shared-{next(ids)}", "agent": "agent-1", **said}

    @cache
    def fill() -> None:
        count = service.coverage()["runs"] // _SHARING
        runs = [run(timedelta(days=DAYS) * place / count) for place in range(count, 0, -1)]
        for start in range(0, count, 1000):
            service.post("/runs", runs[start : start + 1000])

    def send() -> None:
        fill()
        service.post("/runs", run(timedelta()))

    return {f"POST /api/v1/runs, one, with a key that one run in {_SHARING} has": send}
