"""Column types that behave the same on SQLite and PostgreSQL."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import SQLModel

# GitHub's ids need 64 bits. SQLite's INTEGER has them, and only that spelling makes a key count up.
BIG: Any = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# Text that is compared byte by byte, which is faster and makes prefix ranges exact.
EXACT: Any = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
# A sum of money in billionths of a dollar, which may outgrow 64 bits.
TOTAL: Any = sa.Numeric(38, 0).with_variant(sa.Integer(), "sqlite")
CLUSTERED = {"sqlite_with_rowid": False}


def table(model: type[SQLModel]) -> sa.Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


def partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))
