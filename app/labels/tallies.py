"""Keeps the counts that reports read in step with the labels, so that no report scans every run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import TypeVar

import sqlalchemy as sa
from msgspec import Struct, structs

from app.core.shares import Share, record_traits
from app.db.sql import among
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
W = TypeVar("W", CellKey, Slice)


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


_CELL = (shares.c.agent_id, shares.c.version, shares.c.repository, shares.c.day)
MARKS = (shares.c.reported, shares.c.estimated, shares.c.priced, shares.c.pull)
_STORED = sa.select(*(shares.c[name] for name in PlacedShare.__struct_fields__ if name != "spread"))
_OTHERS = sa.select(shares.c.record, *_CELL, *map(sa.func.max, MARKS)).group_by(shares.c.record, *_CELL)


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
    for row in tx.rows(_STORED.where(among(shares.c.run_number, known))) if known else ():
        stored[row[0]].append(PlacedShare(*row))
    for of_run in stored.values():
        of_run.sort(key=lambda share: share.record)
    changed = [number for number, held in now_held.items() if held != stored.get(number, [])]
    if not changed:
        return
    old = [share for number in changed for share in stored.get(number, ())]
    new = [share for number in changed for share in now_held[number]]
    if old:
        tx.run(shares.delete().where(among(shares.c.run_number, changed)))
    difference = _Difference()
    spread = difference.count(old, new, _others(tx, {share.record for share in old + new}))
    for value in (True, False):
        if flipped := [record for record, (was, now) in spread.items() if was != now == value]:
            tx.run(shares.update().where(among(shares.c.record, flipped)).values(spread=value))
    for share in new:
        share.spread = spread[share.record][1]
    tx.insert(shares, [structs.asdict(share) for share in new])
    difference.write(tx, workspace_id)


def _others(tx: Tx, records: set[str]) -> dict[str, list[Voice]]:
    """What the runs that stay as they are say of these records, folded within each cell."""
    others: dict[str, list[Voice]] = defaultdict(list)
    for row in tx.rows(_OTHERS.where(among(shares.c.record, records))):
        others[row[0]].append((row[1:5], row[5:]))
    return others


class _Difference:
    def __init__(self) -> None:
        self.in_cells: Counter[tuple[CellKey, int]] = Counter()
        self.cost_in_cells: Counter[tuple[CellKey, int]] = Counter()
        self.in_slices: Counter[tuple[Slice, int]] = Counter()

    def count(
        self, old: list[PlacedShare], new: list[PlacedShare], others: dict[str, list[Voice]]
    ) -> dict[str, list[bool]]:
        """Returns, for each record, whether it was spread and whether it is now."""
        voices: dict[str, tuple[list[Voice], list[Voice]]] = {}
        for side, sign, changed in ((0, -1, old), (1, 1, new)):
            for share in changed:
                voice = share.voice
                if share.traits:
                    self.in_cells[voice[0], share.traits] += sign
                    self.cost_in_cells[voice[0], share.traits] += sign * share.cost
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
            self.in_cells[cell, _traits([marks for _, marks in voices])] += sign
            return False
        heard: dict[Slice, list[Marks]] = defaultdict(list)
        for cell, marks in voices:
            for slice_ in slices_of(cell):
                heard[slice_].append(marks)
        for slice_, all_marks in heard.items():
            self.in_slices[slice_, _traits(all_marks)] += sign
        return True

    def write(self, tx: Tx, workspace_id: int) -> None:
        counts, costs = self.in_slices, Counter[tuple[Slice, int]]()
        for (cell, traits), count, cost in _moved(self.in_cells, self.cost_in_cells):
            for slice_ in slices_of(cell):
                counts[slice_, traits] += count
                costs[slice_, traits] += cost
        for table, names, moved in (
            (cells, ("agent_id", "version", "repository", "day"), _moved(self.in_cells, self.cost_in_cells)),
            (tallies, ("dimension", "agent_id", "name"), _moved(counts, costs)),
        ):
            rows = [
                dict(
                    zip(names, where, strict=True),
                    workspace_id=workspace_id,
                    traits=traits,
                    count=n,
                    cost=cost,
                )
                for (where, traits), n, cost in moved
            ]
            tx.insert(
                table, rows, {name: f"{table.name}.{name} + excluded.{name}" for name in ("count", "cost")}
            )


def _moved(
    counts: Counter[tuple[W, int]], costs: Counter[tuple[W, int]]
) -> Iterator[tuple[tuple[W, int], int, int]]:
    for place, count in counts.items():
        cost = costs.get(place, 0)
        if place[1] and (count or cost):
            yield place, count, cost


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
