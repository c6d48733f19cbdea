"""Errors as `application/problem+json`."""

from collections.abc import Callable
from http import HTTPStatus

import msgspec
import structlog
from starlette.responses import Response

from app.core.errors import Refusal
from app.core.text import storable
from app.db.transactions import DatabaseDown

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
Render = Callable[[int, str, dict[str, str] | None], Response]
log = structlog.get_logger()


class Problem(msgspec.Struct):
    type: str
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    body = msgspec.json.encode(Problem("about:blank", HTTPStatus(status).phrase, status, storable(detail)))
    return Response(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def refused(refusal: Refusal, render: Render = problem) -> Response:
    return render(refusal.status, public_words(refusal), _HEADERS.get(refusal.status))


def public_words(refusal: Refusal) -> str:
    if isinstance(refusal, DatabaseDown):
        # The cause can name hosts and users, which are the operator's to see.
        log.error("database unavailable", error=str(refusal))
        return "The database cannot be used right now. Try again shortly."
    return str(refusal)
