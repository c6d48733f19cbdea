"""The entry point of `upheld`. Commands import what they need when they run, so that `scan` starts fast."""

import sys

import click

from app.cli import export, key, work
from app.cli.connect import connect
from app.cli.doctor import doctor
from app.cli.login import login
from app.cli.migrate import migrate
from app.cli.scan import scan
from app.cli.serve import serve
from app.cli.upkeep import backup, restore, rotate_key
from app.core.errors import Refusal

cli = click.Group(
    "upheld",
    [
        serve,
        login,
        scan,
        doctor,
        migrate,
        backup,
        restore,
        rotate_key,
        connect,
        key.cli,
        work.cli,
        export.cli,
    ],
    help="Tells a team whether its agents' work held up.",
)


def main() -> None:
    try:
        cli()
    except Refusal as refusal:
        sys.exit(f"upheld: {refusal}")
