"""Transactions. The handler or job owns one, and holds none across git or the network."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session

from app.core.errors import Unavailable
from app.core.jobs import Kind
from app.db import engines
from app.db.sql import Row, columns_of, replacing, write_rows
from app.db.tables.work import work
from app.db.vault import Vault
from app.settings import Settings

_EARLIER = "CASE WHEN work.{0} <= excluded.{0} THEN work.{0} ELSE excluded.{0} END"
REQUEST_AGAIN = {
    "requested_at": _EARLIER.format("requested_at"),
    "due_at": f"CASE WHEN work.attempts > 0 THEN work.due_at ELSE {_EARLIER.format('due_at')} END",
}
_LOCK_IN_TURN = sa.text("SELECT pg_advisory_xact_lock(:kind, id) FROM unnest(CAST(:ids AS integer[])) AS id")


class Lock(IntEnum):
    """Locks are taken in this order."""

    SCHEMA = 0
    REPOSITORY = 1
    WORKSPACE = 2


class Request(NamedTuple):
    at: datetime
    workspace_id: int | None
    payload: str | None


class Tx(Session):
    """A SQLModel session, with plain statements, locks and the work queue."""

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection, expire_on_commit=False)
        self._plain = connection
        self._locks: set[tuple[Lock, int]] = set()
        self.requests: dict[tuple[Kind, str], Request] = {}

    @property
    def now(self) -> datetime:
        return datetime.now(UTC)

    def run(self, statement: sa.Executable, /, **values: object) -> sa.CursorResult[Any]:
        """`values` are for the statement's named parameters."""
        self.flush()
        return self._plain.execute(statement, values)

    def rows(self, statement: sa.Executable, /, **values: object) -> Sequence[Any]:
        return self.run(statement, **values).all()

    def row(self, statement: sa.Executable, /, **values: object) -> Any:
        """The first row, or None."""
        return self.run(statement, **values).first()

    def column(self, statement: sa.Executable, /, **values: object) -> Sequence[Any]:
        return self.run(statement, **values).scalars().all()

    def insert(self, table: sa.Table, rows: Sequence[Row], update: Mapping[str, str] | None = None) -> None:
        self.flush()
        write_rows(self._plain, table, rows, update=update)

    def upsert(self, table: sa.Table, rows: Sequence[Row]) -> None:
        if rows:
            self.insert(table, rows, replacing(columns_of(rows[0])))

    def lock(self, kind: Lock, ids: Iterable[int]) -> None:
        """Hold these until the commit. SQLite has one writer, which holds everything."""
        if self._plain.dialect.name == "sqlite":
            return
        if new := {(kind, id_ % 2**31) for id_ in ids} - self._locks:
            self.run(_LOCK_IN_TURN, kind=int(kind), ids=sorted(id_ for _, id_ in new))
            self._locks |= new

    def lock_workspace(self, workspace_id: int) -> None:
        """Take this before writing anything that the workspace's labels follow from."""
        self.lock(Lock.WORKSPACE, [workspace_id])

    def enqueue(
        self,
        kind: Kind,
        subject: object = "",
        *,
        at: datetime | None = None,
        workspace_id: int | None = None,
        payload: str | None = None,
    ) -> None:
        """Ask for a job, with this commit. Asking again only brings it forward, or has it run once more."""
        request, earlier = (
            Request(at or self.now, workspace_id, payload),
            self.requests.get((kind, str(subject))),
        )
        if earlier is None or request.at < earlier.at:
            self.requests[kind, str(subject)] = request

    def write_requests(self) -> None:
        rows = [
            {
                "kind": kind.value,
                "subject": subject,
                "workspace_id": request.workspace_id,
                "payload": request.payload,
                "requested_at": request.at,
                "due_at": request.at,
                "attempts": 0,
            }
            for (kind, subject), request in sorted(self.requests.items())
        ]
        self.flush()
        self.insert(work, rows, REQUEST_AGAIN)


class Database:
    """One for each process, built by its entry point."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        try:
            self.engine = engines.create_engine(settings)
        except (OSError, ValueError, sa.exc.ArgumentError) as error:
            raise Unavailable(
                f"The database cannot be opened ({error}). Check DATABASE_URL and UPHELD_DATA_DIR."
            ) from None
        self.wake: Callable[[], None] = lambda: None
        """Called after a commit that asked for work. Workers also look by themselves."""

    @cached_property
    def vault(self) -> Vault:
        return Vault(self.settings)

    @contextmanager
    def read(self) -> Iterator[Tx]:
        with self.connect() as connection:
            engines.begin_read(connection)
            with Tx(connection) as tx:
                yield tx

    @contextmanager
    def write(self, last_check: Callable[[Tx], None] | None = None) -> Iterator[Tx]:
        with self.connect() as connection:
            engines.begin_write(connection)
            with Tx(connection) as tx:
                yield tx
                # Rows of work are locked last, so that nobody waits for a workspace while holding one.
                tx.write_requests()
                if last_check:
                    last_check(tx)
                connection.commit()
        if tx.requests:
            self.wake()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError as error:
            raise Unavailable("The database is too busy. Try again shortly.") from error
        except sa.exc.DBAPIError as error:
            if not (isinstance(error, sa.exc.OperationalError) or error.connection_invalidated):
                raise
            raise DatabaseDown(str(error.orig).partition("\n")[0]) from error


class DatabaseDown(Unavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The database cannot be used right now ({cause}). Try again once it is back.")
