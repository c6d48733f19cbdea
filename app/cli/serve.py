"""`upheld serve`."""

import click


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on; 0.0.0.0 for all."
)
@click.option("--port", type=click.IntRange(1, 65535), help="PORT, or else 8000.")
@click.option("--login", is_flag=True, help="Print a sign-in link once it is up.")
def serve(host: str, port: int | None, login: bool) -> None:
    """Run the web service and, without REDIS_URL, its worker."""
    from app.cli.service import run_service

    run_service(host, port, login=login)
