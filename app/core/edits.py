"""Counts the lines that a change adds and removes, and how many of them another change undoes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

Edit = Mapping[bytes, int]
"""One file's change: how many more times each line occurs afterwards. Removed lines count below zero.

Counting, unlike a diff, does not depend on how the two versions are aligned.
"""


@dataclass(frozen=True, slots=True)
class Overlap:
    """How a landing's change compares with the inverse of a target's."""

    undone: int
    target_lines: int
    other_lines: int
    """Lines that the landing changes and that undo nothing of the target."""
    leftover_paths: tuple[str, ...]
    """Where the target is not wholly undone, or the landing does more."""

    @property
    def share(self) -> float:
        return self.undone / self.target_lines if self.target_lines else 0.0


def edit_between(old: bytes, new: bytes) -> dict[bytes, int]:
    """Blank lines and indentation do not count."""
    start = old.rfind(b"\n", 0, _common_start(old, new)) + 1
    old, new = old[start:], new[start:]
    shared_end = _common_start(old[::-1], new[::-1])
    line_end = old.find(b"\n", len(old) - shared_end)
    if line_end >= 0:
        old, new = old[:line_end], new[: len(new) - (len(old) - line_end)]
    before, after = (Counter(map(bytes.strip, text.split(b"\n"))) for text in (old, new))
    return {line: after[line] - before[line] for line, _ in before.items() ^ after.items() if line}


def size(edit: Edit) -> int:
    return sum(map(abs, edit.values()))


def inverse(edit: Edit) -> dict[bytes, int]:
    return {line: -count for line, count in edit.items()}


def undone_lines(target: Edit, landing: Edit) -> dict[bytes, int]:
    """The landing's lines that take back the target's."""
    return {
        line: min(abs(target[line]), abs(landing[line]))
        for line in target.keys() & landing.keys()
        if target[line] * landing[line] < 0
    }


def weight(lines: Edit) -> int:
    """Counts only lines that say something: any two changes may share a closing bracket."""
    return sum(abs(count) for line, count in lines.items() if line.strip(b"{}()[]<>,;:'\"`#/*-=|\\ "))


def overlap(target: Mapping[str, Edit], landing: Mapping[str, Edit]) -> Overlap:
    """Compares file by file. A file that moved in between is known by its exactly opposite edit."""
    moved = {frozenset(inverse(target[path]).items()): path for path in target.keys() - landing.keys()}
    undone = 0
    leftover = {*target, *landing}
    for path in sorted(landing):
        edit = landing[path]
        source = path if path in target else moved.pop(frozenset(edit.items()), None)
        if source is not None:
            count = size(undone_lines(target[source], edit))
            undone += count
            if count == size(edit) == size(target[source]):
                leftover -= {path, source}
    target_lines, landing_lines = (sum(map(size, edits.values())) for edits in (target, landing))
    return Overlap(undone, target_lines, landing_lines - undone, tuple(sorted(leftover)))


def _common_start(one: bytes, other: bytes) -> int:
    """Bisects, because comparing slices is far quicker than a loop over bytes."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
