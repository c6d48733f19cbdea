"""`upheld key`: API keys."""

import click

from app.cli.common import as_operator, database, workspace_option

cli = click.Group("key", help="Make, list and revoke API keys.")


@cli.command()
@click.option("--role", required=True, metavar="ingest|member|admin", help="What the key may do.")
@click.option("--agent", help="Bind an ingest key to this agent, as for a sandbox.")
@click.option("--name", help="What the key is for.")
@workspace_option
def create(role: str, agent: str | None, name: str | None, workspace: str) -> None:
    """Print a new API key. It cannot be shown again."""
    from app.core.errors import Invalid
    from app.core.inputs import parse
    from app.workspaces.api_keys import NewApiKey, create_api_key

    if agent == "":
        raise Invalid("--agent is empty. Name the agent, or leave the option out.")
    new = parse(NewApiKey, {"role": role, "agent": agent, "name": name})
    with as_operator(database(), workspace) as (tx, operator):
        _, secret = create_api_key(tx, operator, new)
    print(secret)


@cli.command("list")
@workspace_option
def list_keys(workspace: str) -> None:
    """List the workspace's API keys."""
    from rich.console import Console
    from rich.table import Table

    from app.workspaces.api_keys import list_api_keys

    table = Table("Id", "Starts with", "Role", "Agent", "Name", "Created", "Revoked", box=None)
    with as_operator(database(), workspace) as (tx, operator):
        for key in list_api_keys(tx, operator):
            dates = (f"{time:%Y-%m-%d}" if time else "" for time in (key.created_at, key.revoked_at))
            table.add_row(str(key.id), key.prefix, key.role, key.agent, key.name, *dates)
    Console(markup=False, emoji=False, width=200).print(table)


@cli.command()
@click.argument("which", metavar="KEY", help="Its id or start from `key list`, or the whole key.")
@workspace_option
def revoke(which: str, workspace: str) -> None:
    """Revoke an API key, with effect at once."""
    from app.workspaces.api_keys import revoke_api_key

    with as_operator(database(), workspace) as (tx, operator):
        revoked = revoke_api_key(tx, operator, which)
    click.echo(f"Revoked the key that starts with {revoked.prefix}.", err=True)
