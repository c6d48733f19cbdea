"""Signing in and out, and moving between workspaces."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from limits import RateLimitItemPerMinute
from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import Forbidden, Invalid, TooMany, Unauthorized
from app.core.inputs import Input, RowId, Text
from app.db.transactions import Tx
from app.web.pages.github_trips import Return, come_back, set_out
from app.web.pages.page import SESSION, Pages, Visit
from app.workspaces import sessions
from app.workspaces.github_app import GitHubApp, github_client, load_github_app
from app.workspaces.registration import signs_people_in

pages = Pages()
HOME = "/settings/outcomes"
_FAILURES = RateLimitItemPerMinute(30)
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")


class Onward(Input):
    next: Text = HOME

    @property
    def path(self) -> str:
        """Browsers take `//host` and `/\\host` for another site."""
        return self.next if _OWN_PATH.fullmatch(self.next) else HOME


class Switch(Input):
    workspace: RowId


@pages.get("/", None)
def home(visit: Visit) -> Response:
    return visit.redirect(HOME)


@pages.get("/login", None)
def show_sign_in(visit: Visit, query: Onward) -> Response:
    app = load_github_app(visit.db)
    visit.request.session["next"] = query.path
    return visit.render("login.html", has_app=bool(app), with_github=signs_people_in(app), next=query.path)


@pages.get("/login/link/{link}", None)
def show_link(visit: Visit, link: Text) -> Response:
    with _attempt(visit), visit.db.read() as tx:
        return visit.render("login_link.html", opens=sessions.link_workspace(tx, link))


@pages.post("/login/link/{link}", None)
def redeem_link(visit: Visit, link: Text) -> Response:
    onward = visit.request.session.get("next", HOME)
    with _attempt(visit), visit.db.write() as tx:
        _enter(visit, tx, sessions.redeem_link(tx, link))
    return visit.redirect(onward)


@pages.get("/login/github", None)
def go_to_github(visit: Visit, query: Onward) -> Response:
    from app.github.sign_in import authorize_url

    app, verifier = _app(visit), secrets.token_urlsafe(32)
    state = set_out(visit, "sign-in", verifier=verifier, next=query.path)
    return visit.redirect(authorize_url(app.web_url, app.credentials, _callback(visit), state, verifier))


@pages.get("/github/callback", None)
def back_from_github(visit: Visit, query: Return) -> Response:
    from app.github.sign_in import Person, exchange_code

    with _attempt(visit):
        trip, app = come_back(visit, "sign-in", query), _app(visit)
        token = exchange_code(app.web_url, app.credentials, _callback(visit), query.code, trip["verifier"])
        user = Person(github_client(visit.db).rest, token).user()
        with visit.db.write() as tx:
            _enter(visit, tx, sessions.sign_in_member(tx, user.id, user.login, visit.db.vault.encrypt(token)))
    return visit.redirect(trip["next"])


@pages.post("/logout", None)
def sign_out(visit: Visit) -> Response:
    with visit.db.write() as tx:
        _leave(visit, tx)
    return visit.redirect("/login", "You are signed out.")


@pages.get("/workspaces")
def show_workspaces(visit: Visit) -> Response:
    return visit.render("workspaces.html")


@pages.post("/workspaces", Role.MEMBER, shown_on=show_workspaces)
def switch_workspace(visit: Visit, form: Switch) -> Response:
    with visit.db.write() as tx:
        place = sessions.switch_workspace(tx, visit.request.session[SESSION], form.workspace)
    return visit.redirect(HOME, f"You are now in the workspace {place.name}.")


@contextmanager
def _attempt(visit: Visit) -> Iterator[None]:
    """Counts a refusal against the address. An outage is nobody's failure."""
    limiter, client = visit.request.app.state.sign_in_limiter, visit.request.client
    address = client.host if client else ""
    if not limiter.test(_FAILURES, address):
        raise TooMany(
            f"This address is at the limit of {_FAILURES.amount} failed sign-ins a minute. Wait a minute."
        )
    try:
        yield
    except (Unauthorized, Forbidden):
        limiter.hit(_FAILURES, address)
        raise


def _enter(visit: Visit, tx: Tx, secret: str) -> None:
    _leave(visit, tx)
    visit.request.session[SESSION] = secret


def _leave(visit: Visit, tx: Tx) -> None:
    if secret := visit.request.session.get(SESSION):
        sessions.sign_out(tx, secret)
    visit.request.session.clear()


def _app(visit: Visit) -> GitHubApp:
    if app := load_github_app(visit.db):
        return app
    raise Invalid("GitHub is not connected yet. Sign in by a link from `upheld login`, and connect it.")


def _callback(visit: Visit) -> str:
    return f"{visit.public_url}/github/callback"
