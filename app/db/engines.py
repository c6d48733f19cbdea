"""Connecting to SQLite or PostgreSQL, and beginning a transaction on either."""

import sqlite3
import time
from pathlib import Path

import msgspec
import sqlalchemy as sa

from app.db import sqlite_values
from app.db.sql import as_json
from app.settings import Settings

# GitHub gives up on a webhook after 10 s, so a 503 has to come before that.
WAIT_SECONDS = 8
_POOL = {"pool_size": 8, "max_overflow": 12, "pool_timeout": WAIT_SECONDS, "pool_use_lifo": True}
_PRAGMAS = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA secure_delete = FAST",
    "PRAGMA wal_autocheckpoint = 8000",
    "PRAGMA journal_size_limit = 67108864",
    "PRAGMA cache_size = -8000",
)


def create_engine(settings: Settings) -> sa.Engine:
    url = sa.make_url(settings.database_url or sa.URL.create("sqlite", database=_sqlite_path(settings)))
    common = {"json_serializer": as_json, "json_deserializer": msgspec.json.decode, "hide_parameters": True}
    if settings.on_postgresql:
        # A plan prepared while a table was small would go on scanning it once it is large.
        arguments = {"connect_timeout": 5, "prepare_threshold": None, "client_encoding": "utf8"}
        engine = sa.create_engine(url, connect_args=arguments, pool_pre_ping=True, **_POOL, **common)
        sa.event.listen(engine, "connect", _set_up_postgresql)
        return engine
    if not (file := Path(str(url.database))).exists():
        file.touch(mode=0o600)
    engine = sa.create_engine(url, connect_args={"isolation_level": None, "timeout": 5}, **_POOL, **common)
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
    # SQLite's own waiting backs off to 100 ms, so a busy worker would starve the webhooks.
    driver.execute("PRAGMA busy_timeout = 0")
    deadline = time.monotonic() + WAIT_SECONDS
    try:
        while True:
            try:
                driver.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise sa.exc.OperationalError(None, None, error) from None
                time.sleep(0.001)
    finally:
        driver.execute("PRAGMA busy_timeout = 5000")
