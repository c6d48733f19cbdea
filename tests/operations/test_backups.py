"""Backup, restore, moving between the databases, and rotating the secret key."""

from pathlib import Path

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from app.cli.main import cli
from app.core.errors import Invalid, Unavailable
from app.db import schema
from app.workspaces import github_app, sessions
from app.workspaces.stored_secrets import unreadable_secrets
from tests.fakes.destinations import Receiver
from tests.harness.environment import in_effect
from tests.harness.marks import sqlite_only


@pytest.fixture
def settings():
    return {"UPHELD_SECRET_KEY": "the first key"}


def contents(upheld):
    with upheld.db.read() as tx:
        tables = [table for table in schema.metadata().sorted_tables if table.name != "workspaces"]
        rows = {table.name: tx.rows(sa.select(table).order_by(*table.primary_key)) for table in tables}
    return {name: [tuple(row) for row in found] for name, found in rows.items()}


def move_to(upheld, backend):
    upheld.restart(
        **{"DATABASE_URL": None, "REDIS_URL": None} | backend | {"UPHELD_SECRET_KEY": "the first key"}
    )


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_of_either_database_carries_on_in_either(upheld, shop, clock, tmp_path, request, target):
    upheld.put("/agents/fixer", infer_outcomes=True, github_authors=["devin[bot]"])
    upheld.post("/rules", agent="fixer", template="coding")
    kept, undone = shop.open_pull({"a": "1"}).merge(), shop.open_pull({"b": "1"}).merge()
    upheld.send_run("kept", github_pr=kept.key, cost_usd=0.1, input="ç 🚀")
    upheld.send_run("undone", github_pr=undone.key, cost_usd=2)
    upheld.post("/runs/early/outcome", success=False)
    undone.press_revert_button().merge()
    upheld.sync()
    shop.open_pull({"c": "1"}).merge()
    before, coverage = contents(upheld), upheld.coverage()
    upheld.cli("backup", file := tmp_path / "a backup?.db")
    upheld.post("/runs", [{"id": f"after-{number}", "agent": "fixer"} for number in range(20)])
    cursor = upheld.get("/changes")["next_cursor"]

    with request.getfixturevalue(target).fresh() as empty:
        move_to(upheld, empty)
        upheld.cli("restore", file)
        assert (contents(upheld), upheld.coverage()) == (before, coverage)

        upheld.send_run("early", "a-new-agent")
        upheld.post("/runs/early/outcome", success=False, source="eval")
        clock.advance(days=1)
        kept.press_revert_button().merge()
        upheld.sync()
        assert [upheld.standing(run) for run in ("kept", "undone")] == ["reverted, mature"] * 2
        assert [change["run_id"] for change in upheld.items("/changes", cursor=cursor)] == ["early", "kept"]
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [(file.name, 0o600)]


@sqlite_only
def test_nothing_is_overwritten_and_a_bad_file_restores_nothing(upheld, sqlite, tmp_path):
    upheld.send_run("a")
    upheld.cli("backup", file := tmp_path / "backup.db")
    (cut := tmp_path / "cut.db").write_bytes(file.read_bytes()[:-20_000])
    for arguments, said in [
        (("backup", file), "exists already"),
        (("backup", tmp_path / "missing/backup.db"), "cannot be written"),
        (("restore", file), "not empty"),
        *((("restore", bad), "cannot be restored") for bad in (cut, tmp_path / "missing", Path(__file__))),
    ]:
        with pytest.raises(Invalid, match=said):
            upheld.cli(*arguments)
    assert upheld.coverage()["runs"] == 1


def test_rotation_moves_every_stored_secret_to_the_new_key(upheld, github):
    app = github_app.load_github_app(upheld.db)
    upheld.restart(**dict.fromkeys(github.environment()))
    github_app.store_github_app(upheld.db, app)
    upheld.post("/members", login=(user := github.user("ada")).login, role="member")
    with upheld.db.write() as tx:
        sessions.sign_in_member(tx, user.id, user.login, upheld.db.vault.encrypt("ghu_token"))
    with Receiver() as receiver:
        upheld.cli("export", "add", "webhook", receiver.url, input=receiver.secret)

        upheld.restart(UPHELD_SECRET_KEY="the second key")
        assert len(unreadable_secrets(upheld.db)) == 3
        with pytest.raises(Unavailable, match="UPHELD_OLD_SECRET_KEY"):
            upheld.cli("rotate-key")
        upheld.restart(UPHELD_OLD_SECRET_KEY="the first key")
        upheld.cli("rotate-key")
        upheld.restart(UPHELD_OLD_SECRET_KEY=None)

        upheld.send_run("a", success=True)
        upheld.work_until_idle()
        assert len(receiver.messages) == 1
    values = [str(value) for rows in contents(upheld).values() for row in rows for value in row]
    opened = [upheld.db.vault.decrypt(value) for value in values if value.startswith("gAAAAA")]
    assert len(opened) == 3 and "ghu_token" in opened
    assert github_app.load_github_app(upheld.db) == app


@sqlite_only
def test_a_restore_under_another_key_says_so(upheld, sqlite, tmp_path):
    with Receiver() as receiver:
        upheld.cli("export", "add", "webhook", receiver.url, input=receiver.secret)
    upheld.cli("backup", file := tmp_path / "backup.db")

    with in_effect({"UPHELD_DATA_DIR": tmp_path / "new"}):
        assert "does not open an export's secret" in CliRunner().invoke(cli, ["restore", str(file)]).stderr
