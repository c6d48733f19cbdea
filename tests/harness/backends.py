"""Empty, migrated databases. Each backend's `fresh` gives the settings that lead to one."""

import os
import secrets
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis
import sqlalchemy as sa

from app.db import schema
from app.db.transactions import Database
from app.settings import Settings

POSTGRES_URL = os.environ.get("UPHELD_TEST_POSTGRES_URL", "postgresql://postgres@127.0.0.1:5432/postgres")
REDIS_URL = os.environ.get("UPHELD_TEST_REDIS_URL", "redis://127.0.0.1:6379/15")
SECRET_KEY = "a secret key for tests alone"


class NotFound(Exception):
    """A server that the backend needs does not answer."""


class SQLite:
    """With the embedded worker."""

    def __enter__(self):
        self._template = Path(tempfile.mkdtemp(prefix="upheld-template-"))
        migrate(data_dir=self._template, database_url=None)
        return self

    def __exit__(self, *_):
        shutil.rmtree(self._template)

    @contextmanager
    def fresh(self):
        with tempfile.TemporaryDirectory(prefix="upheld-data-") as folder:
            shutil.copytree(self._template, folder, dirs_exist_ok=True)
            yield {"UPHELD_DATA_DIR": folder}


class PostgreSQL:
    """With Redis and RQ. It makes databases of its own, and empties one for its next user."""

    def __enter__(self):
        try:
            with redis.Redis.from_url(REDIS_URL, socket_connect_timeout=2, retry=None) as client:
                client.ping()
        except redis.RedisError:
            raise NotFound("Redis was not found: start it, or set UPHELD_TEST_REDIS_URL") from None
        try:
            self._server = psycopg.connect(POSTGRES_URL, autocommit=True, connect_timeout=2)
        except psycopg.OperationalError:
            raise NotFound("PostgreSQL was not found: start it, or set UPHELD_TEST_POSTGRES_URL") from None
        self._made, self._free = [], []
        return self

    def __exit__(self, *_):
        with self._server:
            for name in self._made:
                self._server.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def fresh(self):
        url = self._free.pop() if self._free else self._make()
        with tempfile.TemporaryDirectory(prefix="upheld-data-") as folder:
            yield {
                "UPHELD_DATA_DIR": folder,
                "DATABASE_URL": url,
                "REDIS_URL": REDIS_URL,
                "UPHELD_SECRET_KEY": SECRET_KEY,
            }
        _empty(url)
        self._free.append(url)

    def _make(self):
        self._made.append(name := f"upheld_test_{secrets.token_hex(6)}")
        self._server.execute(f"CREATE DATABASE {name}")
        url = sa.make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        migrate(database_url=url, secret_key=SECRET_KEY)
        return url


def migrate(**settings):
    db = Database(Settings(**settings))
    schema.migrate(db)
    db.engine.dispose()


def _empty(url):
    with psycopg.connect(url) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid() "
            "AND backend_type = 'client backend'"
        )
        existing = {name for (name,) in connection.execute("SELECT relname FROM pg_stat_user_tables")}
        tables = [table.name for table in reversed(schema.metadata().sorted_tables) if table.name in existing]
        connection.execute("; ".join(f'DELETE FROM "{table}"' for table in tables))
        connection.execute("SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'")
