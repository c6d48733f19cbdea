"""`upheld work`: the jobs of every workspace."""

import click

from app.cli.common import database
from app.core.errors import NotFound
from app.core.jobs import Kind
from app.core.text import counted

cli = click.Group("work", help="See pending jobs, and retry those that fail.")


@cli.command("list")
@click.option("--failing", is_flag=True, help="Only failing jobs.")
def list_jobs(failing: bool) -> None:
    """List pending jobs, each with the error of its last attempt."""
    import sqlalchemy as sa
    from rich.console import Console
    from rich.table import Table

    from app.workspaces.work import list_work

    table = Table("Kind", "Subject", "State", "Due (UTC)", "Attempts", "Error", box=None)
    with database().read() as tx:
        for job in list_work(tx, sa.true(), failing=failing):
            due = f"{job.due_at:%Y-%m-%d %H:%M:%S}"
            table.add_row(job.kind, job.subject, job.state, due, str(job.attempts), job.error)
    Console(markup=False, emoji=False, width=200).print(table)


@cli.command()
@click.argument("kind", type=click.Choice(Kind, case_sensitive=False), required=False, metavar="[KIND]")
@click.argument("subject", required=False, help="As in `work list`.")
def retry(kind: Kind | None, subject: str | None) -> None:
    """Try failed jobs again now: all of them, or those of one kind and subject."""
    import sqlalchemy as sa

    from app.workspaces.work import retry_work

    with database().write() as tx:
        count = retry_work(tx, sa.true(), kind, subject)
    if kind and not count:
        raise NotFound("No such job is waiting after a failure. See `upheld work list --failing`.")
    click.echo(f"{counted(count, 'job')} will be tried again now.", err=True)
