"""`upheld login`."""

from typing import TYPE_CHECKING

import click

from app.cli.common import as_operator, database, workspace_option

if TYPE_CHECKING:
    from app.db.transactions import Database


@click.command()
@workspace_option
def login(workspace: str) -> None:
    """Print a single-use sign-in link for an admin."""
    from app.cli.address import served_address

    db = database()
    print_link(db, workspace, served_address(db.settings))


def print_link(db: "Database", workspace: str, public_url: str) -> None:
    from app.workspaces.sessions import LINK_LIFE, create_link

    with as_operator(db, workspace) as (tx, operator):
        link = create_link(tx, operator, public_url)
    click.echo(
        f"Open this link to sign in. It works once, within {LINK_LIFE.seconds // 60} minutes.", err=True
    )
    click.echo(link)
