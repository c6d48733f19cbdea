"""CSV files. The pages offer the same ones."""

from collections.abc import Iterator

from starlette.responses import Response, StreamingResponse

from app.core.actors import Actor, Role
from app.db.transactions import Database
from app.reports import spreadsheets
from app.reports.coverage import CoverageQuery, coverage
from app.reports.next_step import Guide
from app.reports.runs import RunCriteria
from app.web.api.endpoint import Api, Call

api = Api()
CSV = "text/csv"


@api.endpoint("GET", "/runs.csv", Role.MEMBER, CSV)
def download_runs(call: Call, query: RunCriteria) -> Response:
    """Download every run that passes the filters, newest first, with its winning label."""
    return runs_file(call.db, call.actor, query)


@api.endpoint("GET", "/comparison.csv", Role.MEMBER, CSV)
def download_comparison(call: Call, query: CoverageQuery) -> Response:
    """Download coverage, rates and costs: a row for each agent, or for each group that `by` makes."""
    return comparison_file(call.db, call.actor, query)


def runs_file(db: Database, actor: Actor, query: RunCriteria) -> Response:
    return _file("runs", spreadsheets.runs_csv(db, actor, query))


def comparison_file(db: Database, actor: Actor, query: CoverageQuery) -> Response:
    with db.read() as tx:
        found = coverage(tx, actor, query, Guide(tx, db.settings, ""))
    return _file(f"by-{query.by or 'agent'}", spreadsheets.comparison_csv(found, query.by))


def _file(name: str, pieces: Iterator[str]) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="upheld-{name}.csv"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(pieces, headers=headers, media_type=CSV)
