"""Workspaces by name, and the operator who may enter any."""

import sqlalchemy as sa

from app.core.actors import Actor, Role
from app.core.inputs import Id, parse
from app.db.tables.workspaces import Workspace, workspaces
from app.db.transactions import Lock, Tx

DEFAULT = "default"


def operator_in(tx: Tx, workspace: str = DEFAULT) -> Actor:
    """The operator, acting in this workspace, which is created on first use."""
    name = parse(Id, workspace, "workspace")
    tx.lock(Lock.SCHEMA, [0])
    same = sa.select(workspaces.c.id, workspaces.c.name)
    found = next((row.id for row in tx.rows(same) if row.name.casefold() == name.casefold()), None)
    if found is None:
        tx.add(created := Workspace(name=name, created_at=tx.now))
        tx.flush()
        found = created.id
    return operator_of(found)


def operator_of(workspace_id: int) -> Actor:
    return Actor(workspace_id, Role.ADMIN, "The operator", person=True, operator=True)
