"""Reports one run from a GitHub Actions job, with the SDK beside it. Every problem is a warning."""

import json
import logging
import math
import os
import re
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "sdk" / "src"))

from upheld.sender import Sender, log

PATIENCE_SECONDS = 20


class Annotation(logging.Formatter):
    """A line end in a message would let the rest of it pass for a workflow command."""

    def format(self, record: logging.LogRecord) -> str:
        text = record.getMessage().replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
        return f"::warning title=Upheld::{text}"


def main() -> None:
    run = describe_run()
    sender = Sender()
    sender.submit(run)
    if sender.flush(PATIENCE_SECONDS):
        print(f"Reported run {run['id']} to Upheld.")
    else:
        log.warning("Run %s was not reported.", run["id"])
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        print(f"run-id={run['id']}", file=outputs)


def describe_run() -> dict[str, Any]:
    result = read_result(given("EXECUTION_FILE"))
    ended = datetime.now(timezone.utc)
    duration = timedelta(milliseconds=amount("duration_ms", result.get("duration_ms")) or 0)
    run = {
        "id": given("RUN_ID") or default_id(),
        "agent": given("AGENT"),
        "version": given("VERSION") or None,
        "status": "failed" if result.get("is_error") else "completed",
        "error": result.get("subtype") if result.get("is_error") else None,
        "started_at": (ended - duration).isoformat(),
        "ended_at": ended.isoformat(),
        "cost_usd": amount("The cost", given("COST_USD").removeprefix("$") or result.get("total_cost_usd")),
        "record_keys": record_keys(),
    }
    return {field: value for field, value in run.items() if value is not None}


def given(name: str) -> str:
    return re.sub(r"[\r\n]+", " ", os.environ.get(f"INPUT_{name}", "").strip())


def default_id() -> str:
    """A second attempt and each leg of a matrix are runs of their own, with costs of their own."""
    parts = [os.getenv(name) for name in ("GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB", "JOB_INDEX")]
    return "-".join(filter(None, ["gha", *parts, given("AGENT")]))[:256]


def record_keys() -> dict[str, str]:
    """The pull request that started the workflow is no default: the agent may only have reviewed it."""
    repository, pull, branch = given("REPOSITORY"), given("PULL_REQUEST"), given("BRANCH")
    if pull.removeprefix("#").isdecimal():
        return {"github_pr": f"{repository}#{pull.removeprefix('#')}"}
    if pull:
        return {"github_pr": pull}
    if branch:
        return {"github_branch": f"{repository}:{branch.removeprefix('refs/heads/')}"}
    log.warning("Neither pull-request nor branch is set, so GitHub cannot label this run.")
    return {}


def read_result(path: str) -> dict[str, Any]:
    """claude-code-action writes an array, `--output-format json` one object, `stream-json` one a line."""
    if not path:
        return {}
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        try:
            messages = json.loads(text)
        except ValueError:
            messages = json.loads(text.strip().rpartition("\n")[2])
    except (OSError, ValueError) as problem:
        log.warning("The execution-file %s cannot be read: %s", path, problem)
        return {}
    for message in reversed(messages if isinstance(messages, list) else [messages]):
        if isinstance(message, dict) and message.get("type") == "result":
            return message
    log.warning("The execution-file %s holds no result.", path)
    return {}


def amount(name: str, value: Any) -> float | None:
    if value is None:
        return None
    try:
        if 0 <= float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    log.warning("%s is left out: %r is not a number such as 0.42.", name, value)
    return None


if __name__ == "__main__":
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(Annotation())
    log.addHandler(handler)
    main()
