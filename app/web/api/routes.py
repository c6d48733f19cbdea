"""The API's routes, gathered from its modules."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from app.web.api import (
    agents,
    api_keys,
    changes,
    checks,
    coverage,
    members,
    outcomes,
    picker,
    repositories,
    reverts,
    rules,
    runs,
    spreadsheets,
    traces,
    work,
)
from app.web.api.endpoint import Endpoint, encode
from app.web.api.openapi import document

BASE = "/api/v1"
MODULES = (
    runs,
    traces,
    outcomes,
    agents,
    rules,
    checks,
    changes,
    coverage,
    spreadsheets,
    reverts,
    repositories,
    picker,
    members,
    api_keys,
    work,
)
ENDPOINTS: list[Endpoint] = [endpoint for module in MODULES for endpoint in module.api.endpoints]


def api_routes() -> list[Route]:
    by_path: dict[str, dict[str, Endpoint]] = defaultdict(dict)
    for endpoint in ENDPOINTS:
        by_path[endpoint.path][endpoint.method] = endpoint
    routes = [
        Route(f"{BASE}{path}", _by_method(found), methods=list(found)) for path, found in by_path.items()
    ]
    return [*routes, Route(f"{BASE}/openapi.json", _openapi)]


def _by_method(endpoints: dict[str, Endpoint]) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        return await endpoints["GET" if request.method == "HEAD" else request.method].respond(request)

    return respond


def _openapi(request: Request) -> Response:
    return Response(_document(), media_type="application/json")


@cache
def _document() -> bytes:
    return encode(document(ENDPOINTS, BASE))
