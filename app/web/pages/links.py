"""Links that lead out of Upheld: to GitHub, and to a team's tracing tool."""

import re

from app.db.transactions import Database
from app.web.pages.formats import segment
from app.workspaces.github_app import github_urls, load_github_app

_PLACEHOLDER = re.compile(r"\{(trace_id|run_id|agent)\}")


def github_url(db: Database) -> str:
    app = load_github_app(db)
    return app.web_url if app else github_urls(db.settings)[0]


def run_trace_link(template: str | None, agent: str, run_id: str, trace_id: str | None) -> str | None:
    if not template or ("{trace_id}" in template and not trace_id):
        return None
    return _filled(template, {"agent": agent, "run_id": run_id, "trace_id": trace_id or ""})


def agent_trace_link(template: str | None, agent: str) -> str | None:
    """Without a run's own parts, a trace's address is most often the list of traces."""
    return _filled(template, {"agent": agent}).rstrip("/") if template else None


def _filled(template: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: segment(values.get(found[1], "")), template)
