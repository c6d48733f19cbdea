"""How values cross into SQLite and back. The usual conversions cost more than the reads and writes."""

import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from types import NoneType

import sqlalchemy as sa
from sqlmodel.sql.sqltypes import UTCDateTime


def speed_up(dialect: sa.Dialect) -> None:
    dialect.colspecs = {**dialect.colspecs, UTCDateTime: _Time}
    sqlite3.register_adapter(datetime, _as_text)
    # Without an adapter, the driver searches every such value for one.
    sqlite3.register_adapter(bool, int)
    sqlite3.register_adapter(NoneType, lambda _: None)


class _Time(UTCDateTime):
    cache_ok = True

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Callable[[str], datetime | None]:
        return _from_text


@lru_cache(maxsize=4096)
def _as_text(time: datetime) -> str:
    """As SQLAlchemy stores it. A batch writes the same few times to several tables."""
    return time.astimezone(UTC).isoformat(" ", "microseconds")[:26]


def _from_text(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text + "Z") if text else None
