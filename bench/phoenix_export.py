"""Checks the Phoenix export against a real Phoenix: `python -m bench.phoenix_export ENVIRONMENT`.

`bench/phoenix.py` says how to make that environment.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from bench.phoenix import enter_private_network, running_phoenix, serving
from tests import otlp

UPHELD = str(Path(sys.executable).with_name("upheld"))
PROJECT = "shop agents"


def command(*words: str) -> str:
    return subprocess.run(
        [UPHELD, *words], input="", capture_output=True, text=True, check=True
    ).stdout.strip()


def check(upheld: httpx2.Client, phoenix: httpx2.Client) -> None:
    def send_trace(to: httpx2.Client, number: int) -> None:
        root = otlp.span(number, None, {"upheld.run_id": f"run-{number}"}, trace=number)
        resource = {"service.name": "fixer", "openinference.project.name": PROJECT}
        body = otlp.as_protobuf(otlp.request(root, resource=resource))
        to.post(
            "/v1/traces", content=body, headers={"content-type": "application/x-protobuf"}
        ).raise_for_status()

    def label(number: int, success: bool, outcome: str) -> None:
        upheld.post(
            f"/v1/runs/run-{number}/outcome", json={"success": success, "outcome": outcome}
        ).raise_for_status()

    def expect(what: str, *wanted: tuple[str, str, int]) -> None:
        query = {"trace_ids": [otlp.trace_id(number) for number in (1, 2)]}
        for _ in range(120):
            answer = phoenix.get(f"/v1/projects/{PROJECT}/trace_annotations", params=query)
            notes = answer.json()["data"] if answer.is_success else None
            found = notes and sorted(
                (n["identifier"], n["result"]["label"], n["result"]["score"]) for n in notes
            )
            if found == list(wanted):
                print(f"ok: {what}")
                return
            time.sleep(0.5)
        sys.exit(f"FAILED: {what}. Phoenix has {found}.\n{command('export', 'list')}")

    for number in (1, 2):
        send_trace(upheld, number)
        label(number, True, "merged")
    send_trace(phoenix, 2)
    expect("a trace that Phoenix lacks holds up no other", ("run-2", "merged", 1))
    send_trace(phoenix, 1)
    expect("a late trace gets its annotation", ("run-1", "merged", 1), ("run-2", "merged", 1))
    label(1, False, "reverted")
    expect("a new label replaces the old", ("run-1", "reverted", 0), ("run-2", "merged", 1))
    upheld.delete("/v1/runs/run-1").raise_for_status()
    expect("erasing a run deletes its annotation, and no other", ("run-2", "merged", 1))


def main(environment: Path) -> None:
    enter_private_network()
    with tempfile.TemporaryDirectory() as name, running_phoenix(environment, Path(name)) as phoenix_url:
        os.environ.update(UPHELD_DATA_DIR=f"{name}/upheld", DATABASE_URL="", REDIS_URL="")
        headers = {"authorization": f"Bearer {command('key', 'create', '--role', 'admin')}"}
        command("export", "add", "phoenix", phoenix_url)
        with (
            serving([UPHELD, "serve", "--port", "8000"], {}, 8000, Path(name, "upheld.log")) as url,
            httpx2.Client(base_url=f"{url}/api", headers=headers, timeout=60) as upheld,
            httpx2.Client(base_url=phoenix_url, timeout=60) as phoenix,
        ):
            check(upheld, phoenix)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
