"""Coverage, rates and costs."""

from app.core.actors import Role
from app.reports.coverage import Coverage, CoverageQuery, coverage
from app.reports.hosted import FoundAgent, found_agents
from app.reports.next_step import Guide
from app.reports.paging import Page, Paged, page_of
from app.web.api.endpoint import Api, Call

api = Api()


@api.endpoint("GET", "/outcomes/coverage", Role.MEMBER)
def get_coverage(call: Call, query: CoverageQuery) -> Coverage:
    """Read coverage, rates and costs, in all and for each agent. `by` adds a comparison."""
    with call.db.read() as tx:
        return coverage(tx, call.actor, query, Guide(tx, call.db.settings, call.request.app.state.public_url))


@api.endpoint("GET", "/found-agents", Role.MEMBER)
def list_found_agents(call: Call, query: Paged) -> Page[FoundAgent]:
    """List the known agents that opened pull requests in the last 90 days, and that no agent measures yet."""
    with call.db.read() as tx:
        return page_of(found_agents(tx, call.actor), query)
