"""What was said of a hosted run outlives it, and passes to the run that stands for its pull request.

Such a row of `outcomes` has no key type. Its `key_value` is the hosted run's id, and its `run_id` the heir's.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from app.core.facts import Retraction
from app.core.labels import Source
from app.db.sql import among, as_json
from app.db.tables.runs import outcomes
from app.db.transactions import Tx
from app.labels.runs import said_of_runs

_ONE_OF_SEVERAL = "it was said of only one of this run's pull requests"


class Heir(NamedTuple):
    run_id: str
    has_other_pulls: bool = False


def bequeath(tx: Tx, workspace_id: int, hosted_ids: Collection[str]) -> None:
    """An inferred label is left out: it judged that run, and the heir is judged by itself."""
    if hosted_ids:
        said = (said_of_runs(workspace_id, hosted_ids), outcomes.c.source != Source.INFERRED.value)
        tx.run(outcomes.update().where(*said).values(key_value=outcomes.c.run_id))


def pass_on(tx: Tx, workspace_id: int, heirs: Mapping[str, Heir]) -> set[str]:
    """`heirs` is by hosted run, which may be its own. Returns the ids of the runs that gained or lost."""
    bequeathed = sa.select(outcomes).where(
        outcomes.c.key_value.is_not(None),
        among(outcomes.c.key_value, heirs),
        outcomes.c.workspace_id == workspace_id,
        outcomes.c.key_type.is_(None),
    )
    changed: set[str] = set()
    for row in tx.rows(bequeathed):
        heir, retraction = heirs[row.key_value], row.retraction
        # It stays in the history, but must not outrank what became of the other pull requests.
        set_aside = as_json(Retraction(row.received_at, "Upheld", _ONE_OF_SEVERAL))
        if retraction in (None, set_aside):
            retraction = set_aside if heir.has_other_pulls else None
        if (heir.run_id, retraction) != (row.run_id, row.retraction):
            this = outcomes.c.id == row.id
            tx.run(outcomes.update().where(this).values(run_id=heir.run_id, retraction=retraction))
            changed |= {row.run_id, heir.run_id}
    return changed


def give_back(tx: Tx, workspace_id: int, run_ids: Collection[str]) -> None:
    """What these runs inherited waits under the hosted runs' ids again."""
    inherited = (said_of_runs(workspace_id, run_ids), sa.func.length(outcomes.c.key_value) > 0)
    tx.run(outcomes.update().where(*inherited).values(run_id=outcomes.c.key_value))
