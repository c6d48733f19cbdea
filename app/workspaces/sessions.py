"""Signing in and out. A session is a row, so that ending it or removing its member takes effect at once."""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import col, select

from app.core.actors import Actor, Role
from app.core.errors import Forbidden, NotFound, Unauthorized
from app.db.tables.people import Member, SignIn, SignInLink
from app.db.tables.workspaces import Workspace
from app.db.transactions import Tx
from app.workspaces.api_keys import digest_of
from app.workspaces.directory import operator_of

LINK_LIFE = timedelta(minutes=15)
SESSION_LIFE = timedelta(days=14)


class Place(NamedTuple):
    id: int
    name: str


@dataclass(frozen=True, slots=True)
class Viewer:
    """A signed-in person."""

    actor: Actor
    workspace: Place
    workspaces: list[Place]
    github_id: int | None = None
    github_token: str | None = field(default=None, repr=False)
    """Encrypted."""


def create_link(tx: Tx, operator: Actor, public_url: str) -> str:
    secret = secrets.token_urlsafe(32)
    tx.run(sa.delete(SignInLink).where(col(SignInLink.expires_at) <= tx.now))
    expires_at = tx.now + LINK_LIFE
    tx.add(SignInLink(digest=digest_of(secret), workspace_id=operator.workspace_id, expires_at=expires_at))
    return f"{public_url}/login/link/{secret}"


def link_workspace(tx: Tx, link: str) -> str:
    """The name of the workspace that the link opens. Looking does not spend it."""
    name = tx.exec(select(Workspace.name).join(SignInLink).where(_usable(tx, link))).first()
    if name is None:
        raise _dead_link()
    return name


def redeem_link(tx: Tx, link: str) -> str:
    """A new session's secret. Of two at once, only the one that deletes the link gets in."""
    spent = tx.row(sa.delete(SignInLink).where(_usable(tx, link)).returning(col(SignInLink.workspace_id)))
    if spent is None:
        raise _dead_link()
    return _start(tx, spent.workspace_id)


def sign_in_member(tx: Tx, github_id: int, login: str, github_token: str) -> str:
    """A new session's secret, in the workspace last used. The id decides, since a login can change hands."""
    last_used = (
        col(Member.signed_in_at).desc().nulls_last(),
        col(Member.invited_at),
        col(Member.workspace_id),
    )
    found = tx.exec(select(Member).where(Member.github_id == github_id).order_by(*last_used)).all()
    if not found:
        raise Forbidden(
            f"The GitHub account {login} has no invitation. Ask an admin to invite it, then sign in again."
        )
    for member in found:
        member.login = login
    found[0].signed_in_at = tx.now
    return _start(tx, found[0].workspace_id, github_id, github_token)


def viewer_of(tx: Tx, secret: str) -> Viewer | None:
    session = tx.get(SignIn, digest_of(secret))
    if session is None or session.expires_at <= tx.now:
        return None
    if session.github_id is None:
        place = Place(session.workspace_id, tx.get_one(Workspace, session.workspace_id).name)
        return Viewer(operator_of(place.id), place, [place])
    own = select(Member, Workspace.name).join(Workspace).where(Member.github_id == session.github_id)
    memberships = tx.exec(own.order_by(col(Workspace.name))).all()
    places = [Place(member.workspace_id, name) for member, name in memberships]
    for (member, _), place in zip(memberships, places, strict=True):
        if place.id == session.workspace_id:
            actor = Actor(place.id, Role(member.role), member.login, person=True)
            return Viewer(actor, place, places, session.github_id, session.github_token)
    return None


def switch_workspace(tx: Tx, secret: str, workspace_id: int) -> Place:
    viewer = viewer_of(tx, secret)
    place = next((place for place in viewer.workspaces if place.id == workspace_id), None) if viewer else None
    if place is None:
        raise NotFound("You are not a member of that workspace. Ask one of its admins to invite you.")
    session = tx.get_one(SignIn, digest_of(secret))
    session.workspace_id = workspace_id
    if session.github_id and (member := tx.get(Member, (workspace_id, session.github_id))):
        member.signed_in_at = tx.now
    return place


def sign_out(tx: Tx, secret: str) -> None:
    tx.run(sa.delete(SignIn).where(col(SignIn.digest) == digest_of(secret)))


def _start(tx: Tx, workspace_id: int, github_id: int | None = None, github_token: str | None = None) -> str:
    secret = secrets.token_urlsafe(32)
    tx.run(sa.delete(SignIn).where(col(SignIn.expires_at) <= tx.now))
    tx.add(
        SignIn(
            digest=digest_of(secret),
            workspace_id=workspace_id,
            github_id=github_id,
            github_token=github_token,
            expires_at=tx.now + SESSION_LIFE,
        )
    )
    return secret


def _usable(tx: Tx, link: str) -> sa.ColumnElement[bool]:
    return sa.and_(col(SignInLink.digest) == digest_of(link), col(SignInLink.expires_at) > tx.now)


def _dead_link() -> Unauthorized:
    return Unauthorized(
        "This sign-in link was used already, has expired or is incomplete. "
        "Run `upheld login` on the server for a new one."
    )
