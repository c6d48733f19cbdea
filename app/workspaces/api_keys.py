"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from typing import Annotated

import sqlalchemy as sa
from sqlmodel import col, select

from app.core.actors import Actor, Role
from app.core.errors import Invalid, NotFound, Unauthorized
from app.core.inputs import Id, Input, Name, Word
from app.db.tables.workspaces import ApiKey, api_keys
from app.db.transactions import Tx

_PREFIX_LENGTH = 15
_IN_USE = sa.select(api_keys).where(
    api_keys.c.digest == sa.bindparam("digest"), api_keys.c.revoked_at.is_(None)
)


class NewApiKey(Input):
    role: Annotated[Role, Word]
    agent: Id | None = None
    name: Name | None = None


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_api_key(tx: Tx, actor: Actor, new: NewApiKey) -> tuple[ApiKey, str]:
    """The stored key, and its secret, which cannot be had again."""
    actor.require(Role.ADMIN, "manage API keys")
    if new.agent and new.role is not Role.INGEST:
        raise Invalid("agent: only an ingest key can be bound to an agent. Use that role, or name no agent.")
    secret = f"upheld_{secrets.token_hex(24)}"
    api_key = ApiKey(
        workspace_id=actor.workspace_id,
        digest=digest_of(secret),
        prefix=secret[:_PREFIX_LENGTH],
        created_at=tx.now,
        created_by=actor.name,
        **new.model_dump(),
    )
    tx.add(api_key)
    tx.flush()
    return api_key, secret


def list_api_keys(tx: Tx, actor: Actor) -> list[ApiKey]:
    actor.require(Role.ADMIN, "manage API keys")
    return list(
        tx.exec(select(ApiKey).where(ApiKey.workspace_id == actor.workspace_id).order_by(col(ApiKey.id)))
    )


def revoke_api_key(tx: Tx, actor: Actor, which: str) -> ApiKey:
    """`which` is the key's id, its listed prefix, or the whole key."""
    which = which.strip()
    for api_key in list_api_keys(tx, actor):
        if which in (str(api_key.id), api_key.prefix) or digest_of(which) == api_key.digest:
            api_key.revoked_at = api_key.revoked_at or tx.now
            return api_key
    raise NotFound("This workspace has no such API key. Give an id from its list of keys.")


def authenticate(tx: Tx, secret: str) -> Actor:
    row = tx.connection().execute(_IN_USE, {"digest": digest_of(secret)}).first()
    if row is None:
        raise Unauthorized(
            "Authorization: this API key is unknown or revoked. Make one with `upheld key create`."
        )
    return Actor(row.workspace_id, Role(row.role), f"API key {row.name or row.prefix}", row.agent)
