"""The entry point of `upheld`. Commands import what they need when they run, so that `scan` starts fast."""

import sys

import typer

from app.cli.scan import scan
from app.core.errors import Refusal

cli = typer.Typer(
    help="Tells a team whether its agents' work held up.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@cli.callback()
def upheld() -> None:
    """Tells a team whether its agents' work held up."""


cli.command()(scan)


def main() -> None:
    try:
        cli()
    except Refusal as refusal:
        sys.exit(f"upheld: {refusal}")
