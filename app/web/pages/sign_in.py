"""Signing in and out, and moving between workspaces."""

from starlette.responses import Response

from app.core.actors import Role
from app.core.inputs import Input, RowId, Text
from app.web.pages.page import SESSION, Pages, Visit
from app.workspaces import sessions

pages = Pages()
HOME = "/settings/outcomes"


class Switch(Input):
    workspace: RowId


@pages.get("/", None)
def home(visit: Visit) -> Response:
    return visit.redirect(HOME)


@pages.get("/login", None)
def show_sign_in(visit: Visit) -> Response:
    return visit.render("login.html")


@pages.get("/login/link/{link}", None)
def show_link(visit: Visit, link: Text) -> Response:
    with visit.db.read() as tx:
        return visit.render("login_link.html", workspace=sessions.link_workspace(tx, link))


@pages.post("/login/link/{link}", None)
def redeem_link(visit: Visit, link: Text) -> Response:
    with visit.db.write() as tx:
        visit.request.session[SESSION] = sessions.redeem_link(tx, link)
    return visit.redirect(HOME)


@pages.post("/logout", None)
def sign_out(visit: Visit) -> Response:
    if secret := visit.request.session.get(SESSION):
        with visit.db.write() as tx:
            sessions.sign_out(tx, secret)
    visit.request.session.clear()
    return visit.redirect("/login", "You are signed out.")


@pages.post("/workspace", Role.MEMBER)
def switch_workspace(visit: Visit, form: Switch) -> Response:
    with visit.db.write() as tx:
        place = sessions.switch_workspace(tx, visit.request.session[SESSION], form.workspace)
    return visit.redirect(HOME, f"You are now in the workspace {place.name}.")
