"""Outcome rules. Editing one makes its next version, and relabels the agent's runs."""

from datetime import datetime
from typing import Annotated

import msgspec
from sqlmodel import col, select

from app.core.actors import Actor, Role
from app.core.errors import Invalid, NotFound
from app.core.facts import Side, Template
from app.core.inputs import Flag, Id, Input, Name, Word
from app.core.keys import GITHUB_PR, GITHUB_TYPES, read_type
from app.core.labels import default_outcome
from app.core.sources.rules import CRITERIA
from app.db.tables.workspaces import Agent, RuleVersion
from app.db.transactions import Tx
from app.facts.agents import locked_agent, relabel_agent
from app.facts.outcomes import DEFAULT_EVENT_SOURCE

_GITHUB = "github"
DEFAULT_OUTCOMES = {Template.CODING: ("kept", "not_kept"), Template.SUPPORT: ("resolved", "reopened")}


class SentSide(Input):
    success: Flag
    outcome: Name | None = None


class SentRule(Input):
    """Leave out both sides for the template's usual labels. Otherwise one not given writes nothing."""

    agent: Id
    template: Annotated[Template, Word]
    key_type: Name | None = None
    event_source: Annotated[Name, Word] | None = None
    on_pass: SentSide | None = None
    on_fail: SentSide | None = None


class RuleView(msgspec.Struct):
    id: int
    version: int
    agent: str
    template: Template
    key_type: str
    event_source: str
    on_pass: Side | None
    on_fail: Side | None
    criterion: str
    created_at: datetime
    created_by: str


def set_rule(tx: Tx, actor: Actor, sent: SentRule) -> RuleView:
    actor.require(Role.ADMIN, "manage rules")
    key_type, event_source = _reads(sent)
    agent = locked_agent(tx, actor, sent.agent)
    same = select(RuleVersion).where(
        RuleVersion.agent_id == agent.id,
        RuleVersion.template == sent.template,
        RuleVersion.key_type == key_type,
    )
    last = tx.exec(same.order_by(col(RuleVersion.version).desc())).first()
    if last and not last.retired_at:
        last.retired_at, last.retired_by = tx.now, actor.name
    on_pass, on_fail = _sides(sent)
    rule = RuleVersion(
        rule_id=(last.rule_id or last.id) if last else None,
        workspace_id=actor.workspace_id,
        agent_id=agent.id,
        template=sent.template,
        key_type=key_type,
        version=last.version + 1 if last else 1,
        event_source=event_source,
        on_pass=_stored(on_pass),
        on_fail=_stored(on_fail),
        created_at=tx.now,
        created_by=actor.name,
    )
    tx.add(rule)
    relabel_agent(tx, agent)
    return _view(rule, agent)


def remove_rule(tx: Tx, actor: Actor, rule_id: int) -> None:
    """Its versions are kept, and none of them applies any more."""
    actor.require(Role.ADMIN, "manage rules")
    tx.lock_workspace(actor.workspace_id)
    for rule, agent in _current(tx, actor):
        if (rule.rule_id or rule.id) == rule_id:
            rule.retired_at, rule.retired_by = tx.now, actor.name
            relabel_agent(tx, agent)
            return
    raise NotFound(f"This workspace has no rule {rule_id}. Take the id from its list of rules.")


def list_rules(tx: Tx, actor: Actor) -> list[RuleView]:
    actor.require(Role.MEMBER, "read rules")
    return [_view(rule, agent) for rule, agent in _current(tx, actor)]


def _view(rule: RuleVersion, agent: Agent) -> RuleView:
    named = {
        "id": rule.rule_id or rule.id,
        "agent": agent.name,
        "criterion": CRITERIA[Template(rule.template)],
    }
    return msgspec.convert(rule.model_dump() | named, RuleView)


def _current(tx: Tx, actor: Actor) -> list[tuple[RuleVersion, Agent]]:
    mine = select(RuleVersion, Agent).join(Agent).where(RuleVersion.workspace_id == actor.workspace_id)
    current = mine.where(col(RuleVersion.retired_at).is_(None))
    return list(tx.exec(current.order_by(col(Agent.name), col(RuleVersion.id))))


def _reads(sent: SentRule) -> tuple[str, str]:
    """The rule's key type and event source."""
    if sent.template is Template.SUPPORT:
        if sent.key_type is None:
            raise Invalid("key_type: is required for a support rule; name the runs' key, such as ticket.")
        return read_type(sent.key_type), sent.event_source or DEFAULT_EVENT_SOURCE
    key_type = read_type(sent.key_type or GITHUB_PR)
    if key_type not in GITHUB_TYPES:
        raise Invalid("key_type: a coding rule reads pull requests; use github_pr or github_branch.")
    if sent.event_source not in (None, _GITHUB):
        raise Invalid("event_source: a coding rule reads GitHub; use github.")
    return key_type, _GITHUB


def _sides(sent: SentRule) -> tuple[SentSide | None, SentSide | None]:
    if sent.model_fields_set & {"on_pass", "on_fail"}:
        return sent.on_pass, sent.on_fail
    passed, failed = DEFAULT_OUTCOMES[sent.template]
    return SentSide(success=True, outcome=passed), SentSide(success=False, outcome=failed)


def _stored(side: SentSide | None) -> dict[str, object] | None:
    return (
        {"success": side.success, "outcome": side.outcome or default_outcome(side.success)} if side else None
    )
