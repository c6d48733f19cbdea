"""`upheld export`: where label changes are sent."""

import sys

import click

from app.cli.common import as_operator, database, workspace_option

cli = click.Group("export", help="Send label changes to a webhook, Langfuse or Phoenix.")

PROMPTS = {
    "webhook": "Signing secret (whsec_...; leave empty to have one made): ",
    "langfuse": "Public key and secret key (pk-lf-...:sk-lf-...): ",
    "phoenix": "API key (leave empty if authentication is off): ",
}


@cli.command()
@click.argument("kind", metavar="webhook|langfuse|phoenix")
@click.argument("url", help="The webhook's URL, or the tool's base address.")
@click.option("--from-now", is_flag=True, help="Skip the changes made so far.")
@workspace_option
def add(kind: str, url: str, from_now: bool, workspace: str) -> None:
    """Send label changes there. Asks for the secret, or reads it from standard input."""
    import base64
    import getpass
    import secrets

    from app.core.exports import ExportKind, read_kind, read_secret, read_url
    from app.workspaces.exports import add_export

    export_kind = read_kind(kind)
    url = read_url(export_kind, url)
    given = getpass.getpass(PROMPTS[export_kind]) if sys.stdin.isatty() else sys.stdin.read()
    make = export_kind is ExportKind.WEBHOOK and not given.strip()
    secret = read_secret(export_kind, base64.b64encode(secrets.token_bytes(32)).decode() if make else given)
    db = database()
    with as_operator(db, workspace) as (tx, operator):
        export = add_export(tx, operator, export_kind, url, db.vault.encrypt(secret), from_now=from_now)
    click.echo(f"Export {export.id} is on. `upheld export list` shows how it is doing.", err=True)
    if make:
        click.echo("Give the receiver this signing secret. It cannot be shown again:", err=True)
        print(secret)


@cli.command("list")
@workspace_option
def list_all(workspace: str) -> None:
    """List the workspace's exports, with what each has yet to send and its latest problem."""
    from rich.console import Console
    from rich.table import Column, Table

    from app.workspaces.exports import list_exports

    table = Table("Id", "Kind", Column("URL", overflow="fold"), "State", "Waiting", "Problem", box=None)
    with as_operator(database(), workspace) as (tx, operator):
        for found in list_exports(tx, operator):
            export = found.export
            state = "off" if not export.enabled else "retrying" if export.failures else "on"
            table.add_row(
                str(export.id), export.kind, export.url, state, f"{found.waiting:,}", export.problem
            )
    Console(markup=False, emoji=False, width=200).print(table)


@cli.command()
@click.argument("which", metavar="EXPORT", help="Its id from `export list`, or its URL.")
@workspace_option
def remove(which: str, workspace: str) -> None:
    """Stop an export. What it has written stays."""
    from app.workspaces.exports import remove_export

    with as_operator(database(), workspace) as (tx, operator):
        removed = remove_export(tx, operator, which)
    click.echo(f"Removed export {removed.id}.", err=True)
