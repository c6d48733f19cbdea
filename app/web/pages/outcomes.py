"""The main page: the next step, coverage, GitHub and the rules."""

from starlette.responses import Response

from app.core.actors import Role
from app.core.github import FIRST_READ
from app.core.inputs import Flag, Id, Input
from app.facts.known_agents import measure_known_agent
from app.facts.rules import list_rules
from app.reports.coverage import CoverageQuery, coverage
from app.reports.hosted import found_agents
from app.reports.next_step import Guide
from app.reports.repositories import list_repositories
from app.web.pages.formats import segment
from app.web.pages.page import Pages, Visit

pages = Pages()
_MOST_AGENTS = 25


class Shown(Input):
    all: Flag = False


@pages.get("/settings/outcomes")
def show_outcomes(visit: Visit, query: Shown) -> Response:
    with visit.db.read() as tx:
        guide = Guide(tx, visit.db.settings, "")
        return visit.render(
            "outcomes.html",
            numbers=coverage(tx, visit.actor, CoverageQuery(), guide),
            found=found_agents(tx, visit.actor),
            has_app=guide.has_app,
            repositories=list_repositories(tx, visit.actor),
            most_agents=None if query.all else _MOST_AGENTS,
            rules=list_rules(tx, visit.actor),
        )


@pages.post("/found-agents/{name}/measure", Role.MEMBER, show_outcomes)
def measure_found_agent(visit: Visit, name: Id) -> Response:
    with visit.db.write() as tx:
        page = f"/agents/{segment(measure_known_agent(tx, visit.actor, name).name)}"
    return visit.redirect(
        f"{page}?days={FIRST_READ.days}", "Each of this agent's pull requests is now a run."
    )
