"""API keys."""

from starlette.responses import Response

from app.core.actors import Role
from app.core.inputs import RowId
from app.web.pages.page import Pages, Visit
from app.workspaces import api_keys

pages = Pages()
_HERE = "/settings/keys"


@pages.get(_HERE, Role.ADMIN)
def show_api_keys(visit: Visit) -> Response:
    sealed = visit.request.session.pop("new_api_key", None)
    with visit.db.read() as tx:
        return visit.render(
            "api_keys.html",
            api_keys=api_keys.list_api_keys(tx, visit.actor),
            secret=sealed and visit.db.vault.decrypt(sealed),
        )


@pages.post(_HERE, Role.ADMIN, shown_on=show_api_keys)
def create(visit: Visit, form: api_keys.NewApiKey) -> Response:
    with visit.db.write() as tx:
        _, secret = api_keys.create_api_key(tx, visit.actor, form)
    # It travels to the next page, since reloading an answer to this form would make a second key.
    visit.request.session["new_api_key"] = visit.db.vault.encrypt(secret)
    return visit.redirect(_HERE)


@pages.post(f"{_HERE}/{{id}}/revoke", Role.ADMIN, shown_on=show_api_keys)
def revoke(visit: Visit, id: RowId) -> Response:
    with visit.db.write() as tx:
        revoked = api_keys.revoke_api_key(tx, visit.actor, str(id))
    return visit.redirect(_HERE, f"Revoked the key that starts with {revoked.prefix}.")
