"""Members and invitations."""

from app.core.actors import Role
from app.core.inputs import BigId
from app.reports.paging import Page, Paged, page_of
from app.web.api.endpoint import Api, Call
from app.workspaces import members

api = Api()


@api.endpoint("GET", "/members", Role.MEMBER)
def list_members(call: Call, query: Paged) -> Page[members.MemberView]:
    """List members. Those with no `signed_in_at` are open invitations."""
    with call.db.read() as tx:
        return page_of(members.list_members(tx, call.actor), query)


@api.endpoint("POST", "/members", Role.ADMIN)
def invite_member(call: Call, body: members.Invitation) -> members.MemberView:
    """Invite a GitHub account by its login. The invitation is bound to its numeric id."""
    return members.invite(call.db, call.actor, body)


@api.endpoint("PATCH", "/members/{github_id}", Role.ADMIN)
def change_role(call: Call, github_id: BigId, body: members.RoleChange) -> members.MemberView:
    """Change a member's role. The last admin keeps theirs."""
    with call.db.write() as tx:
        return members.change_role(tx, call.actor, github_id, body)


@api.endpoint("DELETE", "/members/{github_id}", Role.ADMIN)
def remove_member(call: Call, github_id: BigId) -> None:
    """Remove a member and sign them out, or withdraw an invitation."""
    with call.db.write() as tx:
        members.remove_member(tx, call.actor, github_id)
