"""`upheld key`: API keys."""

from typing import Annotated

import typer

from app.cli.common import WorkspaceOption, as_operator, database

cli = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@cli.command()
def create(
    role: Annotated[str, typer.Option(metavar="ingest|member|admin", help="What the key may do.")],
    agent: Annotated[
        str | None, typer.Option(help="Bind an ingest key to this agent, as for a sandbox.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What the key is for.")] = None,
    workspace: WorkspaceOption = "default",
) -> None:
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
def list_keys(workspace: WorkspaceOption = "default") -> None:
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
def revoke(
    which: Annotated[
        str, typer.Argument(metavar="KEY", help="Its id or start from `key list`, or the whole key.")
    ],
    workspace: WorkspaceOption = "default",
) -> None:
    """Revoke an API key, with effect at once."""
    from app.workspaces.api_keys import revoke_api_key

    with as_operator(database(), workspace) as (tx, operator):
        revoked = revoke_api_key(tx, operator, which)
    typer.echo(f"Revoked the key that starts with {revoked.prefix}.", err=True)
