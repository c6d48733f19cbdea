"""What follows a stored fact: its runs are relabeled, and hosted runs come or go."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from app.core.jobs import Kind
from app.core.keys import RecordKey
from app.db.sql import as_json
from app.db.transactions import Tx
from app.facts.hosted import adopt
from app.labels.affected import runs_on_pulls
from app.labels.relabel import Place, relabel
from app.labels.runs import StoredRun, runs_numbered

T = TypeVar("T")
BATCH = 1000
MOST_AT_ONCE = 10 * BATCH


def settle(tx: Tx, workspace_id: int, batch: Sequence[StoredRun], new: Collection[int] = ()) -> None:
    adopt(tx, workspace_id, relabel(tx, workspace_id, batch, new))


def settle_numbered(tx: Tx, workspace_id: int, numbers: Iterable[int]) -> None:
    tx.lock_workspace(workspace_id)
    for batch in in_batches(sorted(numbers)):
        settle(tx, workspace_id, runs_numbered(tx, batch))


def settle_keys(
    tx: Tx, workspace_id: int, record_keys: Iterable[RecordKey], numbers: Collection[int]
) -> None:
    """`numbers` are the runs with these keys. Too many for one transaction are left to a worker."""
    if len(numbers) <= MOST_AT_ONCE:
        settle_numbered(tx, workspace_id, numbers)
        return
    for payload in map(as_json, set(record_keys)):
        subject = f"{workspace_id}-{hashlib.sha256(payload.encode()).hexdigest()[:32]}"
        tx.enqueue(Kind.RELABEL_KEY, subject, workspace_id=workspace_id, payload=payload)


def settle_pulls(tx: Tx, workspace_id: int, places: Iterable[Place]) -> None:
    tx.lock_workspace(workspace_id)
    for batch in in_batches(sorted(places)):
        touched = set(batch)
        for numbers in in_batches(sorted(runs_on_pulls(tx, workspace_id, batch))):
            touched |= relabel(tx, workspace_id, runs_numbered(tx, numbers))
        adopt(tx, workspace_id, touched)


def in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
