"""Starts the web service, and whatever wakes or runs its workers."""

import errno
import signal
import socket
import sys
from contextlib import ExitStack
from functools import partial

import click
import uvicorn

from app.cli.address import serving_at
from app.cli.embedded import EmbeddedWorker
from app.cli.login import print_link
from app.collector import collect_less_often
from app.core.errors import Invalid, Refusal
from app.db.schema import open_database, require_current
from app.db.transactions import Database
from app.db.wake import Waker, rq_queue, wake_through
from app.logs import set_up_logging
from app.settings import load_settings
from app.web.server import create_app
from app.workspaces.directory import DEFAULT
from app.workspaces.github_app import load_github_app

_GRACE_SECONDS = 10


def run_service(host: str, port: int | None, *, login: bool) -> None:
    set_up_logging()
    settings = load_settings()
    port = port or settings.port
    # With PostgreSQL the service starts whatever state the database is in, and /readyz reports it.
    db = Database(settings) if settings.on_postgresql else open_database(settings)
    if settings.github_app_id:
        load_github_app(db)
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    public_url = settings.public_url or f"http://{shown}:{port}"
    config = uvicorn.Config(
        create_app(db, public_url),
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        if settings.redis_url:
            db.wake = Waker(partial(wake_through, rq_queue(settings)))
        else:
            db.wake = Waker(stack.enter_context(EmbeddedWorker()).wake)
        stack.enter_context(serving_at(settings, public_url))
        _say_what_next(db, public_url, login=login)
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            # uvicorn raises the signal again once it has stopped, and the worker must still be waited for.
            signal.signal(signal_number, lambda *_: sys.exit(0))
        collect_less_often()
        uvicorn.Server(config).run([listener])


def _say_what_next(db: Database, public_url: str, *, login: bool) -> None:
    click.echo(f"Upheld is at {public_url}", err=True)
    if not login:
        click.echo("Next: run `upheld login` for a sign-in link. The main page shows each step.", err=True)
        return
    try:
        require_current(db)
        print_link(db, DEFAULT, public_url)
    except Refusal as refusal:
        click.echo(f"{refusal} Then run `upheld login` for a sign-in link.", err=True)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Invalid(
                f"Port {port} is in use. If that is Upheld, `upheld login` prints a sign-in link."
                " Otherwise choose another port with PORT or --port."
            ) from None
        raise Invalid(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
