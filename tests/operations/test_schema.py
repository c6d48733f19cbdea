"""The migrations and the table models say the same, on both databases."""

import pytest
import sqlalchemy as sa
from alembic.script import ScriptDirectory

from app.core.errors import Unavailable
from app.db import schema

# Alembic's own comparison overlooks partial indexes' conditions, collations, defaults and table options.
SQLITE = "SELECT name, sql FROM sqlite_master WHERE tbl_name <> 'alembic_version'"
POSTGRESQL = """
    SELECT indexname, replace(indexdef, schemaname || '.', '') FROM pg_indexes
    WHERE schemaname = current_schema AND tablename <> 'alembic_version'
    UNION ALL SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = current_schema::regnamespace AND conname NOT LIKE 'alembic%'
    UNION ALL SELECT table_name || '.' || column_name,
        concat_ws(' ', data_type, numeric_precision, collation_name, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = current_schema AND table_name <> 'alembic_version'
"""


def described(connection):
    found = connection.execute(sa.text(SQLITE if connection.dialect.name == "sqlite" else POSTGRESQL))
    return sorted(
        (name, sorted(line.strip(", \t") for line in (sql or "").splitlines())) for name, sql in found
    )


def test_the_migrations_make_exactly_the_models_tables(upheld):
    with upheld.db.connect() as connection:
        migrated = described(connection)
        if connection.dialect.name == "postgresql":
            # Rolled back with the connection.
            connection.execute(sa.text("CREATE SCHEMA models; SET LOCAL search_path = models"))
            schema.metadata().create_all(connection)
            assert described(connection) == migrated
            return
    with sa.create_engine("sqlite://").connect() as connection:
        schema.metadata().create_all(connection)
        assert described(connection) == migrated


def test_the_known_revision_is_the_last_and_a_newer_one_is_refused(upheld):
    with upheld.db.write() as tx:
        assert ScriptDirectory.from_config(schema.alembic_config(tx)).get_heads() == [schema.REVISION]
        tx.run(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    try:
        assert upheld.http.get("/readyz").status_code == 503
        with pytest.raises(Unavailable, match="newer Upheld"):
            upheld.cli("migrate")
    finally:
        with upheld.db.write() as tx:
            tx.run(sa.text("UPDATE alembic_version SET version_num = :to").bindparams(to=schema.REVISION))
