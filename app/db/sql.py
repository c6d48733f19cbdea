"""Statements that each database spells in its own way: long lists of values, and bulk writes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

Row = Mapping[str, Any] | msgspec.Struct
Parameter = sa.BindParameter[Any]


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class _List(sa.TypeDecorator[Iterable[Any]]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Iterable[Any] | None, dialect: sa.Dialect) -> str:
        return as_json(list(value or ()))


def given(name: str) -> Parameter:
    """A list for `among` or `matching` that comes later, as in `tx.rows(statement, name=values)`.

    Building a statement costs several times as much as running it, so busy paths build theirs once.
    """
    return sa.bindparam(name, type_=_List)


def _listed(values: Iterable[Any] | Parameter) -> Parameter:
    return values if isinstance(values, sa.BindParameter) else sa.bindparam(None, list(values), type_=_List)


class _Among(FunctionElement[bool]):
    inherit_cache = True


def among(
    column: sa.ColumnElement[Any], values: Iterable[int] | Iterable[str] | Parameter
) -> sa.ColumnElement[bool]:
    """`column IN values` with one parameter, so that any number of values is one small statement.

    The column should come first in its index. Otherwise PostgreSQL, while it takes the table for a small one,
    reads all that the columns before it select.
    """
    return _Among(column, _listed(values))


@compiles(_Among, "sqlite")
def _among_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"({column} IN (SELECT value FROM json_each({values})))"


@compiles(_Among, "postgresql")
def _among_postgresql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    cast = "::bigint" if isinstance(next(iter(element.clauses)).type, sa.Integer) else ""
    return f"({column} = ANY(ARRAY(SELECT json_array_elements_text({values}::json){cast})))"


class _Pairs(FunctionElement[Any]):
    name = "pairs"
    inherit_cache = True


def matching(
    first: sa.Column[Any], second: sa.Column[Any], pairs: Iterable[tuple[int, int | str]] | Parameter
) -> sa.Join:
    """The columns' table, narrowed to the rows that hold one of these distinct pairs."""
    listed = _Pairs(_listed(pairs)).table_valued("value")
    wanted = sa.type_coerce(listed.c.value, sa.JSON)
    values = [
        sa.cast(wanted[place].as_string(), sa.BigInteger if isinstance(column.type, sa.Integer) else sa.Text)
        for place, column in enumerate((first, second))
    ]
    return listed.join(first.table, (first == values[0]) & (second == values[1]))


@compiles(_Pairs, "sqlite")
def _pairs_sqlite(element: _Pairs, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_each({compiler.process(element.clauses, **options)})"


@compiles(_Pairs, "postgresql")
def _pairs_postgresql(element: _Pairs, compiler: SQLCompiler, **options: Any) -> str:
    return f"jsonb_array_elements({compiler.process(element.clauses, **options)}::jsonb)"


def write_rows(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[Row],
    *,
    update: Mapping[str, str] | None = None,
) -> None:
    """Insert rows that all have the same columns: mappings, or structs whose fields are named for them.

    With `update`, a row whose primary key is taken sets those columns to those SQL expressions instead, and
    no key may appear twice. This skips SQLAlchemy's work on each value, which costs more than the write.
    """
    if not rows:
        return
    columns = columns_of(rows[0])
    names = ", ".join(f'"{name}"' for name in columns)
    conflict = "" if update is None else on_conflict(table, update)
    if connection.dialect.name == "postgresql":
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table.name}, %s::json)"
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) {source}{conflict}", (as_json(rows),))
    else:
        source = f"VALUES ({', '.join('?' * len(columns))})"
        values_of: Any = (
            msgspec.structs.astuple if isinstance(rows[0], msgspec.Struct) else itemgetter(*columns)
        )
        values = list(map(values_of, rows))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) {source}{conflict}", values)


@lru_cache(maxsize=256)
def row_type(columns: tuple[str, ...]) -> type[msgspec.Struct]:
    """For rows whose columns are known only when they are written."""
    return msgspec.defstruct("Row", [str(name) for name in columns], gc=False)


def columns_of(row: Row) -> tuple[str, ...]:
    return row.__struct_fields__ if isinstance(row, msgspec.Struct) else tuple(row)


def replacing(columns: Collection[str]) -> dict[str, str]:
    return {name: f'excluded."{name}"' for name in columns}


def adding(table: sa.Table, columns: Collection[str]) -> dict[str, str]:
    return {name: f'{table.name}."{name}" + excluded."{name}"' for name in columns}


def on_conflict(table: sa.Table, update: Mapping[str, str]) -> str:
    keys = [column.name for column in table.primary_key]
    changes = ", ".join(f'"{name}" = {value}' for name, value in update.items() if name not in keys)
    target = ", ".join(f'"{name}"' for name in keys)
    return f" ON CONFLICT ({target}) DO " + (f"UPDATE SET {changes}" if changes else "NOTHING")
