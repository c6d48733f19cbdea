"""Members and invitations."""

from starlette.responses import Response

from app.core.actors import Role
from app.core.inputs import BigId
from app.web.pages.page import Pages, Visit
from app.workspaces import members
from app.workspaces.registration import connection_of

pages = Pages()
_HERE = "/settings/members"


@pages.get(_HERE)
def show_members(visit: Visit) -> Response:
    connection = connection_of(visit.db, visit.actor)
    with visit.db.read() as tx:
        return visit.render(
            "members.html", members=members.list_members(tx, visit.actor), connection=connection
        )


@pages.post(_HERE, Role.ADMIN, shown_on=show_members)
def invite(visit: Visit, form: members.Invitation) -> Response:
    invited = members.invite(visit.db, visit.actor, form)
    return visit.redirect(_HERE, f"Invited {invited.login}. Tell them to sign in at {visit.public_url}/login")


@pages.post(f"{_HERE}/{{github_id}}", Role.ADMIN, shown_on=show_members)
def change_role(visit: Visit, github_id: BigId, form: members.RoleChange) -> Response:
    with visit.db.write() as tx:
        member = members.change_role(tx, visit.actor, github_id, form)
    return visit.redirect(_HERE, f"{member.login} now has the {member.role} role.")


@pages.post(f"{_HERE}/{{github_id}}/remove", Role.ADMIN, shown_on=show_members)
def remove(visit: Visit, github_id: BigId) -> Response:
    with visit.db.write() as tx:
        member = members.remove_member(tx, visit.actor, github_id)
    if member.signed_in_at is None:
        return visit.redirect(_HERE, f"Withdrew the invitation of {member.login}.")
    return visit.redirect(
        _HERE, f"Removed {member.login}. API keys that they made work until they are revoked."
    )
