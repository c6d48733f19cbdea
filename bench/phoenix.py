"""Runs a real Arize Phoenix, installed in an environment of its own:

    python -m venv DIR && DIR/bin/pip install arize-phoenix==20.26.1 'opentelemetry-sdk<1.46'

Its gRPC port binds every interface, so the whole command is moved to a network that has only loopback.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2

PORT = 6006


def enter_private_network() -> None:
    """Start this command again in a network namespace. Needs Linux, `unshare` and `ip`."""
    if os.environ.get("BENCH_PRIVATE_NETWORK"):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    else:
        command = ["unshare", "--net", "--map-root-user", sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, {**os.environ, "BENCH_PRIVATE_NETWORK": "1"})


@contextmanager
def running_phoenix(environment: Path, folder: Path) -> Iterator[str]:
    """Yields its URL."""
    if not os.environ.get("BENCH_PRIVATE_NETWORK"):
        raise RuntimeError("Call enter_private_network() first.")
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(PORT),
        "PHOENIX_WORKING_DIR": str(folder),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    }
    with serving(
        [str(environment / "bin" / "phoenix"), "serve"], settings, PORT, folder / "phoenix.log"
    ) as url:
        yield url


@contextmanager
def serving(command: list[str], settings: dict[str, str], port: int, log: Path) -> Iterator[str]:
    """Runs a server, and yields its URL once it answers /healthz."""
    url = f"http://127.0.0.1:{port}"
    with (
        log.open("w") as out,
        subprocess.Popen(command, env=os.environ | settings, stdout=out, stderr=out) as server,
    ):
        try:
            while not _is_up(url):
                if server.poll() is not None:
                    raise RuntimeError(f"{command[0]} ended:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


def _is_up(url: str) -> bool:
    try:
        return httpx2.get(f"{url}/healthz").is_success
    except httpx2.TransportError:
        return False
