"""One HTTP call to an export's destination, and the ways it can go wrong."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

import httpx2

from app.core.labels import Label

TIMEOUT_SECONDS = 20
LONGEST_WAIT = timedelta(hours=1)


class Outage(Exception):
    """The destination takes nothing for now."""

    def __init__(self, problem: str, wait: timedelta = timedelta()) -> None:
        super().__init__(problem)
        self.wait = wait


class Gone(Exception):
    """The destination asks never to be called again."""


class Declined(Exception):
    """The destination works, but did not take at least one of these scores."""


@dataclass(frozen=True, slots=True)
class Score:
    """A run's place in a tracing tool."""

    workspace_id: int
    run_id: str
    trace_id: str
    stamped_at: datetime
    """The same for every label that the run gets."""


class Scorer(Protocol):
    def write(self, scores: Sequence[tuple[Score, Label]]) -> None: ...
    def delete(self, score: Score) -> None: ...


def call(
    client: httpx2.Client, method: str, url: str, *, expect: Collection[int] = (), **request: Any
) -> httpx2.Response:
    """Any answer but a success or one of `expect` is an outage. No redirect is followed."""
    try:
        response = client.request(method, url, timeout=TIMEOUT_SECONDS, follow_redirects=False, **request)
    except httpx2.HTTPError as problem:
        raise Outage(
            f"It cannot be reached ({type(problem).__name__}). Check its URL, and that it is up."
        ) from None
    if response.is_success or response.status_code in expect:
        return response
    mend = "Check its secret." if response.status_code in (401, 403) else "Check its URL, and its own log."
    raise Outage(f"It answered {response.status_code}. {mend}", _asked_wait(response))


def json_object(response: httpx2.Response) -> dict[str, Any]:
    """A wrong URL often leads to a web page that answers 200 to anything."""
    try:
        return dict(response.json())
    except (TypeError, ValueError):
        raise Outage("Its answer is not its API's. Check that its URL is the tool's base address.") from None


def details(score: Score, label: Label) -> dict[str, str]:
    return {
        "run_id": score.run_id,
        "source": label.source,
        "outcome": label.outcome,
        "maturity": label.maturity,
        "occurred_at": label.occurred_at.isoformat(),
    }


def _asked_wait(response: httpx2.Response) -> timedelta:
    asked = response.headers.get("Retry-After", "0")
    try:
        if asked.isdecimal():
            return min(timedelta(seconds=int(asked)), LONGEST_WAIT)
        return min(parsedate_to_datetime(asked) - datetime.now(UTC), LONGEST_WAIT)
    except (OverflowError, TypeError, ValueError):
        return timedelta()
