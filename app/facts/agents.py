"""Changing what success means for an agent. Its runs' labels follow."""

import re
from typing import Annotated, Any

import msgspec
import sqlalchemy as sa
from pydantic import AfterValidator, BeforeValidator, Field

from app.core.actors import Actor, Role
from app.core.errors import Invalid
from app.core.facts import WindowChange
from app.core.inputs import Flag, Input, Name, Numeric, Text, Whole
from app.core.jobs import Kind
from app.db.tables.judge import Stage, judgements
from app.db.tables.labels import labels
from app.db.tables.runs import run_texts
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.facts.settling import BATCH, settle_numbered
from app.workspaces.agents import ensure_agents

_CLEARABLE = ("success_definition", "target_rate", "trace_url")
_HOSTING = ("github_authors", "github_branch_prefixes")
_LOGIN = re.compile(
    r"(?:@|https?://[^/]+/(?P<app>apps/)?)?(?P<login>[\w.-]+(?:\[bot\])?)/?", re.IGNORECASE | re.ASCII
)


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _login(text: str) -> str:
    if not (match := _LOGIN.fullmatch(text)):
        raise ValueError("must be a GitHub login, such as devin-ai-integration[bot]")
    return match["login"] + ("[bot]" if match["app"] else "")


def _prefix(text: str) -> str:
    if not (prefix := text.removeprefix("refs/heads/").rstrip("*")):
        raise ValueError("must be the start of a branch's name, such as devin/")
    return prefix


def _trace_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/{}]+\S*", text, re.IGNORECASE):
        raise ValueError("must be a URL such as https://traces.example.com/trace/{trace_id}")
    return text


_LIST = (Field(max_length=100), BeforeValidator(_listed))


class AgentPatch(Input):
    """Only the fields given change. Null clears a definition, a target, a list or a link."""

    window_days: Annotated[float, Field(ge=0, le=365), Numeric] | None = None
    success_definition: Annotated[Text, Field(max_length=10_000)] | None = None
    target_rate: Annotated[float, Field(ge=0, le=1), Numeric] | None = None
    min_outcomes: Annotated[int, Field(ge=0, le=10**9), Whole] | None = None
    infer_outcomes: Flag | None = None
    infer_daily_cap: Annotated[int, Field(ge=0, le=10**6), Whole] | None = None
    sample_checks: Flag | None = None
    github_authors: Annotated[list[Annotated[Name, AfterValidator(_login)]], *_LIST] | None = None
    github_branch_prefixes: Annotated[list[Annotated[Name, AfterValidator(_prefix)]], *_LIST] | None = None
    trace_url: Annotated[Text, Field(max_length=2000), AfterValidator(_trace_url)] | None = None
    name: Name | None = Field(default=None, description="If given, the same as in the path.")


def set_agent(tx: Tx, actor: Actor, name: str, patch: AgentPatch) -> Agent:
    actor.require(Role.MEMBER, "define success")
    if patch.name not in (None, name):
        raise Invalid("name: an agent cannot be renamed. Leave it out.")
    agent = locked_agent(tx, actor, name)
    changes = {field: value for field, value in _given(patch).items() if value != getattr(agent, field)}
    if changes.keys() & {"infer_outcomes", "infer_daily_cap"}:
        actor.require(Role.ADMIN, "manage inferred outcomes")
    if "window_days" in changes:
        change = WindowChange(tx.now, actor.name, agent.window_days, changes["window_days"])
        agent.window_changes = [*agent.window_changes, msgspec.to_builtins(change)]
    agent.sqlmodel_update(changes)
    agent.hosted = bool(agent.github_authors or agent.github_branch_prefixes)
    if agent.infer_outcomes and changes.keys() & {"infer_outcomes", "success_definition"}:
        given_up = (judgements.c.agent_id == agent.id) & (judgements.c.stage == Stage.GIVEN_UP)
        tx.run(judgements.update().where(given_up).values(stage=Stage.WAITING, tries=0, unusable_replies=0))
    # Relabeling is also what puts a run in line for the judge.
    if "window_days" in changes or changes.get("infer_outcomes"):
        relabel_agent(tx, agent)
    if changes.keys() & _HOSTING:
        tx.enqueue(Kind.ADOPT, agent.id, workspace_id=agent.workspace_id)
    if agent.infer_outcomes and changes:
        tx.enqueue(Kind.JUDGE, agent.id, workspace_id=agent.workspace_id)
    if changes.keys() & {"infer_outcomes", "sample_checks"} and not (
        agent.infer_outcomes or agent.sample_checks
    ):
        tx.run(run_texts.delete().where(run_texts.c.run_number.in_(_runs_of(agent))))
    return agent


def locked_agent(tx: Tx, actor: Actor, name: str) -> Agent:
    """The agent that is being set up, created if it is new, with its workspace locked."""
    tx.lock_workspace(actor.workspace_id)
    agent = tx.get_one(Agent, ensure_agents(tx, actor.workspace_id, [name])[name])
    agent.set_up = True
    return agent


def relabel_agent(tx: Tx, agent: Agent) -> None:
    """At once if it has few runs, and otherwise in a worker."""
    numbers = tx.column(_runs_of(agent).limit(BATCH + 1))
    if len(numbers) <= BATCH:
        settle_numbered(tx, agent.workspace_id, numbers)
    else:
        tx.enqueue(Kind.RELABEL_AGENT, agent.id, workspace_id=agent.workspace_id)


def _runs_of(agent: Agent) -> sa.Select[int]:
    return sa.select(labels.c.run_number).where(labels.c.agent_id == agent.id)


def _given(patch: AgentPatch) -> dict[str, Any]:
    given = patch.model_dump(exclude_unset=True, exclude={"name"})
    given |= {field: list(dict.fromkeys(given[field] or ())) for field in _HOSTING if field in given}
    return {field: value for field, value in given.items() if value is not None or field in _CLEARABLE}
