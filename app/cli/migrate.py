"""`upheld migrate`."""

import click


@click.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    from app.db import schema
    from app.db.transactions import Database
    from app.settings import load_settings

    schema.migrate(Database(load_settings()))
    click.echo(f"The schema is up to date (revision {schema.REVISION}).", err=True)
