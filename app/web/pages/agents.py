"""The list of agents, and an agent's page: its rates, costs, charts and comparisons."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import Response

from app.core.actors import Role
from app.core.inputs import Id, Input, Whole, Word
from app.core.sources.rules import DEFINITIONS
from app.facts.agents import AgentPatch, set_agent
from app.reports.coverage import CoverageQuery, coverage
from app.reports.hosted import found_agents
from app.reports.judge import judge_status
from app.reports.next_step import Guide
from app.reports.other_pulls import pooled
from app.reports.setup import setup_of
from app.reports.versions import oldest_first
from app.web.api.spreadsheets import comparison_file
from app.web.pages.charts import charts_of
from app.web.pages.formats import segment
from app.web.pages.links import agent_trace_link
from app.web.pages.page import Pages, Visit
from app.workspaces.agents import get_agent

pages = Pages()


class Period(Input):
    days: Annotated[int, Field(ge=1, le=3660), Whole] | None = None

    def since(self) -> datetime | None:
        return datetime.now(UTC) - timedelta(days=self.days) if self.days else None


class Compared(Period):
    by: Annotated[Literal["repository", "week"], Word] | None = None


class NewAgent(Input):
    name: Id


@pages.get("/agents")
def show_agents(visit: Visit, query: Compared) -> Response:
    wanted = CoverageQuery(since=query.since(), by=query.by)
    with visit.db.read() as tx:
        numbers = coverage(tx, visit.actor, wanted, Guide(tx, visit.db.settings, ""))
        found = found_agents(tx, visit.actor)
    return visit.render("agents.html", numbers=numbers, found=found, query=query, since=wanted.since)


@pages.post("/agents", Role.MEMBER, show_agents)
def add_agent(visit: Visit, form: NewAgent) -> Response:
    with visit.db.write() as tx:
        set_agent(tx, visit.actor, form.name, AgentPatch())
    return visit.redirect(f"/agents/{segment(form.name)}/setup")


@pages.get("/comparison.csv")
def download_comparison(visit: Visit, query: CoverageQuery) -> Response:
    return comparison_file(visit.db, visit.actor, query)


@pages.get("/agents/{name}")
def show_agent(visit: Visit, name: Id, query: Period) -> Response:
    since = query.since()
    with visit.db.read() as tx:
        agent, guide = get_agent(tx, visit.actor, name), Guide(tx, visit.db.settings, "")
        found = {
            by: coverage(tx, visit.actor, CoverageQuery(agent=name, since=since, by=by), guide)
            for by in ("version", "repository", "week")
        }
        numbers, groups = found["week"], {by: found[by].groups or [] for by in found}
        groups["version"] = oldest_first(tx, agent, groups["version"])
        others = pooled(filter(None, (group.other_pull_requests for group in groups["repository"])))
        return visit.render(
            "agent.html",
            agent=agent,
            setup=setup_of(tx, visit.actor, name, guide),
            definitions=DEFINITIONS,
            numbers=numbers,
            groups=groups,
            others=others,
            charts=charts_of(groups["week"], groups["version"], numbers.has_pull_requests, agent.target_rate),
            judge=judge_status(tx, visit.actor, name, visit.db.settings) if agent.infer_outcomes else None,
            trace_link=agent_trace_link(agent.trace_url, name),
            query=query,
            since=since,
        )
