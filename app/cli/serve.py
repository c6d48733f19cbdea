"""`upheld serve`."""

from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="PORT, or else 8000.")] = None,
    login: Annotated[bool, typer.Option("--login", help="Print a sign-in link once it is up.")] = False,
) -> None:
    """Run the web service and, without REDIS_URL, its worker."""
    from app.cli.service import run_service

    run_service(host, port, login=login)
