"""What follows a stored fact: its runs are relabeled, and hosted runs come or go."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from app.db.transactions import Tx
from app.facts.hosted import adopt
from app.labels.affected import runs_on_pulls
from app.labels.relabel import Place, relabel
from app.labels.runs import StoredRun, runs_numbered

T = TypeVar("T")
BATCH = 1000


def settle(tx: Tx, workspace_id: int, batch: Sequence[StoredRun], new: Collection[int] = ()) -> None:
    adopt(tx, workspace_id, relabel(tx, workspace_id, batch, new))


def settle_numbered(tx: Tx, workspace_id: int, numbers: Iterable[int]) -> None:
    tx.lock_workspace(workspace_id)
    for batch in in_batches(sorted(numbers)):
        settle(tx, workspace_id, runs_numbered(tx, batch))


def settle_pulls(tx: Tx, workspace_id: int, places: Iterable[Place]) -> None:
    tx.lock_workspace(workspace_id)
    for batch in in_batches(sorted(places)):
        touched = set(batch)
        for numbers in in_batches(sorted(runs_on_pulls(tx, workspace_id, batch))):
            touched |= relabel(tx, workspace_id, runs_numbered(tx, numbers))
        adopt(tx, workspace_id, touched)


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
