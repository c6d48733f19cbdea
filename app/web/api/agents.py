"""Agents, and what success means for each."""

import msgspec

from app.core.actors import Role
from app.core.inputs import Id
from app.db.tables.workspaces import Agent
from app.facts.agents import AgentPatch, set_agent
from app.facts.known_agents import measure_known_agent
from app.reports.next_step import Guide
from app.reports.paging import Page, Paged, page_of
from app.reports.setup import Setup, setup_of
from app.web.api.endpoint import Api, Call
from app.workspaces import agents

api = Api()


class AgentView(msgspec.Struct):
    name: str
    window_days: float
    success_definition: str | None
    target_rate: float | None
    min_outcomes: int
    infer_outcomes: bool
    infer_daily_cap: int
    sample_checks: bool
    github_authors: list[str]
    github_branch_prefixes: list[str]
    trace_url: str | None


@api.endpoint("GET", "/agents", Role.MEMBER)
def list_agents(call: Call, query: Paged) -> Page[AgentView]:
    """List agents by name."""
    with call.db.read() as tx:
        return page_of([_view(agent) for agent in agents.list_agents(tx, call.actor)], query)


@api.endpoint("GET", "/agents/{name}", Role.MEMBER)
def get_agent(call: Call, name: Id) -> AgentView:
    """Read an agent's settings."""
    with call.db.read() as tx:
        return _view(agents.get_agent(tx, call.actor, name))


@api.endpoint("PUT", "/agents/{name}", Role.MEMBER)
def put_agent(call: Call, name: Id, body: AgentPatch) -> AgentView:
    """Change an agent's settings, creating it if it is new. Only an admin manages inferred outcomes."""
    with call.db.write() as tx:
        return _view(set_agent(tx, call.actor, name, body))


@api.endpoint("GET", "/agents/{name}/setup", Role.MEMBER)
def get_setup(call: Call, name: Id) -> Setup:
    """Read an agent's set-up link, and which of the four steps are done."""
    with call.db.read() as tx:
        return setup_of(tx, call.actor, name, Guide(tx, call.db.settings, call.request.app.state.public_url))


@api.endpoint("POST", "/found-agents/{name}/measure", Role.MEMBER)
def measure_found_agent(call: Call, name: Id) -> AgentView:
    """Give a known agent its usual logins and branches, so that each of its pull requests becomes a run."""
    with call.db.write() as tx:
        return _view(measure_known_agent(tx, call.actor, name))


def _view(agent: Agent) -> AgentView:
    view = msgspec.convert(agent, AgentView, from_attributes=True)
    view.window_days = int(view.window_days) if view.window_days.is_integer() else view.window_days
    return view
