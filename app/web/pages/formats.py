"""How templates write numbers, money, times and parts of URLs."""

from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import quote

from humanize import naturaltime

from app.core.text import counted

NO_DATA = "no data"


def number(count: int) -> str:
    return f"{count:,}"


def percent(rate: float | None, places: int = 0) -> str:
    """Rounding never makes "some" into none or all."""
    if rate is None:
        return NO_DATA
    step = 10**-places
    shown = min(max(rate * 100, step), 100 - step) if 0 < rate < 1 else rate * 100
    return f"{shown:.{places}f}%"


def usd(amount: Decimal | float | None) -> str:
    if amount is None:
        return NO_DATA
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def ago(time: datetime) -> str:
    return naturaltime(datetime.now(UTC) - time)


def segment(name: str) -> str:
    """A run's id or an agent's name, as one part of a path."""
    return quote(name, safe="")


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function for function in (number, percent, usd, moment, ago, segment, counted)
}
