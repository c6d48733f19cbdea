"""A workspace's members. An invitation is a member who has not signed in yet."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import sqlalchemy as sa
from sqlmodel import col, select

from app.core.actors import Actor, Role
from app.core.errors import Invalid, NotFound, Refusal
from app.core.inputs import Input, Name, Word
from app.db.tables.people import Member, SignIn
from app.db.transactions import Database, Tx
from app.workspaces.github_app import github_client, load_github_app

if TYPE_CHECKING:
    from app.github.sign_in import User

MemberRole = Annotated[Literal["member", "admin"], Word]


class Invitation(Input):
    login: Name
    role: MemberRole = "member"


class RoleChange(Input):
    role: MemberRole


class MemberView(msgspec.Struct):
    github_id: int
    login: str
    role: Role
    invited_at: datetime
    invited_by: str
    signed_in_at: datetime | None
    """None while the invitation is open."""


def list_members(tx: Tx, actor: Actor) -> list[MemberView]:
    actor.require(Role.MEMBER, "list members")
    return [_view(member) for member in _members(tx, actor)]


def invite(db: Database, actor: Actor, invitation: Invitation) -> MemberView:
    """Binds the invitation to the id of the account that has this login now."""
    actor.require(Role.ADMIN, "invite members")
    user = _look_up(db, invitation.login)
    with db.write() as tx:
        tx.lock_workspace(actor.workspace_id)
        if tx.get(Member, (actor.workspace_id, user.id)):
            raise Invalid(f"login: {user.login} is a member or invited already. Change the role in the list.")
        member = Member(
            workspace_id=actor.workspace_id,
            github_id=user.id,
            login=user.login,
            role=invitation.role,
            invited_at=tx.now,
            invited_by=actor.name,
        )
        tx.add(member)
        return _view(member)


def change_role(tx: Tx, actor: Actor, github_id: int, change: RoleChange) -> MemberView:
    member = _locked(tx, actor, github_id)
    if Role(change.role) is not Role.ADMIN:
        _keep_an_admin(tx, actor, member)
    member.role = change.role
    return _view(member)


def remove_member(tx: Tx, actor: Actor, github_id: int) -> MemberView:
    """Also ends their sessions here, so that a later invitation revives none."""
    member = _locked(tx, actor, github_id)
    _keep_an_admin(tx, actor, member)
    theirs = (col(SignIn.github_id) == github_id, col(SignIn.workspace_id) == actor.workspace_id)
    tx.run(sa.delete(SignIn).where(*theirs))
    tx.delete(member)
    return _view(member)


def _look_up(db: Database, login: str) -> "User":
    from app.github.sign_in import find_user

    if load_github_app(db) is None:
        raise Invalid("People sign in through the GitHub App, and there is none yet. Connect GitHub first.")
    github, token = github_client(db), None
    # Without a token github.com allows few calls, and a private Enterprise host none.
    for installation_id in github.installation_ids():
        with suppress(Refusal):
            token = github.installation(installation_id).token()
            break
    try:
        return find_user(github.rest, login, token)
    except NotFound as missing:
        raise Invalid(f"login: {missing}") from None


def _members(tx: Tx, actor: Actor) -> list[Member]:
    here = select(Member).where(Member.workspace_id == actor.workspace_id)
    return list(tx.exec(here.order_by(sa.func.lower(Member.login), col(Member.github_id))))


def _locked(tx: Tx, actor: Actor, github_id: int) -> Member:
    actor.require(Role.ADMIN, "manage members")
    tx.lock_workspace(actor.workspace_id)
    if member := tx.get(Member, (actor.workspace_id, github_id)):
        return member
    raise NotFound(f"This workspace has no member with the GitHub id {github_id}. Check its list of members.")


def _keep_an_admin(tx: Tx, actor: Actor, leaving: Member) -> None:
    """An open invitation may never be taken up, so it does not count. The operator can always come in."""
    admins = [each for each in _members(tx, actor) if each.role == Role.ADMIN and each.signed_in_at]
    if admins == [leaving] and not actor.operator:
        raise Invalid(f"{leaving.login} is the last admin. Make another member an admin first.")


def _view(member: Member) -> MemberView:
    return msgspec.convert(member, MemberView, from_attributes=True)
