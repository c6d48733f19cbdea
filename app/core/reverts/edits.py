"""Counts the lines that a change adds and removes, and how many of them another change undoes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

_ANCHOR = 256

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
    removed, added = _differing_parts(old, new)
    before, after = (Counter(map(bytes.strip, b"\n".join(parts).split(b"\n"))) for parts in (removed, added))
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


def _differing_parts(old: bytes, new: bytes) -> tuple[list[bytes], list[bytes]]:
    """Leaves out runs of whole lines that both versions have. Any such runs give the same counts."""
    removed: list[bytes] = []
    added: list[bytes] = []
    at_old = at_new = 0
    step = _ANCHOR
    while True:
        same = _common_length(old, at_old, new, at_new)
        skipped = max(0, old.rfind(b"\n", at_old, at_old + same) + 1 - at_old)
        at_old, at_new = at_old + skipped, at_new + skipped
        # Look further and further ahead for a place where the two agree again.
        while (ahead := old.find(b"\n", at_old + step)) >= 0:
            if (found := new.find(old[ahead : ahead + _ANCHOR], at_new, at_new + 16 * step)) >= 0:
                break
            step *= 2
        else:
            return [*removed, old[at_old:]], [*added, new[at_new:]]
        removed.append(old[at_old:ahead])
        added.append(new[at_new:found])
        at_old, at_new, step = ahead + 1, found + 1, _ANCHOR


def _common_length(one: bytes, start: int, other: bytes, other_start: int) -> int:
    """To within an anchor's length. Comparing slices is far quicker than a loop over bytes."""
    length, stride = 0, 16 * _ANCHOR
    while stride >= _ANCHOR:
        piece = one[start + length : start + length + stride]
        if piece and other.startswith(piece, other_start + length):
            length += len(piece)
        else:
            stride //= 4
    return length
