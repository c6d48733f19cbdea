"""Keeps the counts that reports read in step with the labels, so that no report scans every run."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import compress
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from app.core.counting.buckets import hour_of
from app.core.counting.counts import SUMS, Packed, costing, one_with, unpacked
from app.core.counting.shares import Share
from app.core.counting.slices import Difference, Voice
from app.db.sql import adding, among, given, row_type
from app.db.tables.counts import cells, shares, tallies
from app.db.transactions import Tx
from app.labels.records import change_voices
from app.labels.runs import StoredRun


class PlacedShare(Struct, gc=False):
    """A row of `shares`."""

    run_number: int
    record: str
    workspace_id: int
    agent_id: int
    version: str
    repository: str
    hour: int
    began_at: datetime
    traits: int
    cost: int
    reported: int
    estimated: int
    priced: int
    pull: int
    opened: int

    @property
    def voice(self) -> Voice:
        cell = (self.agent_id, self.version, self.repository, self.opened)
        return self.hour, cell, (self.reported, self.estimated, self.priced, self.pull)


_OF_RUNS = among(shares.c.run_number, given("numbers"))
_STORED = sa.select(*shares.c[PlacedShare.__struct_fields__]).where(_OF_RUNS)
_DELETE = shares.delete().where(_OF_RUNS)


def placed(run: StoredRun, of_run: Sequence[Share]) -> list[PlacedShare]:
    began_at = run.began_at
    return [
        PlacedShare(
            run.number,
            f"{run.workspace_id} {share.record}",
            run.workspace_id,
            run.agent_id,
            run.version or "",
            share.repository,
            hour_of(began_at),
            began_at,
            share.traits,
            (run.cost or 0) if share.traits else 0,
            *share[3:],
        )
        for share in (sorted(of_run) if len(of_run) > 1 else of_run)
    ]


def update(tx: Tx, workspace_id: int, now_held: dict[int, list[PlacedShare]], known: Collection[int]) -> None:
    """Replace these runs' shares, and move the counts by the difference."""
    stored: dict[int, list[PlacedShare]] = defaultdict(list)
    for row in tx.rows(_STORED, numbers=known) if known else ():
        stored[row[0]].append(PlacedShare(*row))
    for of_run in stored.values():
        if len(of_run) > 1:
            of_run.sort(key=lambda share: share.record)
    changed = [number for number, held in now_held.items() if held != stored.get(number, [])]
    if not changed:
        return
    old = [share for number in changed for share in stored.get(number, ())]
    new = [share for number in changed for share in now_held[number]]
    if old:
        tx.run(_DELETE, numbers=changed)
    difference = Difference()
    gone, come = _count_runs(difference, old, -1), _count_runs(difference, new, 1)
    for before, after in change_voices(tx, workspace_id, gone, come):
        difference.change_record(before, after)
    tx.insert(shares, new)
    _add(tx, cells, workspace_id, difference.in_cells())
    _add(tx, tallies, workspace_id, difference.in_buckets())


def _count_runs(difference: Difference, changed: list[PlacedShare], sign: int) -> dict[str, list[Voice]]:
    """Returns what they say of each record."""
    voices: dict[str, list[Voice]] = defaultdict(list)
    for share in changed:
        voices[share.record].append(voice := share.voice)
        difference.move(voice[0], voice[1], sign * (one_with(share.traits) + costing(share.cost)))
    return voices


def _add(tx: Tx, table: sa.Table, workspace_id: int, moved: Mapping[Any, Packed]) -> None:
    """`moved` is by the rest of the table's key."""
    sums = {by: unpacked(by) for by in set(moved.values()) if by}
    # Most batches move few of the sums, and the others need not be sent.
    sent = [any(column) for column in zip(*sums.values(), strict=True)]
    sums = {by: tuple(compress(all_sums, sent)) for by, all_sums in sums.items()}
    key = [column.name for column in table.primary_key if column is not table.c.workspace_id]
    names = (*key, "workspace_id", *compress(SUMS, sent))
    row = row_type(names)
    rows = [row(*place, workspace_id, *sums[by]) for place, by in sorted(moved.items()) if by]
    tx.insert(table, rows, adding(table, names))
