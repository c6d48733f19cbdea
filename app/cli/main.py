"""The entry point of `upheld`. Commands import what they need when they run, so that `scan` starts fast."""

import sys

import typer

from app.cli import export, key, work
from app.cli.connect import connect
from app.cli.doctor import doctor
from app.cli.login import login
from app.cli.migrate import migrate
from app.cli.scan import scan
from app.cli.serve import serve
from app.cli.upkeep import backup, restore, rotate_key
from app.core.errors import Refusal

cli = typer.Typer(
    help="Tells a team whether its agents' work held up.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


cli.command()(serve)
cli.command()(login)
cli.command()(scan)
cli.command()(doctor)
cli.command()(migrate)
cli.command()(backup)
cli.command()(restore)
cli.command()(rotate_key)
cli.command()(connect)
cli.add_typer(key.cli, name="key")
cli.add_typer(work.cli, name="work")
cli.add_typer(export.cli, name="export")


def main() -> None:
    try:
        cli()
    except Refusal as refusal:
        sys.exit(f"upheld: {refusal}")
