"""What is timed on a large workspace: the API's reads and writes, the pages and the commands."""

from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from bench.speed.workload import DAYS
from bench.speed.writes import Calls, writes_on
from tests.harness.processes import Processes

# A name in braces is filled in from the workspace. `agent-0` is the busiest agent.
READS = """
/outcomes/coverage /outcomes/coverage?agent=agent-0 /outcomes/coverage?by=version /outcomes/coverage?by=week
/outcomes/coverage?by=repository /outcomes/coverage?agent=agent-0&by=repository
/outcomes/coverage?since={last_month} /outcomes/coverage?until={last_month}
/outcomes/coverage?since={last_month}&by=week /outcomes/coverage?since={last_month}&agent=agent-0
/outcomes/coverage?since={last_month}&by=version /outcomes/coverage?since={last_month}&by=repository
/outcomes/coverage?since={month_before}&until={last_month} /runs?key_type=github_pr&agent=agent-150
/runs /runs?cursor={runs_cursor} /runs?agent=agent-150 /runs?source=record&success=false
/runs?maturity=provisional /runs?key_type=ticket /runs?key_type=ticket&source=webhook /runs?key_value={ticket}
/runs/{run} /changes /changes?cursor={changes_cursor} /comparison.csv
/reverts /reverts?status=unresolved /reverts/{revert} /repositories /found-agents
/agents /agents/agent-0 /agents/agent-0/setup /agents/agent-0/checks /agents/agent-0/judge
/rules /keys /members /github /work /openapi.json
""".split()  # noqa: SIM905
PAGES = """
/settings/outcomes /agents /agents?days=30&by=repository /agents/agent-0 /agents/agent-0?days=30
/agents/agent-0/setup /agents/agent-0/settings /agents/agent-0/checks
/runs /runs/{run} /reverts /reverts/{revert} /reverts/new /rules/new /settings/github /settings/repositories
/settings/members /settings/keys /workspaces /healthz /readyz /metrics
""".split()  # noqa: SIM905
COMMANDS = ("--help", "key list", "key create --role ingest", "export list", "work list", "login", "migrate")


def calls_on(service: Processes, turns: int) -> Calls:
    """Each may be made `turns` times. Reads come first, so that they meet the data as it was built."""
    tickets = service.get("/runs", key_type="ticket", limit=1000)["items"]
    unresolved = service.get("/reverts", status="unresolved")["items"]
    names = {
        "last_month": f"{datetime.now(UTC) - timedelta(days=DAYS / 6):%Y-%m-%dT%H:%M:%SZ}",
        "month_before": f"{datetime.now(UTC) - timedelta(days=DAYS / 3):%Y-%m-%dT%H:%M:%SZ}",
        "runs_cursor": service.get("/runs", limit=1000)["next_cursor"],
        "changes_cursor": service.get("/changes", limit=1000)["next_cursor"],
        "run": tickets[0]["id"],
        "ticket": tickets[0]["record_keys"]["ticket"][0],
        "revert": unresolved[0]["id"],
    }
    browser = service.client(headers={"Authorization": f"Bearer {service.api_key}"}, follow_redirects=True)
    browser.post(service.cli("login"), headers={"Sec-Fetch-Site": "same-origin"}).raise_for_status()
    browser.follow_redirects = False

    def get(client: Any, path: str) -> None:
        client.get(path.format_map(names)).raise_for_status()

    return {
        **{f"GET /api/v1{path}": partial(get, service.api, path) for path in READS},
        **{f"GET {path}": partial(get, browser, path) for path in PAGES},
        **writes_on(service, iter(tickets), names["revert"], turns),
        **{f"upheld {command}": partial(service.cli, *command.split()) for command in COMMANDS},
    }
