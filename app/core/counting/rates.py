"""Rates with their intervals, and what may be concluded from them."""

from enum import StrEnum
from math import hypot, sqrt
from typing import NamedTuple

Interval = tuple[float, float]
_Z = 1.959963984540054


class Rate(NamedTuple):
    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> Interval | None:
        """Wilson's, at 95%."""
        hits, total = self
        if not total:
            return None
        centre = (hits + _Z**2 / 2) / (total + _Z**2)
        half = _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
        return (centre - half if hits else 0.0, centre + half if hits < total else 1.0)

    def is_better_than(self, other: "Rate") -> bool:
        """Whether the 95% interval of the difference, by Newcombe's method, lies above zero."""
        if not (mine := self.interval) or not (theirs := other.interval):
            return False
        high, low = self.hits / self.total, other.hits / other.total
        return high - low > hypot(high - mine[0], theirs[1] - low)


class TargetVerdict(StrEnum):
    MEETS = "meets"
    MISSES = "misses"
    TOO_EARLY = "too_early"


def judge_target(rate: Rate, target: float, min_outcomes: int) -> TargetVerdict:
    if rate.total < min_outcomes or (interval := rate.interval) is None:
        return TargetVerdict.TOO_EARLY
    if interval[0] >= target:
        return TargetVerdict.MEETS
    return TargetVerdict.MISSES if interval[1] < target else TargetVerdict.TOO_EARLY
