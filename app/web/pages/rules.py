"""Making, editing and removing outcome rules."""

from typing import Annotated, Literal

from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import NotFound
from app.core.facts import Template
from app.core.inputs import Id, Input, Name, RowId, Word
from app.core.sources.rules import CRITERIA
from app.facts.rules import DEFAULT_OUTCOMES, RuleView, SentRule, SentSide, list_rules, remove_rule, set_rule
from app.web.pages.page import Pages, Visit
from app.workspaces.agents import list_agents

pages = Pages()
_PANEL = "/settings/outcomes"
Writes = Annotated[Literal["success", "failure", "nothing"], Word]


class ForAgent(Input):
    agent: Id | None = None


class RuleForm(Input):
    agent: Id
    template: Annotated[Template, Word]
    key_type: Name | None = None
    event_source: Annotated[Name, Word] | None = None
    on_pass: Writes = "success"
    pass_outcome: Name | None = None
    on_fail: Writes = "failure"
    fail_outcome: Name | None = None

    def sent(self) -> SentRule:
        passed, failed = DEFAULT_OUTCOMES[self.template]
        return SentRule(
            **self.model_dump(include={"agent", "template", "key_type", "event_source"}),
            on_pass=_side(self.on_pass, self.pass_outcome or (passed if self.on_pass == "success" else None)),
            on_fail=_side(self.on_fail, self.fail_outcome or (failed if self.on_fail == "failure" else None)),
        )


@pages.get("/rules/new", Role.ADMIN)
def show_new_rule(visit: Visit, query: ForAgent) -> Response:
    with visit.db.read() as tx:
        agents = [agent.name for agent in list_agents(tx, visit.actor)]
    return visit.render("rule.html", rule=None, agents=agents, agent=query.agent, criteria=CRITERIA)


@pages.post("/rules/new", Role.ADMIN, show_new_rule)
def add_rule(visit: Visit, form: RuleForm) -> Response:
    return _save(visit, form)


@pages.get("/rules/{id}", Role.ADMIN)
def show_rule(visit: Visit, id: RowId) -> Response:
    return visit.render("rule.html", rule=_rule(visit, id))


@pages.post("/rules/{id}", Role.ADMIN, show_rule)
def edit_rule(visit: Visit, id: RowId, form: RuleForm) -> Response:
    _rule(visit, id)
    return _save(visit, form)


@pages.post("/rules/{id}/remove", Role.ADMIN)
def remove(visit: Visit, id: RowId) -> Response:
    with visit.db.write() as tx:
        remove_rule(tx, visit.actor, id)
    return visit.redirect(_PANEL, "The rule is removed, and its labels with it.")


def _save(visit: Visit, form: RuleForm) -> Response:
    with visit.db.write() as tx:
        rule = set_rule(tx, visit.actor, form.sent())
    return visit.redirect(_PANEL, f"The {rule.template} rule is saved, as version {rule.version}.")


def _rule(visit: Visit, rule_id: int) -> RuleView:
    with visit.db.read() as tx:
        for rule in list_rules(tx, visit.actor):
            if rule.id == rule_id:
                return rule
    raise NotFound(f"This workspace has no rule {rule_id}. Its rules are on the Outcomes page.")


def _side(writes: str, outcome: str | None) -> SentSide | None:
    return None if writes == "nothing" else SentSide(success=writes == "success", outcome=outcome)
