"""What several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from app.core.actors import Actor
    from app.db.transactions import Database, Tx

workspace_option = click.option(
    "--workspace", default="default", show_default=True, help="The workspace, which is created on first use."
)


def database() -> "Database":
    from app.db.schema import open_database
    from app.settings import load_settings

    return open_database(load_settings())


@contextmanager
def as_operator(db: "Database", workspace: str) -> Iterator[tuple["Tx", "Actor"]]:
    from app.workspaces.directory import operator_in

    with db.write() as tx:
        yield tx, operator_in(tx, workspace)
