"""The web service, put together."""

from functools import cache, partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import Refusal
from app.db.transactions import Database
from app.web import health, webhooks
from app.web.api import traces
from app.web.api.routes import BASE, api_routes
from app.web.problems import problem, refused


def create_app(db: Database, public_url: str) -> ASGIApp:
    door = webhooks.Webhooks(db)
    site = Starlette(
        routes=[Route(webhooks.PATH, door, methods=["POST"]), *health.routes, *api_routes()],
        exception_handlers=dict.fromkeys((Refusal, HTTPException, ClientDisconnect, Exception), _on_error),
    )
    site.state.db, site.state.public_url = db, public_url
    for_programs = {route.path for route in site.routes if isinstance(route, Route)}

    @cache
    def pages() -> ASGIApp:
        # A server that only takes calls never loads the pages.
        from app.web.pages.site import create_site

        return create_site(db, public_url)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "/api/")
        # Webhooks skip routing and middleware, which cost about as much as checking them.
        if path == webhooks.PATH and scope.get("method") == "POST":
            await door(scope, receive, send)
        elif path.startswith("/api/") or path in for_programs:
            await site(scope, receive, send)
        else:
            await pages()(scope, receive, send)

    return app


def _on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal) and request.url.path == BASE + traces.PATH:
        return refused(error, partial(traces.otlp_error, request))
    if isinstance(error, Refusal):
        return refused(error)
    if isinstance(error, HTTPException):
        detail = f"There is no such call. {BASE}/openapi.json lists the paths and methods."
        return problem(error.status_code, detail, dict(error.headers or {}))
    if isinstance(error, ClientDisconnect):
        return problem(400, "body: was cut off. Send it again.")
    return problem(500, "Upheld failed. The server's log has the cause.")
