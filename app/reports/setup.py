"""The four steps that say what success means for an agent, and which of them are done."""

import sqlalchemy as sa
from msgspec import Struct

from app.core.actors import Actor
from app.core.counting.rates import TargetVerdict
from app.core.jobs import Kind
from app.core.keys import GITHUB_TYPES
from app.db.tables.work import work
from app.db.transactions import Tx
from app.reports.coverage import AgentCoverage, CoverageQuery, coverage
from app.reports.next_step import Guide
from app.reports.runs import key_types_in_use
from app.workspaces.agents import get_agent


class Steps(Struct):
    define_success: bool
    connect_outcomes: bool
    """A run has a label, a pull request that Upheld reads, or a key that an outcome can be sent for."""
    first_result: bool
    decide: bool
    """The headline rate's interval meets the target, or misses it."""


class Setup(Struct):
    url: str
    """The set-up link. It grants nothing: whoever opens it must sign in."""
    steps: Steps
    key_types: list[str]
    relabeling: bool
    """A worker is still going through the agent's runs or pull requests, so its numbers may change."""
    coverage: AgentCoverage


def setup_of(tx: Tx, actor: Actor, name: str, guide: Guide) -> Setup:
    agent = get_agent(tx, actor, name)
    numbers = coverage(tx, actor, CoverageQuery(agent=name), guide).agents[0]
    key_types = key_types_in_use(tx, actor, agent.id)
    steps = Steps(
        define_success=bool(agent.success_definition),
        connect_outcomes=bool(numbers.labeled or numbers.has_pull_requests or {*key_types} - {*GITHUB_TYPES}),
        first_result=bool(numbers.labeled),
        decide=numbers.verdict in (TargetVerdict.MEETS, TargetVerdict.MISSES),
    )
    waiting = sa.select(work.c.kind).where(
        work.c.kind.in_([Kind.ADOPT.value, Kind.RELABEL_AGENT.value]), work.c.subject == str(agent.id)
    )
    return Setup(guide.setup_link(name), steps, key_types, bool(tx.row(waiting)), numbers)
