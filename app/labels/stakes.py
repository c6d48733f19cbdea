"""Which labels a decision on a revert would change. The core is asked, and nothing is written."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct, structs

from app.core.decision import decide
from app.core.labels import Label
from app.core.ledger import GitHubFacts, Ledger, RevertFacts, RevertStatus, Ruling
from app.db.transactions import Tx
from app.labels.affected import runs_on_pulls
from app.labels.ledgers import load_github
from app.labels.relabel import Place
from app.labels.runs import load_facts, runs_numbered
from app.workspaces.agents import agents_in_use


class Stake(Struct):
    run_id: str
    agent: str
    label: Label | None
    would_be: Label | None


def stakes_of(tx: Tx, workspace_id: int, targets: Mapping[str, Place]) -> dict[str, list[Stake]]:
    """For each revert's id, the runs whose label turns on whether it counts."""
    stakes: dict[str, list[Stake]] = defaultdict(list)
    if not targets:
        return stakes
    batch = runs_numbered(tx, runs_on_pulls(tx, workspace_id, set(targets.values())))
    agents = agents_in_use(tx, {run.agent_id for run in batch})
    facts = load_facts(tx, workspace_id, batch, agents)
    github, now = load_github(tx, workspace_id, facts), tx.now
    for run, run_facts in zip(batch, facts, strict=True):
        agent = agents[run.agent_id]
        decision = decide(run_facts, agent.settings, github, now)
        touching = {
            r.id: (f.ledger, r) for f in decision.resolved.fates for r in f.reverts if r.id in targets
        }
        for ledger, revert in touching.values():
            opposite = Ruling(
                RevertStatus.DISMISSED if revert.stands else RevertStatus.CONFIRMED, now, "", ""
            )
            supposed = _supposing(github, ledger, targets[revert.id][1], revert, opposite)
            label, would_be = (
                decision.verdict.label,
                decide(run_facts, agent.settings, supposed, now).verdict.label,
            )
            if (label and label.success) != (would_be and would_be.success):
                stakes[revert.id].append(Stake(run.id, agent.name, label, would_be))
    return stakes


def _supposing(
    github: GitHubFacts, ledger: Ledger, target: int, revert: RevertFacts, ruling: Ruling
) -> GitHubFacts:
    ruled = [
        structs.replace(revert, rulings=[ruling]) if other is revert else other
        for other in ledger.reverts[target]
    ]
    changed = structs.replace(ledger, reverts=ledger.reverts | {target: ruled})
    return structs.replace(github, ledgers=github.ledgers | {ledger.repository_id: changed})
