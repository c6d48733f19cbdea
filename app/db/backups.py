"""A backup is one SQLite file, from either database and for either. So it is also the way between them."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from app.core.errors import Invalid
from app.db import schema
from app.db.columns import TOTAL
from app.db.sql import as_json, row_type, write_rows
from app.db.tables.work import runners, work
from app.db.tables.workspaces import workspaces
from app.db.transactions import Database, Lock, Tx

# A row may hold 2 MB of a run's text, or a whole batch of webhooks.
_ROWS_AT_ONCE = {"run_texts": 20, "deliveries": 20, "runs": 200}
_FEED_EPOCH = datetime(2026, 1, 1, tzinfo=UTC)


def back_up(db: Database, file: Path) -> None:
    """Writes one moment of the database, which may be in use. The file appears only once it is whole."""
    if file.exists():
        raise Invalid(f"{file} exists already. Name a new file.")
    try:
        with TemporaryDirectory(dir=file.parent, prefix=".upheld-backup-") as folder:
            draft = Path(folder, "draft.db")
            draft.touch(mode=0o600)
            (_from_postgresql if db.settings.on_postgresql else _from_sqlite)(db, draft)
            draft.rename(file)
    except OSError as error:
        raise Invalid(f"{file} cannot be written ({error.strerror}). Name another place.") from None


def restore(db: Database, file: Path) -> None:
    """Fills an empty database from a backup, wholly or not at all."""
    with _reading(file) as source:
        schema.migrate(db)
        with db.write() as tx:
            tx.lock(Lock.SCHEMA, [0])
            _require_empty(tx)
            _copy(source, tx.connection())
            if db.settings.on_postgresql:
                _resume_sequences(tx)
            # Readers may hold cursors from after the backup was made. New changes must come past those.
            ahead = (tx.now - _FEED_EPOCH) // timedelta(milliseconds=1)
            tx.run(workspaces.update().where(workspaces.c.last_change < ahead).values(last_change=ahead))


def _from_sqlite(db: Database, file: Path) -> None:
    with db.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(file),))


def _from_postgresql(db: Database, file: Path) -> None:
    copy = Database(db.settings.model_copy(update={"database_url": f"sqlite:///{file.absolute()}"}))
    schema.migrate(copy)
    with db.read() as source, copy.write() as target:
        _copy(source.connection(), target.connection())
    with copy.connect() as connection:
        # This folds the write-ahead log into the file, and leaves one that a read-only disk can serve.
        connection.exec_driver_sql("PRAGMA journal_mode = DELETE")
    copy.engine.dispose()


@contextmanager
def _reading(file: Path) -> Iterator[sa.Connection]:
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as plain:
            plain.execute("BEGIN")
            (revision,) = plain.execute("SELECT version_num FROM alembic_version").fetchone()
            if plain.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            if revision != schema.REVISION:
                raise Invalid(f"{file} has schema {revision}. Restore it with the Upheld that made it.")
            with sa.create_engine("sqlite://", creator=lambda: plain).connect() as connection:
                yield connection
    except sqlite3.DatabaseError as error:
        raise Invalid(f"{file} cannot be restored ({error}). Give a file from `upheld backup`.") from None


def _require_empty(tx: Tx) -> None:
    # A worker that was started early has written only these.
    for table in (work, runners):
        tx.run(table.delete())
    if any(tx.row(sa.select(table).limit(1)) for table in schema.metadata().sorted_tables):
        raise Invalid("The database is not empty. Point DATABASE_URL or UPHELD_DATA_DIR at a new one.")


def _copy(source: sa.Connection, target: sa.Connection) -> None:
    for table in schema.metadata().sorted_tables:
        if table is runners:
            continue
        row, conversions = row_type(tuple(table.c.keys())), _conversions(table, target.dialect)
        in_parts = {"yield_per": _ROWS_AT_ONCE.get(table.name, 1000)}
        for part in source.execute(sa.select(table), execution_options=in_parts).partitions():
            rows = [row(*values) for values in part]
            for name, convert in conversions.items():
                for each in rows:
                    setattr(each, name, convert(getattr(each, name)))
            write_rows(target, table, rows)


def _conversions(table: sa.Table, target: sa.Dialect) -> dict[str, Callable[[Any], object]]:
    """For the columns whose values `write_rows` does not take as they are read."""
    found: dict[str, Callable[[Any], object]] = {}
    for column in table.c:
        if column.type is TOTAL:
            found[column.name] = _total
        elif isinstance(column.type, sa.JSON) and target.name == "sqlite":
            found[column.name] = as_json
        elif isinstance(column.type, sa.LargeBinary) and target.name == "postgresql":
            found[column.name] = lambda value: f"\\x{value.hex()}"
    return found


def _total(value: Decimal) -> int | float:
    """As SQLite keeps a sum: whole while it fits 64 bits."""
    return int(value) if abs(value) < 2**63 else float(value)


def _resume_sequences(tx: Tx) -> None:
    for table in schema.metadata().sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            tx.run(sa.select(sa.func.setval(sequence, sa.func.greatest(sa.func.max(column), 1))))
    tx.run(sa.text("ANALYZE"))
