"""`upheld work`: the jobs of every workspace."""

from typing import Annotated

import typer

from app.cli.common import database
from app.core.errors import NotFound
from app.core.jobs import Kind
from app.core.text import counted

cli = typer.Typer(help="See pending jobs, and retry those that fail.", no_args_is_help=True)


@cli.command("list")
def list_jobs(failing: Annotated[bool, typer.Option("--failing", help="Only failing jobs.")] = False) -> None:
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
def retry(
    kind: Annotated[Kind | None, typer.Argument(case_sensitive=False, metavar="[KIND]")] = None,
    subject: Annotated[str | None, typer.Argument(help="As in `work list`.")] = None,
) -> None:
    """Try failed jobs again now: all of them, or those of one kind and subject."""
    import sqlalchemy as sa

    from app.workspaces.work import retry_work

    with database().write() as tx:
        count = retry_work(tx, sa.true(), kind, subject)
    if kind and not count:
        raise NotFound("No such job is waiting after a failure. See `upheld work list --failing`.")
    typer.echo(f"{counted(count, 'job')} will be tried again now.", err=True)
