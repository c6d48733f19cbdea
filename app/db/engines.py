"""Connecting to SQLite or PostgreSQL, and beginning a transaction on either."""

import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from app.db import sqlite_values
from app.db.sql import as_json
from app.settings import Settings

# GitHub gives up on a webhook after 10 s, so a 503 has to come before that.
WAIT_SECONDS = 8
_POOL = {"pool_size": 8, "max_overflow": 12, "pool_timeout": WAIT_SECONDS, "pool_use_lifo": True}
_POSTGRESQL = {
    "connect_timeout": 5,
    "client_encoding": "utf8",
    # A plan prepared while a table was small would go on scanning it once it is large.
    "prepare_threshold": None,
    # A server that vanishes in a failover must not hold a call for the system's quarter of an hour.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}
_SQLITE = {"isolation_level": None, "timeout": 5}
_PRAGMAS = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA secure_delete = FAST",
    "PRAGMA wal_autocheckpoint = 8000",
    "PRAGMA journal_size_limit = 67108864",
    # For each connection. The system caches the file too, so more only makes memory grow with the data.
    "PRAGMA cache_size = -4000",
)
_next_writer = threading.Lock()


def create_engine(settings: Settings) -> sa.Engine:
    url = sa.make_url(settings.database_url or sa.URL.create("sqlite", database=_sqlite_path(settings)))
    common = {"json_serializer": as_json, "json_deserializer": msgspec.json.decode, "hide_parameters": True}
    if settings.on_postgresql:
        engine = sa.create_engine(url, connect_args=_POSTGRESQL, pool_pre_ping=True, **_POOL, **common)
        sa.event.listen(engine, "connect", _set_up_postgresql)
        return engine
    if not (file := Path(str(url.database))).exists():
        file.touch(mode=0o600)
    engine = sa.create_engine(url, connect_args=_SQLITE, **_POOL, **common)
    sa.event.listen(engine, "connect", _set_up_sqlite)
    sqlite_values.speed_up(engine.dialect)
    return engine


def _sqlite_path(settings: Settings) -> str:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return str(settings.data_dir / "upheld.db")


def _set_up_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(pragma)


def _set_up_postgresql(connection: sa.engine.interfaces.DBAPIConnection, _record: object) -> None:
    # A process that stalls inside a transaction must not keep its locks.
    connection.cursor().execute(
        f"SET lock_timeout = '{WAIT_SECONDS}s'; SET idle_in_transaction_session_timeout = '60s'; "
        "SET jit = off; SET random_page_cost = 1.1; SET timezone = 'UTC'"
    )
    connection.commit()


def open_alone(engine: sa.Engine) -> Any:
    """The driver's own connection, set up like the pool's. It begins no transaction by itself."""
    positional, named = engine.dialect.create_connect_args(engine.url)
    if engine.dialect.name == "postgresql":
        connection = engine.dialect.connect(*positional, **{**named, **_POSTGRESQL, "autocommit": True})
        _set_up_postgresql(connection, None)
        return connection
    driver = sqlite3.connect(positional[0], **{**named, **_SQLITE})
    _set_up_sqlite(driver, None)
    driver.execute("PRAGMA busy_timeout = 0")
    return driver


def begin_read(connection: sa.Connection) -> None:
    """Every statement that follows sees one moment."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True).begin()


def begin_write(connection: sa.Connection) -> None:
    connection.begin()
    driver = connection.connection.driver_connection
    if not isinstance(driver, sqlite3.Connection):
        return
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        take_write_lock(driver)
    except sqlite3.OperationalError as error:
        raise sa.exc.OperationalError(None, None, error) from None
    finally:
        driver.execute("PRAGMA busy_timeout = 5000")


def take_write_lock(driver: sqlite3.Connection) -> None:
    """SQLite's own waiting must be off: it backs off to 100 ms, so a busy worker would starve the webhooks.

    A process's threads queue up here, and only the first of them polls.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    with _next_writer:
        while True:
            try:
                driver.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.001)
