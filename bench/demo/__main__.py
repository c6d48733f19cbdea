"""Shows Upheld at work on made-up data, beside a fake GitHub. Nothing leaves this machine or is kept."""

import argparse
import signal
import sys
from contextlib import suppress
from tempfile import TemporaryDirectory

from rich.console import Console

from bench.demo import present
from bench.demo.past import Past
from tests.fakes.github import FakeGitHub
from tests.harness.processes import Processes


def main():
    parser = argparse.ArgumentParser("python -m bench.demo", description=__doc__)
    parser.add_argument("--port", type=int, help="the port to serve on; a free one unless given")
    port = parser.parse_args().port
    console = Console(highlight=False, soft_wrap=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    with TemporaryDirectory(prefix="upheld-demo-") as folder, FakeGitHub() as github:
        console.print("Making up ten weeks of a team's work, and starting Upheld beside a fake GitHub.")
        past = Past(github)
        settings = github.environment() | {"UPHELD_DATA_DIR": folder, "UPHELD_SYNC_SECONDS": 30}
        with Processes(settings, github, port=port) as upheld:
            past.tell(upheld)
            upheld.connect(*past.repos)
            upheld.wait_for(lambda: all(each["synced_at"] for each in upheld.items("/repositories")))
            console.print(upheld.coverage()["summary"])
            present.play(upheld, past.repos[0], console)
            console.print(
                f"\nThe API is at {upheld.url}/api/v1, and this is an admin's key: {upheld.api_key}"
            )
            console.print(f"Sign in, once, at {upheld.cli('login')}")
            while True:
                console.print("Press Enter for another link, or Ctrl-C to stop and delete it all.")
                if not sys.stdin.readline():
                    signal.pause()
                console.print(f"Sign in, once, at {upheld.cli('login')}")


with suppress(KeyboardInterrupt):
    main()
