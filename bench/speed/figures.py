"""Takes measurements in turns, and prints each ratio with its spread and its target."""

import operator
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import NoReturn, TypeVar

T = TypeVar("T")
_missed: list[str] = []


def in_turns(rounds: int, sides: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """Each side's results. A first round warms them up, and is not counted."""
    results: dict[str, list[T]] = {name: [] for name in sides}
    for _ in range(rounds + 1):
        for name, side in sides.items():
            results[name].append(side())
    return {name: of_side[1:] for name, of_side in results.items()}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def spread(values: Sequence[float]) -> str:
    """The median, and the least and greatest."""
    middle = _number(median(values))
    return f"{middle} ({_number(min(values))} to {_number(max(values))})" if len(values) > 1 else middle


def show(what: str, values: Sequence[float], unit: str) -> None:
    print(f"{what}: {spread(values)} {unit}", flush=True)


def compare(
    what: str,
    ours: Sequence[float],
    theirs: Sequence[float],
    unit: str,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    """The ratio is taken within each round."""
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    figures = f"{_number(median(ours))} against {_number(median(theirs))} {unit}, ratio {spread(ratios)}"
    print(f"{what}: {figures}{_verdict(what, median(ratios), at_least, at_most)}", flush=True)


def limit(what: str, value: float, at_most: float) -> None:
    print(f"{what}: {value:g}{_verdict(what, value, None, at_most)}", flush=True)


def require(holds: object, otherwise: str) -> None:
    """Work that was refused or lost is not throughput."""
    if not holds:
        sys.exit(f"The measurement is void: {otherwise}")


def finish() -> NoReturn:
    sys.exit(f"Missed: {'; '.join(_missed)}" if _missed else 0)


def _verdict(what: str, value: float, at_least: float | None, at_most: float | None) -> str:
    for target, words, meets in ((at_least, "at least", operator.ge), (at_most, "at most", operator.le)):
        if target is not None:
            if not (met := meets(value, target)):
                _missed.append(what)
            return f"; {words} {target:g}: {'met' if met else 'MISSED'}"
    return ""


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
