"""One call to GitHub's REST API through PyGithub, with its failures sorted. It never sleeps or retries."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import msgspec
from github import Auth, Github

from app.core.errors import Unauthorized, Unavailable
from app.github.connections import Connections
from app.github.errors import NoAccess, RateLimited
from app.github.shapes import Shape, read

T = TypeVar("T")

API_VERSION = "2022-11-28"
"""The next version drops `merge_commit_sha`."""
PAGE_SIZE = 100

_UNSTATED_WAIT = timedelta(minutes=1)
_LONGEST_WAIT = timedelta(hours=1)


class _Failure(Shape):
    message: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: str

    @property
    def is_unchanged(self) -> bool:
        return self.status == 304

    def as_(self, shape: type[T]) -> T:
        try:
            return read(msgspec.json.Decoder(shape), self.body)
        except ValueError as error:
            raise Unavailable(
                f"GitHub's answer cannot be read: {error}. If this lasts, check UPHELD_GITHUB_API_URL."
            ) from None

    def has_next_page(self, items: int) -> bool:
        """A proxy may drop the Link header; then a full page is the sign."""
        return 'rel="next"' in self.headers["link"] if "link" in self.headers else items == PAGE_SIZE


class Rest:
    def __init__(self, api_url: str) -> None:
        self.api_url = api_url.rstrip("/")
        # PyGithub keeps a request on its connection between two calls, so threads must not share one.
        self._connections = Connections(self._connect)

    def call(
        self,
        verb: str,
        path: str,
        *,
        auth: Auth.Auth | str | None,
        query: Mapping[str, str | int] | None = None,
        etag: str | None = None,
    ) -> Reply:
        """A 2xx or 304 reply. Otherwise raises Unauthorized, RateLimited, NoAccess or Unavailable."""
        headers = {"Accept": "application/vnd.github+json"}
        if auth:
            (Auth.Token(auth) if isinstance(auth, str) else auth).authentication(headers)
        if etag:
            headers["If-None-Match"] = etag
        try:
            with self._connections.borrowed() as github:
                reply = Reply(*github.requester.requestJson(verb, path, dict(query or {}), headers))
        except (OSError, RuntimeError) as error:
            # `requests` raises kinds of OSError; PyGithub raises RuntimeError for a redirect to another host.
            raise Unavailable(
                f"GitHub cannot be reached at {self.api_url} ({type(error).__name__}). "
                "If this lasts, check the network and UPHELD_GITHUB_API_URL."
            ) from None
        if reply.status < 300 or reply.is_unchanged:
            return reply
        raise _sorted(reply)

    def _connect(self) -> Github:
        return Github(
            base_url=self.api_url,
            user_agent="Upheld",
            timeout=30,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version=API_VERSION,
        )


def _sorted(reply: Reply) -> Exception:
    message = ""
    with suppress(Unavailable):
        message = reply.as_(_Failure).message[:200]
    said = f"GitHub answered {reply.status}" + (f" ({message})" if message else "")
    is_spent = reply.headers.get("x-ratelimit-remaining") == "0"
    is_limited = is_spent or "retry-after" in reply.headers or "rate limit" in message.lower()
    if reply.status == 429 or (reply.status == 403 and is_limited):
        return _limit(reply.headers, is_spent)
    if reply.status == 401:
        return Unauthorized(said)
    if reply.status in (403, 404, 410, 451):
        return NoAccess(said, reply.status)
    return Unavailable(f"{said}. Upheld tries again by itself.")


def _limit(headers: Mapping[str, str], is_spent: bool) -> RateLimited:
    now = datetime.now(UTC)
    wait: float
    if headers.get("retry-after", "").isdecimal():
        wait = int(headers["retry-after"])
    elif is_spent and headers.get("x-ratelimit-reset", "").isdecimal():
        wait = int(headers["x-ratelimit-reset"]) - now.timestamp()
    else:
        return guessed_limit(0)
    return RateLimited(now + timedelta(seconds=min(max(wait, 1), _LONGEST_WAIT.total_seconds())))


def guessed_limit(earlier: int) -> RateLimited:
    """Where GitHub names no wait, it asks for one that grows with each refusal in a row."""
    wait = min(_UNSTATED_WAIT * 2 ** min(earlier, 10), _LONGEST_WAIT)
    return RateLimited(datetime.now(UTC) + wait, guessed=True)
