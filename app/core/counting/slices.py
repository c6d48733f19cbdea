"""Where runs and records are counted: in which slices of a workspace, and at which hour.

A record counts once in each slice that its runs are in. It stands at the hour of its latest run there, and
an earlier run adds, at its own hour, only what it changes about the record. So the sum from any hour on is
exactly the count of the runs from that hour on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from app.core.counting.buckets import ALL_TIME, DAY, HOUR, WEEK, bucket, buckets_over, rounded_down, week_of
from app.core.counting.counts import Packed, one_with
from app.core.counting.shares import record_traits

ALL_AGENTS = 0

Cell = tuple[int, str, str, int]
"""Agent, version, repository, and the first hour of the day on which the pull request was opened, or 0."""
Marks = tuple[int, ...]
Voice = tuple[int, Cell, Marks]
"""What the runs of one hour and cell say of a record."""
Slice = tuple[str, int, str]
"""Dimension, agent and the group's name.

Of the dimensions, `week` has no buckets but all time, and `opened` dates a pull request by its opening.
"""


def folded(all_marks: Iterable[Marks]) -> Marks:
    return tuple(map(max, zip(*all_marks, strict=True)))


def one_record(marks: Marks) -> Packed:
    """No marks at all are no record."""
    return one_with(record_traits(*marks)) if marks else 0


def leading(voices: list[Voice]) -> list[Voice]:
    """Latest first, without those that add nothing to the later ones of their cell and week.

    They count as all the voices would, and are few however many runs a record has.
    """
    if len(voices) < 2:
        return voices
    heard: dict[tuple[Cell, int], Marks] = {}
    kept = {}
    for hour, cell, marks in sorted(voices, reverse=True):
        later = heard.get((cell, hour // WEEK), ())
        if (together := _joined(later, marks)[0]) != later:
            heard[cell, hour // WEEK] = kept[hour, cell] = together
    return [(hour, cell, marks) for (hour, cell), marks in kept.items()]


class Difference:
    """How the counts move when some runs and records change.

    All that lies in one cell moves each of the cell's slices alike. So an hour is stored as its cells, which
    are a sixth of the rows, and its slices hold only the records that have runs in several.
    """

    def __init__(self) -> None:
        self._in_cells: dict[tuple[int, Cell], Packed] = defaultdict(int)
        self._in_slices: dict[tuple[Slice, int], Packed] = defaultdict(int)

    def move(self, hour: int, cell: Cell, by: Packed) -> None:
        self._in_cells[hour, cell] += by

    def change_record(self, before: list[Voice], after: list[Voice]) -> None:
        """Each side is `leading`."""
        if before == after:
            return
        if _in_one_cell(before) or _in_one_cell(after):
            self._count(before, -1)
            self._count(after, 1)
        else:
            # A record may be in thousands of slices. Only those of the voices that changed can move.
            slices = _slices_of({*before} ^ {*after})
            self._count_in(slices, before, -1)
            self._count_in(slices, after, 1)

    def _count(self, voices: list[Voice], sign: int) -> None:
        if not _in_one_cell(voices):
            self._count_in(_slices_of(voices), voices, sign)
            return
        later: Marks = ()
        for hour, cell, marks in voices:
            later, by = _joined(later, marks)
            self.move(hour, cell, sign * by)

    def _count_in(self, slices: Collection[Slice], voices: list[Voice], sign: int) -> None:
        heard: dict[Slice, Marks] = {}
        for hour, cell, marks in voices:
            for place in _places(hour, cell):
                if place[0] in slices:
                    heard[place[0]], by = _joined(heard.get(place[0], ()), marks)
                    self._in_slices[place] += sign * by

    def in_cells(self) -> dict[tuple[int, int, str, str], Packed]:
        """By hour, agent, version and repository."""
        moved: dict[tuple[int, int, str, str], Packed] = defaultdict(int)
        for (hour, (agent_id, version, repository, _)), by in self._in_cells.items():
            moved[hour, agent_id, version, repository] += by
        return moved

    def in_buckets(self) -> dict[tuple[int, str, int, str], Packed]:
        """By bucket, dimension, agent and name."""
        moved: dict[tuple[int, str, int, str], Packed] = defaultdict(int)
        in_days: dict[tuple[Slice, int], Packed] = defaultdict(int)
        for (slice_, hour), by in self._in_slices.items():
            in_days[slice_, rounded_down(hour, DAY)] += by
            if slice_[0] not in ("week", "opened"):
                moved[bucket(hour, HOUR), *slice_] += by
        for (hour, cell), by in self._in_cells.items():
            for place in _places(rounded_down(hour, DAY), cell) if by else ():
                in_days[place] += by
        for ((dimension, agent, name), hour), by in in_days.items():
            for holding in (ALL_TIME,) if dimension == "week" else buckets_over(hour):
                moved[holding, dimension, agent, name] += by
        return moved


def _in_one_cell(voices: list[Voice]) -> bool:
    """And in one week."""
    return len(voices) < 2 or len({(hour // WEEK, cell) for hour, cell, _ in voices}) == 1


def _slices_of(voices: Iterable[Voice]) -> set[Slice]:
    return {slice_ for hour, cell, _ in voices for slice_, _ in _places(hour, cell)}


def _places(hour: int, cell: Cell) -> list[tuple[Slice, int]]:
    agent_id, version, repository, opened = cell
    groups = [("", "", hour), ("version", version, hour), ("repository", repository, hour)]
    groups.append(("week", week_of(hour), 0))
    if opened:
        groups.append(("opened", repository, opened))
    return [
        ((dimension, agent, name), at) for agent in (agent_id, ALL_AGENTS) for dimension, name, at in groups
    ]


@lru_cache(maxsize=64)
def _joined(later: Marks, marks: Marks) -> tuple[Marks, Packed]:
    """Both together, and what that changes about their record. Most of a voice's slices ask the same."""
    together = folded((later, marks)) if later else marks
    return together, one_record(together) - one_record(later)
