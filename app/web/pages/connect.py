"""Connecting GitHub: registering the App, and going on to install it."""

import json

from starlette.responses import Response

from app.core.actors import Role
from app.core.inputs import Input, Text
from app.web.pages.github_trips import Return, come_back, set_out
from app.web.pages.page import Pages, Visit
from app.workspaces import registration

pages = Pages()
_PICKER = "/settings/repositories"


class Installed(Input):
    """GitHub also sends an `installation_id`. Anyone can forge that, so it is never read."""

    setup_action: Text = ""


@pages.get("/settings/github")
def show_connection(visit: Visit) -> Response:
    from app.github.manifest import is_local, manifest_for

    connection = registration.connection_of(visit.db, visit.actor)
    if connection.connected or not visit.actor.operator:
        return visit.render("github.html", connection=connection)
    private, public = (json.dumps(manifest_for(visit.public_url, public=each)) for each in (False, True))
    return visit.render(
        "github_connect.html",
        # The policy also binds redirects: to a host yet to be typed, and on to its single sign-on.
        form_action="https: http:" if is_local(visit.public_url) else f"https: {connection.github_url}",
        connection=connection,
        manifests={"private": private, "public": public},
        is_local=is_local(visit.public_url),
    )


@pages.post("/settings/github/register", Role.ADMIN, shown_on=show_connection)
def go_to_register(visit: Visit, form: registration.NewApp) -> Response:
    from app.github.manifest import registration_url

    registration.require_may_register(visit.db, visit.actor)
    web_url, api_url = registration.urls_of(visit.db.settings, form.host)
    state = set_out(visit, "registration", web_url=web_url, api_url=api_url)
    # A 307 has the browser post the same form, with its manifest, to GitHub.
    return visit.redirect(registration_url(web_url, state, form.organization), status=307)


@pages.get("/github/registered", Role.ADMIN)
def back_from_registering(visit: Visit, query: Return) -> Response:
    registration.require_may_register(visit.db, visit.actor)
    trip = come_back(visit, "registration", query)
    registration.register_new(visit.db, visit.actor, trip["web_url"], trip["api_url"], query.code)
    return visit.redirect(registration.install_url(visit.db))


@pages.post("/settings/github/existing", Role.ADMIN, shown_on=show_connection)
def bring_existing(visit: Visit, form: registration.ExistingApp) -> Response:
    registration.register_existing(visit.db, visit.actor, form)
    return visit.redirect(_PICKER, "GitHub is connected. Now pick the repositories that your agents work on.")


@pages.get("/github/install")
def go_to_install(visit: Visit) -> Response:
    return visit.redirect(registration.install_url(visit.db))


@pages.get("/github/installed")
def back_from_installing(visit: Visit, query: Installed) -> Response:
    if query.setup_action == "request":
        return visit.redirect(_PICKER, "An owner of the account must approve your request on GitHub.")
    return visit.redirect(_PICKER, "Now pick the repositories that your agents work on.")
