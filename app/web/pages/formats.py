"""How templates write numbers, money, times and parts of URLs."""

import json
import re
import shlex
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from urllib.parse import quote

from humanize import naturaldelta, naturaltime
from markupsafe import Markup

from app.core.text import counted

NO_DATA = "no data"
_JUST_NOW = timedelta(seconds=10)
_ON_GITHUB = re.compile(
    r"\b(?P<repository>[\w-]{1,100}/[\w.-]{1,100})(?:#(?P<number>\d+)|@(?P<commit>[0-9a-f]{7,64}))\b",
    re.ASCII,
)
_LINK = Markup('<a href="{}" rel="noreferrer">{}</a>')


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


def day(when: date) -> str:
    return f"{when.day} {when:%b}"


def ago(time: datetime) -> str:
    span = datetime.now(UTC) - time
    return "just now" if abs(span) < _JUST_NOW else naturaltime(span)


def duration(span: timedelta) -> str:
    return naturaldelta(span)


def segment(name: str) -> str:
    """A run's id or an agent's name, as one part of a path."""
    return quote(name, safe="")


def shell_word(text: str) -> str:
    return shlex.quote(str(text))


def json_text(value: object) -> str:
    """Unlike Jinja's `tojson`, this is for people to read, and is escaped like any text."""
    return json.dumps(value, ensure_ascii=False)


def paired(values: Iterable[str]) -> list[tuple[str, str]]:
    """Options that read the same as their values."""
    return [(value, value) for value in values]


def linked(text: str, github_url: str) -> Markup:
    """The text, with each `acme/shop#12` and `acme/shop@commit` as a link to GitHub."""
    html, position = Markup(), 0
    for found in _ON_GITHUB.finditer(text):
        path = f"pull/{found['number']}" if found["number"] else f"commit/{found['commit']}"
        link = _LINK.format(f"{github_url}/{found['repository']}/{path}", found[0])
        html, position = html + text[position : found.start()] + link, found.end()
    return html + text[position:]


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (
        number,
        percent,
        usd,
        moment,
        ago,
        duration,
        segment,
        counted,
        shell_word,
        json_text,
        paired,
        linked,
    )
}
