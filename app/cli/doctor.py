"""`upheld doctor`."""

import sys

import click

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command()
def doctor() -> None:
    """Check the set-up, and say how to mend what is wrong. Exits with 1 if anything fails."""
    from app.cli.checkup import Health, check_up
    from app.logs import redacted
    from app.settings import load_settings

    failed = False
    for name, health, text in check_up(load_settings()):
        failed |= health is Health.FAIL
        click.echo(f"{click.style(f'{health:<4}', _COLOURS[health])}  {name:<13} {redacted(text)}")
    sys.exit(int(failed))
