"""What success means for an agent, in its four steps, and the agent's other settings."""

from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator, Field
from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import Invalid
from app.core.facts import Template
from app.core.inputs import Flag, Id, Input, Text, parse
from app.core.sources.rules import DEFINITIONS
from app.facts.agents import AgentPatch, set_agent
from app.reports.judge import judge_status
from app.reports.next_step import Guide
from app.reports.setup import setup_of
from app.web.pages.formats import segment
from app.web.pages.page import Pages, Visit
from app.workspaces.agents import get_agent

pages = Pages()


def _percentage(typed: object) -> object:
    if not isinstance(typed, str):
        return typed
    if typed.strip().startswith(("0.", ".")) and "%" not in typed:
        raise ValueError("is a percentage; write 90 for nine in ten, or add % if you mean less than 1%")
    return typed.strip().removesuffix("%").strip()


class Definition(Input):
    """The numbers stay text here, since `AgentPatch` has their rules."""

    template: Template | None = None
    success_definition: Text | None = None
    target_rate: Annotated[Annotated[Decimal, Field(ge=0, le=100)] | None, BeforeValidator(_percentage)] = (
        None
    )
    window_days: Text | None = None
    min_outcomes: Text | None = None

    def words(self, stored: str | None) -> str | None:
        """Words that were just typed come first, and then the template."""
        if self.template and self.success_definition in (None, stored):
            return DEFINITIONS[self.template]
        return self.success_definition


class Connections(Input):
    """A box that is not ticked sends nothing."""

    github_authors: Text | None = None
    github_branch_prefixes: Text | None = None
    trace_url: Text | None = None
    sample_checks: Flag = False


class Inference(Input):
    infer_outcomes: Flag = False
    infer_daily_cap: Text | None = None


@pages.get("/agents/{name}/setup")
def show_setup(visit: Visit, name: Id) -> Response:
    with visit.db.read() as tx:
        setup = setup_of(tx, visit.actor, name, Guide(tx, visit.db.settings, ""))
        agent = get_agent(tx, visit.actor, name)
        return visit.render("agent_setup.html", agent=agent, setup=setup, definitions=DEFINITIONS)


@pages.post("/agents/{name}/setup", Role.MEMBER, show_setup)
def define_success(visit: Visit, name: Id, form: Definition) -> Response:
    with visit.db.write() as tx:
        if not (words := form.words(get_agent(tx, visit.actor, name).success_definition)):
            raise Invalid("success_definition: is empty. Write what success means, or choose a template.")
        target = None if form.target_rate is None else float(form.target_rate / 100)
        fields = form.model_dump(exclude={"template"}) | {"success_definition": words, "target_rate": target}
        set_agent(tx, visit.actor, name, parse(AgentPatch, fields))
    return visit.redirect(f"/agents/{segment(name)}/setup", "The definition of success is saved.")


@pages.get("/agents/{name}/settings")
def show_settings(visit: Visit, name: Id) -> Response:
    with visit.db.read() as tx:
        judge = judge_status(tx, visit.actor, name, visit.db.settings)
        return visit.render("agent_settings.html", agent=get_agent(tx, visit.actor, name), judge=judge)


@pages.post("/agents/{name}/settings", Role.MEMBER, show_settings)
def save_connections(visit: Visit, name: Id, form: Connections) -> Response:
    return _save(visit, name, form)


@pages.post("/agents/{name}/inference", Role.ADMIN, show_settings)
def save_inference(visit: Visit, name: Id, form: Inference) -> Response:
    return _save(visit, name, form)


def _save(visit: Visit, name: str, form: Input) -> Response:
    with visit.db.write() as tx:
        get_agent(tx, visit.actor, name)
        set_agent(tx, visit.actor, name, parse(AgentPatch, form.model_dump()))
    return visit.redirect(f"/agents/{segment(name)}/settings", "The settings are saved.")
