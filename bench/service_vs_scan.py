"""Serves a stretch of a real history to the real service, and compares its verdicts with `upheld scan`'s."""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.score_scan import scan_command
from tests.fakes.github import FakeGitHub
from tests.harness.processes import Processes

Verdicts = dict[tuple[str, int], str]
"""The kind, or `verified`, of each reverting commit and target pull request."""


def served(clone: Path, head: str, landings: int, name: str) -> tuple[Verdicts, set[int]]:
    """The service's verdicts, and the pull requests that it was shown."""
    newest = int(subprocess.check_output(["git", "-C", clone, "log", "-1", "--format=%ct", head]))
    shift = datetime.now(UTC) - timedelta(hours=1) - datetime.fromtimestamp(newest, UTC)
    with FakeGitHub() as github, TemporaryDirectory() as folder:
        github.drop_webhooks()
        repo = github.repo(name)
        pulls = repo.import_history(clone, head, landings=landings, shift=shift)
        with Processes({**github.environment(), "UPHELD_DATA_DIR": folder}) as upheld:
            # A first read covers 90 days, and any older pull request that a run names.
            runs = [
                {"id": f"run-{pull.number}", "agent": "all", "record_keys": {"github_pr": pull.key}}
                for pull in pulls
            ]
            for start in range(0, len(runs), 1000):
                upheld.api.post("/runs", json=runs[start : start + 1000]).raise_for_status()
            started = time.monotonic()
            upheld.cli("connect", repo.installation.id)
            upheld.wait_for(lambda: time.sleep(1) or upheld.repository(repo)["synced_at"], seconds=1800)
            print(f"The first sync of {len(pulls):,} pull requests took {time.monotonic() - started:.0f} s.")
            found = upheld.items("/reverts")
    verdicts = {
        (each["commit"], int(each["pull_request"].partition("#")[2])): each["kind"] or "verified"
        for each in found
        if each["pull_request"]
    }
    return verdicts, {pull.number for pull in pulls}


def scanned(clone: Path, head: str, landings: int) -> Verdicts:
    found = json.loads(subprocess.check_output(scan_command(clone, head, landings)))["reverts"]
    return {(each["commit"], each["target_pr"]): each["kind"] or "verified" for each in found}


def compare(by_scan: str | None, by_service: str | None) -> str:
    if by_scan == by_service:
        return "same"
    if by_service == "verified" or by_scan is None:
        return "better"
    return "worse" if by_scan == "verified" or by_service is None else "another kind"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "clone", type=Path, help="with refs/pull/*, the service also gets the original commits"
    )
    parser.add_argument("name", help="the repository's owner/name, as its messages spell it")
    parser.add_argument("--head", default="HEAD")
    parser.add_argument("--landings", type=int, default=1000)
    arguments = parser.parse_args()
    stretch = (arguments.clone, arguments.head, arguments.landings)
    service, numbers = served(*stretch, arguments.name)
    scan = {pair: verdict for pair, verdict in scanned(*stretch).items() if pair[1] in numbers}
    counts: Counter[str] = Counter()
    for pair in sorted(scan.keys() | service.keys()):
        outcome = compare(scan.get(pair), service.get(pair))
        counts[outcome] += 1
        if outcome != "same":
            print(
                f"{outcome}: {pair[0][:10]} on #{pair[1]}: scan {scan.get(pair)}, service {service.get(pair)}"
            )
    print(
        ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("same", "better", "another kind", "worse"))
    )
    sys.exit(1 if counts["worse"] or not counts["same"] else 0)


if __name__ == "__main__":
    main()
