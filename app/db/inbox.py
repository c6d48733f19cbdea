"""Where webhooks wait between their answer and their job."""

import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from app.core.jobs import Kind
from app.db.engines import open_alone, take_write_lock
from app.db.sql import on_conflict
from app.db.tables.work import work
from app.db.transactions import REQUEST_AGAIN, Database, DatabaseDown

_STORE = "INSERT INTO deliveries (received_at, events) VALUES ({now}, {events})"
_REQUEST = (
    "INSERT INTO work (kind, subject, requested_at, due_at, attempts) "
    f"VALUES ('{Kind.DELIVERIES}', '', {{now}}, {{now}}, 0){on_conflict(work, REQUEST_AGAIN)}"
)
_ON_SQLITE = [statement.format(now=":now", events=":events") for statement in (_STORE, _REQUEST)]
_ON_POSTGRESQL = f"WITH stored AS ({_STORE}) {_REQUEST}".format(now="%(now)s", events="%(events)s")


class Inbox:
    """For one thread. It keeps a bare connection, since a `Tx` costs as much as answering ten webhooks."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._connection: Any = None

    def store(self, events: Sequence[bytes]) -> None:
        """One row and one commit for all of them."""
        values, kept = {"now": datetime.now(UTC), "events": b"\n".join(events)}, self._connection
        try:
            self._connection = kept or open_alone(self._db.engine)
            _commit(self._connection, values)
        except Exception as error:
            dropped = getattr(kept, "broken", False)
            self.close()
            if dropped:
                # The server may be back. If it did take the row, applying an event twice is harmless.
                self.store(events)
            elif isinstance(error, self._db.engine.dialect.loaded_dbapi.OperationalError):
                raise DatabaseDown(str(error).partition("\n")[0]) from error
            else:
                raise
        self._db.wake()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    __del__ = close


def _commit(connection: Any, values: dict[str, object]) -> None:
    if isinstance(connection, sqlite3.Connection):
        take_write_lock(connection)
        for statement in _ON_SQLITE:
            connection.execute(statement, values)
        connection.commit()
    else:
        connection.execute(_ON_POSTGRESQL, values)
