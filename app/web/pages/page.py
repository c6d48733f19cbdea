"""One decorator makes a plain function a page, or the action of a form."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any, TypeVar, get_type_hints
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from app.core.actors import Actor, Role
from app.core.errors import Refusal
from app.core.inputs import parse
from app.core.text import storable
from app.db.transactions import Database
from app.web.api.endpoint import query_of
from app.web.pages.forms import (
    Refused,
    read_form,
    require_same_site,
    require_same_workspace,
    tie_forms,
    values_for,
)
from app.web.pages.rendering import page_headers, templates
from app.web.problems import public_words
from app.workspaces.sessions import Viewer, viewer_of

Handler = TypeVar("Handler", bound=Callable[..., Response])
SESSION = "session"
_LONGEST_FLASH = 400
"""The cookie carries it, and holds 4 KB in all."""
_HEADINGS = {401: "Sign-in failed", 403: "Not allowed", 404: "Not found", 429: "Too many attempts"}


@dataclass(frozen=True, slots=True)
class Visit:
    request: Request
    viewer: Viewer | None = None
    refused: Refused = Refused()  # noqa: RUF009
    status: int = 200

    @property
    def db(self) -> Database:
        db: Database = self.request.app.state.db
        return db

    @property
    def public_url(self) -> str:
        return str(self.request.app.state.public_url)

    @property
    def actor(self) -> Actor:
        assert self.viewer, "a page that is open to all has no actor"
        return self.viewer.actor

    def render(self, template: str, /, *, form_action: str = "", **context: object) -> Response:
        flash = self.request.scope.get("session", {}).pop("flash", None)
        notices = [("good", flash), ("bad", self.refused.summary)]
        html = templates.get_template(template).render(
            {
                "request": self.request,
                "public_url": self.public_url,
                "viewer": self.viewer,
                "actor": self.viewer and self.viewer.actor,
                "is_admin": bool(self.viewer and self.actor.may(Role.ADMIN)),
                "workspace": self.viewer and self.viewer.workspace.name,
                "notices": [(tone, text) for tone, text in notices if text],
                "refused": self.refused,
                **context,
            }
        )
        if self.viewer:
            html = tie_forms(html, self.viewer.workspace)
        return HTMLResponse(storable(html), self.status, page_headers(form_action))

    def redirect(self, url: str, flash: str | None = None, status: int = 303) -> Response:
        """`flash` is shown once, on the next page."""
        if flash:
            self.request.session["flash"] = flash[:_LONGEST_FLASH]
        return RedirectResponse(url, status, page_headers())

    def error_page(self, status: int, message: str) -> Response:
        visit = replace(self, status=status)
        response = visit.render(
            "error.html", heading=_HEADINGS.get(status, "That did not work"), message=message
        )
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            response.headers["Retry-After"] = "60"
        return response


@dataclass(frozen=True, slots=True)
class Page:
    """A handler takes `visit`, then its path's parameters, and perhaps `query` and `form`."""

    method: str
    path: str
    role: Role | None
    """None opens it to those who are not signed in."""
    handler: Callable[..., Response]
    shown_on: Callable[..., Response] | None = None
    """The page that holds the form. A refusal is shown there, with what was typed."""

    async def respond(self, request: Request) -> Response:
        form = FormData()
        if self.method == "POST":
            require_same_site(request, request.app.state.public_url)
            form = await read_form(request)
        return await run_in_threadpool(self._run, request, form)

    def _run(self, request: Request, form: FormData) -> Response:
        visit = visit_of(request)
        if self.role and not visit.viewer:
            here = f"{request.url.path}?{request.url.query}".removesuffix("?")
            return visit.redirect(f"/login?{urlencode({'next': here})}" if self.method == "GET" else "/login")
        try:
            if self.role and visit.viewer:
                require_same_workspace(form, visit.viewer.workspace)
                visit.actor.require(self.role, "open this page" if self.method == "GET" else "do this")
            try:
                return _call(self.handler, visit, form)
            except Refusal as refusal:
                if self.shown_on is None:
                    raise
                refused = Refused(request.url.path, public_words(refusal), form)
                return _call(self.shown_on, replace(visit, refused=refused, status=refusal.status), form)
        except Refusal as refusal:
            return visit.error_page(refusal.status, public_words(refusal))


class Pages:
    """The pages and form actions of one module."""

    def __init__(self) -> None:
        self.pages: list[Page] = []

    def get(self, path: str, role: Role | None = Role.MEMBER) -> Callable[[Handler], Handler]:
        return self._register("GET", path, role, None)

    def post(
        self, path: str, role: Role | None, shown_on: Callable[..., Response] | None = None
    ) -> Callable[[Handler], Handler]:
        return self._register("POST", path, role, shown_on)

    def _register(
        self, method: str, path: str, role: Role | None, shown_on: Callable[..., Response] | None
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.pages.append(Page(method, path, role, handler, shown_on))
            return handler

        return register


def visit_of(request: Request) -> Visit:
    visit = Visit(request)
    if secret := request.session.get(SESSION):
        with visit.db.read() as tx:
            return Visit(request, viewer_of(tx, secret))
    return visit


def _call(handler: Callable[..., Response], visit: Visit, form: FormData) -> Response:
    arguments: dict[str, Any] = {}
    for name, shape in get_type_hints(handler, include_extras=True).items():
        if name == "form":
            arguments[name] = parse(shape, values_for(shape, form))
        elif name == "query":
            # Chat and mail programs add parameters of their own to a link.
            known = {
                key: value for key, value in query_of(visit.request).items() if key in shape.model_fields
            }
            arguments[name] = parse(shape, known)
        elif name not in ("visit", "return"):
            arguments[name] = parse(shape, visit.request.path_params[name], name)
    return handler(visit, **arguments)
