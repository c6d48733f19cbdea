"""The pages, gathered from their modules into an application of their own."""

from contextlib import suppress

from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from app.core.errors import Refusal
from app.db.transactions import Database
from app.web.pages import (
    agent_setup,
    agents,
    api_keys,
    checks,
    connect,
    members,
    outcomes,
    repositories,
    reverts,
    rules,
    runs,
    sign_in,
)
from app.web.pages.page import Page, Visit, visit_of
from app.web.pages.rendering import STATIC
from app.web.problems import public_words
from app.workspaces.sessions import SESSION_LIFE

MODULES = (
    outcomes,
    rules,
    agents,
    agent_setup,
    checks,
    runs,
    reverts,
    sign_in,
    connect,
    repositories,
    members,
    api_keys,
)
PAGES: list[Page] = [page for module in MODULES for page in module.pages.pages]


def create_site(db: Database, public_url: str) -> Starlette:
    secure = public_url.startswith("https://")
    cookie = Middleware(
        SessionMiddleware,
        secret_key=db.vault.key_for("cookies"),
        # The prefix keeps a neighbouring subdomain from planting a cookie of its own.
        session_cookie="__Host-upheld" if secure else "upheld",
        max_age=int(SESSION_LIFE.total_seconds()),
        https_only=secure,
    )
    site = Starlette(
        routes=[
            *(Route(page.path, page.respond, methods=[page.method]) for page in PAGES),
            Mount("/static", GZipMiddleware(StaticFiles(directory=STATIC))),
        ],
        middleware=[cookie],
        exception_handlers=dict.fromkeys((Refusal, HTTPException, ClientDisconnect, Exception), _on_error),
    )
    site.state.db, site.state.public_url = db, public_url
    site.state.sign_in_limiter = MovingWindowRateLimiter(MemoryStorage())
    return site


def _on_error(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    if isinstance(error, Refusal):
        return visit.error_page(error.status, public_words(error))
    if isinstance(error, HTTPException) and error.status_code in (404, 405):
        with suppress(Refusal):
            visit = visit_of(request)
        response = visit.error_page(error.status_code, "There is no page at this address. Check the link.")
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, HTTPException | ClientDisconnect):
        return visit.error_page(400, "The form could not be read. Go back, and send it again.")
    return visit.error_page(500, "Upheld failed. The server's log has the cause.")
