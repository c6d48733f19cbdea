"""Whether the database's schema is this version's, and bringing it there."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlmodel import SQLModel

from app.core.errors import Unavailable
from app.db import tables
from app.db.transactions import Database, Lock, Tx
from app.settings import Settings

if TYPE_CHECKING:
    from alembic.config import Config

# Known without Alembic, whose import would cost every process time and memory.
REVISION = "0001"


def open_database(settings: Settings) -> Database:
    """The database, ready for use. SQLite is migrated; PostgreSQL's schema is the operator's to change."""
    db = Database(settings)
    if not settings.on_postgresql:
        migrate(db)
    require_current(db)
    return db


def require_current(db: Database) -> None:
    if (revision := revision_of(db)) != REVISION:
        _refuse_newer(revision)
        raise Unavailable("The database's schema is not up to date. Run `upheld migrate`.")


def revision_of(db: Database) -> str | None:
    with db.read() as tx:
        if not sa.inspect(tx.connection()).has_table("alembic_version"):
            return None
        return tx.run(sa.text("SELECT version_num FROM alembic_version")).scalar()


def migrate(db: Database) -> None:
    if (revision := revision_of(db)) == REVISION:
        return
    from alembic import command

    _refuse_newer(revision)
    with db.write() as tx:
        tx.lock(Lock.SCHEMA, [0])
        command.upgrade(alembic_config(tx), "head")


def alembic_config(tx: Tx) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": tx.connection()})
    config.set_main_option("script_location", "app.db:migrations")
    return config


def metadata() -> sa.MetaData:
    """Every table, whether or not this process has had a use for its module."""
    for module in pkgutil.iter_modules(tables.__path__, f"{tables.__name__}."):
        importlib.import_module(module.name)
    return SQLModel.metadata


def _refuse_newer(revision: str | None) -> None:
    if revision and revision > REVISION:
        raise Unavailable(
            f"The database was written by a newer Upheld (schema {revision}). Install that one."
        )
