"""Large workspaces, built through the product's own code and kept for as long as the schema holds."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import sqlalchemy as sa
from rich.progress import track

from app.core.actors import Actor
from app.core.github import Pull, Repository, RevertKind
from app.core.inputs import parse
from app.db import schema
from app.db.tables.github import Revert, pulls
from app.db.tables.work import work
from app.db.transactions import Database
from app.facts.github.picks import pick_repository
from app.facts.github.pulls import store_pulls
from app.facts.github.repositories import finish_sync, see_repository
from app.facts.outcomes import KeyOutcome, store_key_outcomes
from app.facts.reverts.found import revert_id, store_reverts
from app.facts.runs import SentRun, store_runs
from app.workspaces.directory import operator_in
from bench.speed import options
from bench.speed.workload import DAYS, FIRST_REPOSITORY, REPOSITORIES, Batch, Workload, repository_name
from tests.harness.backends import POSTGRES_URL, SECRET_KEY
from tests.harness.environment import loaded

SIZES = (10_000, 100_000, 1_000_000)
_BATCH = 1000


@contextmanager
def copy_of(cache: Path, database: str, size: int) -> Iterator[dict[str, str]]:
    """The settings that lead to a throwaway copy."""
    name = built(cache, database, size)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        shutil.copytree(cache / name, folder, dirs_exist_ok=True)
        if database == "sqlite":
            yield _settings(Path(folder), None)
            return
        _on_server(
            f"DROP DATABASE IF EXISTS {name}_copy",
            f"CREATE DATABASE {name}_copy TEMPLATE {name} STRATEGY FILE_COPY",
        )
        try:
            yield _settings(Path(folder), f"{name}_copy")
        finally:
            _on_server(f"DROP DATABASE {name}_copy WITH (FORCE)")


def built(cache: Path, database: str, size: int) -> str:
    """The name of its folder, and of its database on the PostgreSQL server."""
    name = f"upheld_bench_{database}_{size}"
    folder, migrations = cache / name, sorted(Path(schema.__file__).parent.glob("migrations/versions/*.py"))
    stamp, version = folder / "schema", hashlib.sha256(b"".join(map(Path.read_bytes, migrations))).hexdigest()
    if not stamp.exists() or stamp.read_text() != version:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if database == "postgresql":
            _on_server(f"DROP DATABASE IF EXISTS {name}", f"CREATE DATABASE {name}")
        db = Database(loaded(_settings(folder, name if database == "postgresql" else None)))
        schema.migrate(db)
        _fill(db, size, f"Building {size:,} runs on {database}")
        db.engine.dispose()
        if database == "postgresql":
            with psycopg.connect(_settings(folder, name)["DATABASE_URL"], autocommit=True) as connection:
                # As autovacuum would have, over the months that the data stands for.
                connection.execute("VACUUM ANALYZE")
        stamp.write_text(version)
    return name


def _settings(folder: Path, on_server: str | None) -> dict[str, str]:
    settings = {"UPHELD_DATA_DIR": str(folder), "UPHELD_SECRET_KEY": SECRET_KEY}
    if on_server:
        settings["DATABASE_URL"] = sa.make_url(POSTGRES_URL).set(database=on_server).render_as_string(False)
    return settings


def _on_server(*statements: str) -> None:
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        for statement in statements:
            server.execute(statement)


def _fill(db: Database, size: int, description: str) -> None:
    now = datetime.now(UTC).replace(microsecond=0)
    start, step = now - timedelta(days=DAYS), timedelta(days=DAYS) * _BATCH / size
    with db.write() as tx:
        operator = operator_in(tx)
        for place in range(REPOSITORIES):
            repository = Repository(FIRST_REPOSITORY + place, repository_name(place), 1, "main", start - step)
            see_repository(tx, repository, 1, start)
            pick_repository(tx, operator, repository.id)
            finish_sync(tx, repository.id, now, start, {})
    workload = Workload(seed=size)
    for number in track(range(size // _BATCH), description):
        _store(db, operator, workload.batch(_BATCH, start + step * number, start + step * (number + 1)))
    with db.write() as tx:
        # No GitHub stands behind these repositories, so there is nothing to sync.
        tx.run(work.delete())


def _store(db: Database, operator: Actor, batch: Batch) -> None:
    """The runs come last, so that each is labeled once."""
    with db.write() as tx:
        store_pulls(tx, batch.pulls)
        tx.run(pulls.update().where(sa.text("unproved > 0")).values(unproved=0))
        for repository_id, pull in batch.pulls:
            if pull.merged_at and pull.number % 100 == 0:
                store_reverts(tx, repository_id, [_revert(repository_id, pull, pull.merged_at)], ())
        store_key_outcomes(tx, operator, parse(list[KeyOutcome], batch.outcomes))
        store_runs(tx, operator, parse(list[SentRun], batch.runs))


def _revert(repository_id: int, pull: Pull, merged_at: datetime) -> Revert:
    commit = pull.head_sha[::-1]
    return Revert(
        repository_id=repository_id,
        id=revert_id(repository_id, commit, pull.number),
        found=True,
        branch="main",
        commit=commit,
        subject=f'Revert "{pull.title}"',
        by_number=None,
        target_number=pull.number,
        target_commit=pull.merge_commit_sha,
        target_subject=pull.title,
        kind=None if pull.number % 300 else RevertKind.PARTIAL,
        names_target=True,
        share_undone=1,
        leftover_paths=[],
        takes_out=[],
        reason="",
        occurred_at=merged_at + timedelta(minutes=1),
    )


if __name__ == "__main__":
    chosen = options.read(__doc__)
    for each in SIZES:
        for kind in chosen.databases:
            built(chosen.cache, kind, each)
