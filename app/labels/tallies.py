"""Keeps the counts that reports read in step with the labels, so that no report scans every run."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime
from functools import lru_cache

import sqlalchemy as sa
from msgspec import Struct

from app.core.counting.shares import Share, record_traits
from app.core.counting.traits import SPREAD
from app.db.sql import adding, among, given
from app.db.tables.labels import cells, shares, tallies
from app.db.transactions import Tx
from app.labels.runs import StoredRun

ALL_AGENTS = 0
CellKey = tuple[int, str, str, int]
"""Agent, version, repository and day."""
Slice = tuple[str, int, str]
"""Dimension, agent and the group's name."""
Marks = tuple[int, int, int, int]
Voice = tuple[CellKey, Marks]


class PlacedShare(Struct, gc=False):
    """A row of `shares`."""

    run_number: int
    record: str
    workspace_id: int
    agent_id: int
    version: str
    repository: str
    day: int
    began_at: datetime
    traits: int
    cost: int
    reported: int
    estimated: int
    priced: int
    pull: int
    spread: bool = False

    @property
    def voice(self) -> Voice:
        cell = (self.agent_id, self.version, self.repository, self.day)
        return cell, (self.reported, self.estimated, self.priced, self.pull)


class _CellRow(Struct, gc=False):
    workspace_id: int
    agent_id: int
    version: str
    repository: str
    day: int
    traits: int
    count: int = 0
    cost: int = 0


class _TallyRow(Struct, gc=False):
    workspace_id: int
    dimension: str
    agent_id: int
    name: str
    traits: int
    count: int = 0
    cost: int = 0


_SUMS = ("count", "cost")
_CELL = (shares.c.agent_id, shares.c.version, shares.c.repository, shares.c.day)
MARKS = (shares.c.reported, shares.c.estimated, shares.c.priced, shares.c.pull)
_OF_RUNS = among(shares.c.run_number, given("numbers"))
_STORED = sa.select(*shares.c[PlacedShare.__struct_fields__[:-1]]).where(_OF_RUNS)
_DELETE = shares.delete().where(_OF_RUNS)
_OTHERS = (
    sa.select(shares.c.record, *_CELL, *map(sa.func.max, MARKS))
    .where(among(shares.c.record, given("records")))
    .group_by(shares.c.record, *_CELL)
)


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
            began_at.toordinal(),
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
    difference = _Difference(workspace_id)
    spread = difference.count(old, new, _others(tx, {share.record for share in old + new}))
    for value in (True, False):
        if flipped := [record for record, (was, now) in spread.items() if was != now == value]:
            tx.run(shares.update().where(among(shares.c.record, flipped)).values(spread=value))
    for share in new:
        share.spread = spread[share.record][1]
    tx.insert(shares, new)
    difference.write(tx)


def _others(tx: Tx, records: set[str]) -> dict[str, list[Voice]]:
    """What the runs that stay as they are say of these records, folded within each cell."""
    others: dict[str, list[Voice]] = defaultdict(list)
    for row in tx.rows(_OTHERS, records=records):
        others[row[0]].append((row[1:5], row[5:]))
    return others


class _Difference:
    def __init__(self, workspace_id: int) -> None:
        self.workspace_id = workspace_id
        self.in_cells: dict[CellKey, dict[int, _CellRow]] = defaultdict(dict)
        self.in_slices: dict[tuple[Slice, int], _TallyRow] = {}

    def count(
        self, old: list[PlacedShare], new: list[PlacedShare], others: dict[str, list[Voice]]
    ) -> dict[str, list[bool]]:
        """Returns, for each record, whether it was spread and whether it is now."""
        voices: dict[str, tuple[list[Voice], list[Voice]]] = {}
        for side, sign, changed in ((0, -1, old), (1, 1, new)):
            for share in changed:
                voice = share.voice
                self._move_cell(voice[0], share.traits, sign, sign * share.cost)
                if share.record not in voices:
                    rest = others.get(share.record, ())
                    voices[share.record] = ([*rest], [*rest])
                voices[share.record][side].append(voice)
        return {
            record: [self._count_record(before, -1), self._count_record(after, 1)]
            for record, (before, after) in voices.items()
        }

    def _count_record(self, voices: list[Voice], sign: int) -> bool:
        if not voices:
            return False
        cell = voices[0][0]
        if len(voices) == 1 or all(other == cell for other, _ in voices):
            self._move_cell(cell, _traits([marks for _, marks in voices]), sign, 0)
            return False
        heard: dict[Slice, list[Marks]] = defaultdict(list)
        for cell, marks in voices:
            for slice_ in slices_of(cell):
                heard[slice_].append(marks)
        for slice_, all_marks in heard.items():
            if traits := _traits(all_marks):
                self._move_slices([slice_], traits | SPREAD * (slice_[0] == "week"), sign, 0)
        return True

    def _move_cell(self, cell: CellKey, traits: int, count: int, cost: int) -> None:
        if traits:
            rows = self.in_cells[cell]
            if (row := rows.get(traits)) is None:
                row = rows[traits] = _CellRow(self.workspace_id, *cell, traits)
            row.count += count
            row.cost += cost

    def _move_slices(self, slices: list[Slice], traits: int, count: int, cost: int) -> None:
        rows = self.in_slices
        for slice_ in slices:
            if (row := rows.get((slice_, traits))) is None:
                row = rows[slice_, traits] = _TallyRow(self.workspace_id, *slice_, traits)
            row.count += count
            row.cost += cost

    def write(self, tx: Tx) -> None:
        moved = []
        for cell, rows in self.in_cells.items():
            slices = slices_of(cell)
            for row in rows.values():
                if row.count or row.cost:
                    moved.append(row)
                    self._move_slices(slices, row.traits, row.count, row.cost)
        tx.insert(cells, moved, adding(cells, _SUMS))
        tx.insert(
            tallies, [row for row in self.in_slices.values() if row.count or row.cost], adding(tallies, _SUMS)
        )


def _traits(all_marks: list[Marks]) -> int:
    return record_traits(*(all_marks[0] if len(all_marks) == 1 else map(max, *all_marks)))


def slices_of(cell: CellKey) -> list[Slice]:
    agent_id, version, repository, day = cell
    groups = (("", ""), ("version", version), ("repository", repository), ("week", week_of(day)))
    return [(dimension, agent, name) for agent in (agent_id, ALL_AGENTS) for dimension, name in groups]


@lru_cache(maxsize=4096)
def week_of(day: int) -> str:
    """The date of its Monday, which is the weekday of ordinal 1."""
    return date.fromordinal(day - (day - 1) % 7).isoformat()
