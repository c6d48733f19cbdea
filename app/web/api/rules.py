"""Outcome rules."""

from app.core.actors import Role
from app.core.inputs import RowId
from app.facts import rules
from app.reports.paging import Page, Paged, page_of
from app.web.api.endpoint import Api, Call

api = Api()


@api.endpoint("POST", "/rules", Role.ADMIN)
def set_rule(call: Call, body: rules.SentRule) -> rules.RuleView:
    """Make a rule. The same agent, template and key type again make its next version."""
    with call.db.write() as tx:
        return rules.set_rule(tx, call.actor, body)


@api.endpoint("GET", "/rules", Role.MEMBER)
def list_rules(call: Call, query: Paged) -> Page[rules.RuleView]:
    """List the rules that apply."""
    with call.db.read() as tx:
        return page_of(rules.list_rules(tx, call.actor), query)


@api.endpoint("DELETE", "/rules/{id}", Role.ADMIN)
def remove_rule(call: Call, id: RowId) -> None:
    """Stop applying a rule."""
    with call.db.write() as tx:
        rules.remove_rule(tx, call.actor, id)
