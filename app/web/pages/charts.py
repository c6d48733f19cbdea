"""Lays out charts of a figure with its interval. Places are percentages, so the text keeps its size."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from app.core.text import counted
from app.reports.coverage import Group
from app.web.pages.formats import day, percent, usd

_WEEKS, _VERSIONS = 26, 6
_TICKS, _LABELS = 4, 6


class Figure(NamedTuple):
    value: float
    low: float
    high: float
    counts: str


class Point(NamedTuple):
    x: float
    y: float
    y_low: float
    y_high: float
    text: str


class Chart(NamedTuple):
    title: str
    points: list[Point]
    joined: bool
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    target: float | None


class _Slot(NamedTuple):
    name: str
    group: Group | None


def charts_of(
    weeks: Sequence[Group], versions: Sequence[Group], kept: bool, target: float | None
) -> list[Chart]:
    """The headline rate and the cost of an outcome, by week and by version. None is left empty."""
    latest = [_Slot(group.name, group) for group in versions if group.name][-_VERSIONS:]
    axes = {"week": _weeks(weeks), "version": latest if len(latest) > 1 else []}
    measures = (
        (
            "Kept rate" if kept else "Success rate",
            lambda group: _rate(group, kept),
            _rate_scale,
            percent,
            target,
        ),
        ("Cost per confirmed outcome", _cost, _cost_scale, usd, None),
    )
    charts = []
    for title, figure_of, scale, write, line in measures:
        for by, slots in axes.items():
            figures = [figure_of(slot.group) if slot.group else None for slot in slots]
            if known := [figure for figure in figures if figure]:
                chart = _laid_out(slots, figures, scale(known, line), write, line)
                charts.append(chart._replace(title=f"{title} by {by}", joined=by == "week"))
    return charts


def _weeks(groups: Sequence[Group]) -> list[_Slot]:
    """A week with no runs keeps its place."""
    by_monday = {date.fromisoformat(group.name): group for group in groups if group.name}
    if not by_monday:
        return []
    mondays = (max(by_monday) - timedelta(weeks=back) for back in reversed(range(_WEEKS)))
    return [_Slot(day(monday), by_monday.get(monday)) for monday in mondays if monday >= min(by_monday)]


def _rate(group: Group, kept: bool) -> Figure | None:
    rate = group.pull_requests.kept if kept else group.success
    if rate.value is None or rate.interval is None:
        return None
    return Figure(rate.value, *rate.interval, f"{rate.hits:,} of {rate.total:,}")


def _cost(group: Group) -> Figure | None:
    cost, interval = group.cost_per_confirmed_outcome, group.cost_per_confirmed_outcome_interval
    if cost is None or interval is None:
        return None
    return Figure(float(cost), float(interval[0]), float(interval[1]), counted(group.runs, "run"))


def _rate_scale(figures: Sequence[Figure], target: float | None) -> tuple[float, float]:
    lowest = min(1 if target is None else target, *(figure.low for figure in figures))
    return min(floor(lowest * 5), 4) / 5, 1


def _cost_scale(figures: Sequence[Figure], target: float | None) -> tuple[float, float]:
    """An interval from a handful of outcomes is very long. It is cut off, so that it flattens no other."""
    highest = min(max(figure.high for figure in figures), 2 * max(figure.value for figure in figures))
    step = (highest or 1) / _TICKS
    unit = 10.0 ** floor(log10(step))
    return 0, _TICKS * unit * next(size for size in (1, 1.5, 2, 3, 5, 10) if size * unit >= step)


def _laid_out(
    slots: Sequence[_Slot],
    figures: Sequence[Figure | None],
    scale: tuple[float, float],
    write: Callable[[float], str],
    target: float | None,
) -> Chart:
    bottom, top = scale

    def x(place: int) -> float:
        return round(100 * (place + 0.5) / len(slots), 2)

    def y(value: float) -> float:
        return round(100 * (top - min(value, top)) / (top - bottom), 2)

    points = [
        Point(
            x(place),
            y(figure.value),
            y(figure.low),
            y(figure.high),
            "{}: {} ({} to {}), {}".format(slot.name, *map(write, figure[:3]), figure.counts),
        )
        for place, (slot, figure) in enumerate(zip(slots, figures, strict=True))
        if figure
    ]
    labeled = range(len(slots) - 1, -1, -ceil(len(slots) / _LABELS))
    levels = (bottom + (top - bottom) * tick / _TICKS for tick in range(_TICKS + 1))
    return Chart(
        "",
        points,
        False,
        [(x(place), slots[place].name) for place in labeled],
        [(y(level), write(level)) for level in levels],
        None if target is None else y(target),
    )
