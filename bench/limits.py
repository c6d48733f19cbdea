"""Sends a real server what is past each limit, under a cap on its memory, and reports what each refusal cost.

Linux only. It leaves out the limits on a replay and on the git caches.
"""

import gzip
import json
import os
import re
import resource
import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table

from tests.fakes.github import FakeGitHub
from tests.harness import backends
from tests.harness.processes import Processes

MB = 1 << 20
MEMORY_CAP = 1024 * MB
MAX_CPU_SECONDS, MAX_GROWTH_MB = 2, 320
RUNS, OUTCOMES, TRACES = "/api/v1/runs", "/api/v1/outcomes/by-key", "/api/v1/traces"
GZIP, PROTOBUF = {"Content-Encoding": "gzip"}, {"Content-Type": "application/x-protobuf"}


def run(**fields):
    return json.dumps({"id": "r", "agent": "a"} | fields).encode()


def filled(before, item, after):
    """As many items as the largest body holds."""
    return before + (item * (31 * MB // len(item))).rstrip(b",") + after


def endless():
    return (bytes(MB) for _ in range(100))


def field(number, content):
    """A length-delimited field of protobuf."""
    size, length = len(content), b""
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


def cases():
    """What it is, the request, the status, and the words that name the limit."""
    yield "Webhook of 26 MB", ("/webhooks/github", bytes(26 * MB)), 413, "25 MB"
    yield "Webhook of no stated length", ("/webhooks/github", endless()), 413, "25 MB"
    for path in (RUNS, TRACES):
        yield f"{path}: 33 MB", (path, bytes(33 * MB)), 413, "32 MB"
        yield f"{path}: no stated length", (path, endless()), 413, "32 MB"
        yield f"{path}: 4 GB once unpacked", (path, gzip.compress(bytes(32 * MB)) * 128, GZIP), 413, "32 MB"
        yield f"{path}: nested without end", (path, b"[" * 31 * MB), (400, 413, 422), "JSON"
    yield "1,001 runs", (RUNS, b"[" + b",".join([run()] * 1001) + b"]"), 422, "1,000"
    yield "10 million runs", (RUNS, filled(b"[", b"{},", b"]")), (413, 422), ",000"
    yield "8 million outcomes", (OUTCOMES, filled(b"[", b"0.1,", b"]")), (413, 422), ",000"
    yield "1.4 million outcomes", (OUTCOMES, b"[" + b"0.1," * 1_400_000 + b"0]"), 422, "1,000"
    spans = filled(b'{"resourceSpans":[{"scopeSpans":[{"spans":[', b"{},", b"]}]}]}")
    yield "10 million spans, JSON", (TRACES, spans), 413, ",000"
    spans = field(1, field(2, field(2, b"") * 15 * MB))
    yield "15 million spans, protobuf", (TRACES, spans, PROTOBUF), 413, ",000"
    yield "A page of 1,001", (f"{RUNS}?limit=1001", None), 422, "1000"
    yield "An id of 30 MB", (RUNS, run(id="x" * 30 * MB)), 422, "256"
    yield "A key value of 30 MB", (RUNS, run(record_keys={"k": "x" * 30 * MB})), 422, "1,024"
    yield "1,001 keys", (RUNS, run(record_keys={"k": list(range(1001))})), 422, "1,000"
    yield "1.4 million keys", (RUNS, run(record_keys={"k": list(range(1_400_000))})), (413, 422), ",000"
    yield "An output of 30 MB", (RUNS, run(output="x" * 30 * MB)), 200, "was cut"
    yield "A time far ahead", (RUNS, run(ended_at="2999-01-01T00:00:00Z")), 422, "5 minutes"
    yield "A window of 366 days", ("/api/v1/agents/a", b'{"window_days": 366}', {}, "PUT"), 422, "365"


class Meter:
    """The CPU time and the rise in peak memory of a process, since this was made."""

    def __init__(self, pid):
        self._folder = Path("/proc", str(pid))
        (self._folder / "clear_refs").write_text("5")
        self._start = self._read()

    def spent(self):
        return [now - start for now, start in zip(self._read(), self._start, strict=True)]

    def _read(self):
        ticks = sum(map(int, (self._folder / "stat").read_text().rpartition(")")[2].split()[11:13]))
        peak = int(re.search(r"VmHWM:\s*(\d+)", (self._folder / "status").read_text())[1])
        return ticks / os.sysconf("SC_CLK_TCK"), peak / 1024


def measured(service):
    def send(path, body, headers=(), method=None):
        headers = {**service.api.headers, "Content-Type": "application/json", **dict(headers)}
        return service.http.request(
            method or ("POST" if body else "GET"), path, content=body, headers=headers
        )

    send(TRACES, b"{}")
    for name, request, status, words in cases():
        meter = Meter(service.web.pid)
        response = send(*request)
        right = response.status_code in (status if isinstance(status, tuple) else [status])
        yield name, response, right and words in response.text, *meter.spent()
    meter = Meter(service.web.pid)
    *earlier, last = (service.http.post(f"/login/link/{'0' * 48}") for _ in range(31))
    right = last.status_code == 429 != earlier[-1].status_code and "30" in last.text
    yield "31 failed sign-ins", last, right, *meter.spent()


def main():
    table, failed = Table("Past the limit", "Status", "CPU, s", "Memory, MB", "", box=None), False
    with (
        backends.SQLite() as backend,
        backend.fresh() as settings,
        FakeGitHub() as github,
        Processes(settings | github.environment()) as service,
    ):
        resource.prlimit(service.web.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        for name, response, right, seconds, growth in measured(service):
            cheap = seconds <= MAX_CPU_SECONDS and growth <= MAX_GROWTH_MB
            fault = ("" if cheap else "too costly") if right else f"wrong answer: {response.text[:200]}"
            failed |= bool(fault)
            table.add_row(name, str(response.status_code), f"{seconds:.2f}", f"{growth:.0f}", fault)
    Console(markup=False, width=160).print(table)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
