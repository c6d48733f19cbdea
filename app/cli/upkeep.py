"""`upheld backup`, `restore` and `rotate-key`."""

from pathlib import Path

import click

from app.cli.common import database
from app.core.text import counted


@click.command()
@click.argument("file", type=Path, help="The new file to write.")
def backup(file: Path) -> None:
    """Write the whole database to one file. The service can keep running."""
    from app.db.backups import back_up

    db = database()
    back_up(db, file.expanduser())
    kept_in = "UPHELD_SECRET_KEY" if db.settings.secret_key else db.settings.data_dir / "secret_key"
    click.echo(f"Wrote {file}. It does not hold the secret key: keep a copy of {kept_in} too.", err=True)


@click.command(short_help="Fill an empty database from a backup.")
@click.argument("file", type=Path, help="A file from `upheld backup`.")
def restore(file: Path) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup of either."""
    from app.db import backups
    from app.db.transactions import Database
    from app.settings import load_settings
    from app.workspaces.stored_secrets import unreadable_secrets

    db = Database(load_settings())
    backups.restore(db, file.expanduser())
    click.echo(f"Restored {file}.", err=True)
    if lost := unreadable_secrets(db):
        click.echo(
            f"This secret key does not open {', '.join(lost)}. Before you start the service, set "
            "UPHELD_SECRET_KEY to the key that was in use when the backup was made.",
            err=True,
        )


@click.command(short_help="Encrypt stored secrets under a new secret key.")
def rotate_key() -> None:
    """Encrypt what UPHELD_OLD_SECRET_KEY opens under the present secret key."""
    from app.workspaces.stored_secrets import encrypt_again

    count = encrypt_again(database())
    click.echo(
        f"Encrypted {counted(count, 'secret')} under the present key. UPHELD_OLD_SECRET_KEY can be unset.",
        err=True,
    )
