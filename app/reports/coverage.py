"""Coverage, rates and costs: in all, for each agent, and compared by version, repository or week."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from msgspec import structs
from pydantic import model_validator

from app.core.actors import Actor, Role
from app.core.counting.counts import Counts
from app.core.counting.numbers import Numbers, numbers_of
from app.core.counting.rates import TargetVerdict, judge_target
from app.core.facts import AgentSettings
from app.core.inputs import Input, Name, Time, Word
from app.db.tables.workspaces import Agent
from app.db.transactions import Tx
from app.reports.counts import counts_by
from app.reports.next_step import Guide, NextStep, unanswered_runs
from app.reports.other_pulls import OtherPulls, other_pulls
from app.reports.repositories import list_repositories
from app.reports.scope import Scope
from app.workspaces.agents import find_agent, list_agents

_MAX_COMPARED = 100
_NO_SUCH_AGENT = -1


class CoverageQuery(Input):
    """Runs count by when they began: from `since` up to, but not at, `until`."""

    agent: Name | None = None
    since: Time | None = None
    until: Time | None = None
    by: Annotated[Literal["version", "repository", "week"], Word] | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("until is before since; swap them")
        return self


class AgentCoverage(Numbers, kw_only=True):
    agent: str
    next_step: NextStep | None
    target_rate: float | None
    min_outcomes: int
    verdict: TargetVerdict | None
    """The headline rate against the target, if there is one."""


class Group(Numbers, kw_only=True):
    name: str | None
    """The version, the repository or the week's Monday, which also stands under that word. Null for none."""
    version: str | None = None
    repository: str | None = None
    week: str | None = None
    better_than: list[str]
    """The versions whose headline rate is lower, beyond doubt."""
    other_pull_requests: OtherPulls | None = None


class Coverage(Numbers, kw_only=True):
    next_step: NextStep | None
    agents: list[AgentCoverage]
    groups: list[Group] | None


def coverage(tx: Tx, actor: Actor, query: CoverageQuery, guide: Guide) -> Coverage:
    actor.require(Role.MEMBER, "read coverage")
    if query.agent:
        listed = [found] if (found := find_agent(tx, actor.workspace_id, query.agent)) else []
    else:
        listed = list_agents(tx, actor)
    agent_id = (listed[0].id if listed else _NO_SUCH_AGENT) if query.agent else None
    scope = Scope(actor.workspace_id, agent_id, query.since, query.until)
    by_agent = counts_by(tx, scope, "agent")
    total = by_agent[agent_id] if agent_id else counts_by(tx, scope, "")[""]
    neediest = max(listed, key=lambda agent: unanswered_runs(by_agent[agent.id]), default=None)
    window = timedelta(days=listed[0].window_days) if query.agent and listed else AgentSettings().window
    return Coverage(
        **structs.asdict(numbers_of(total)),
        next_step=guide.next_step(
            total, neediest.name if neediest else None, bool(neediest and neediest.sample_checks)
        ),
        agents=[_of_agent(agent, by_agent[agent.id], guide) for agent in listed],
        groups=_groups(tx, actor, scope, query.by, window) if query.by else None,
    )


def _of_agent(agent: Agent, counts: Counts, guide: Guide) -> AgentCoverage:
    numbers, target = numbers_of(counts), agent.target_rate
    return AgentCoverage(
        **structs.asdict(numbers),
        agent=agent.name,
        next_step=guide.next_step(counts, agent.name, agent.sample_checks),
        target_rate=target,
        min_outcomes=agent.min_outcomes,
        verdict=None if target is None else judge_target(numbers.headline, target, agent.min_outcomes),
    )


def _groups(tx: Tx, actor: Actor, scope: Scope, by: str, window: timedelta) -> list[Group]:
    counted = counts_by(tx, scope, by)
    names, others = {}, {}
    if by == "repository":
        names = {str(found.id): found.full_name for found in list_repositories(tx, actor)}
        others = other_pulls(tx, scope, [int(id_) for id_ in counted if id_ in names], window)
    groups = []
    for group, counts in counted.items():
        name = names.get(group, group) or None
        beside = others.get(int(group)) if group in names else None
        fields: dict[str, Any] = structs.asdict(numbers_of(counts)) | {by: name}
        groups.append(Group(**fields, name=name, better_than=[], other_pull_requests=beside))
    groups.sort(key=lambda group: (group.name is None, _natural(group.name or "")))
    if by == "version":
        _compare(sorted(groups, key=lambda group: -group.headline.total)[:_MAX_COMPARED])
    return groups


def _natural(name: str) -> list[str]:
    """So that version 1.10 follows 1.9."""
    return [part.zfill(20) if part.isdigit() else part.lower() for part in re.split(r"(\d+)", name)]


def _compare(versions: Sequence[Group]) -> None:
    rates = [(group.name, group.has_pull_requests, group.headline) for group in versions if group.name]
    for group in versions:
        kind, mine = group.has_pull_requests, group.headline
        group.better_than = sorted(
            name for name, its_kind, rate in rates if kind == its_kind and mine.is_better_than(rate)
        )
