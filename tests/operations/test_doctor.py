"""`upheld doctor` finds each fault, and names its mend."""

import re
from email.utils import formatdate

import pytest
from click.testing import CliRunner

from app.cli.main import cli
from app.db import runners
from tests.fakes.destinations import Destination
from tests.harness.environment import in_effect
from tests.harness.marks import postgresql_only, sqlite_only
from tests.harness.processes import free_port


@pytest.fixture
def settings():
    return {"PORT": free_port()}


def doctor(upheld, **changed):
    """Each check that is not ok, but for the two that depend on this machine and on a running service."""
    with in_effect(upheld.settings | changed):
        result = CliRunner().invoke(cli, ["doctor"], catch_exceptions=False)
    found = {
        name: f"{health} {text}" for health, name, text in re.findall(r"(\w+) +(.{13}) (.*)", result.stdout)
    }
    assert result.exit_code == ("FAIL" in result.stdout)
    usual = ("ok", "warn http://127.0.0.1", f"warn {upheld.db.settings.data_dir} has only")
    return {name.strip(): text for name, text in found.items() if not text.startswith(usual)}


@pytest.fixture
def upheld(upheld):
    runners.report(upheld.db, "one")
    return upheld


def test_a_sound_set_up_passes_until_its_worker_falls_silent(upheld, shop, clock):
    assert doctor(upheld) == {}

    clock.advance(minutes=11)
    found = doctor(upheld)
    assert list(found) == ["workers", "work"]
    assert found["workers"].startswith("FAIL" if upheld.db.settings.redis_url else "warn")


@sqlite_only
def test_faults_of_this_machine(upheld, tmp_path):
    assert "rotate-key" in doctor(upheld, UPHELD_OLD_SECRET_KEY="old")["secret key"]
    assert "REDIS_URL" in doctor(upheld, REDIS_URL=f"redis://127.0.0.1:{free_port()}")["Redis"]
    (file := tmp_path / "file").touch()
    assert list(doctor(upheld, UPHELD_DATA_DIR=file)) == ["data folder", "database"]
    down = f"postgresql://upheld:hunter2@127.0.0.1:{free_port()}/upheld"
    said = doctor(upheld, DATABASE_URL=down, UPHELD_SECRET_KEY="key")["database"]
    assert "DATABASE_URL" in said and "hunter2" not in said
    with Destination() as stranger:
        stranger.failing = (200, {})
        assert "not as Upheld" in doctor(upheld, UPHELD_PUBLIC_URL=stranger.url)["public URL"]


@postgresql_only
def test_a_schema_that_was_never_migrated(upheld):
    url = upheld.settings["DATABASE_URL"] + "?options=-csearch_path%3Dnothing"

    assert doctor(upheld, DATABASE_URL=url)["schema"].endswith("Run `upheld migrate`.")


@sqlite_only
def test_faults_on_github(upheld, shop, github, clock):
    assert "same App" in doctor(upheld, UPHELD_GITHUB_APP_ID=1 + github.app.id)["GitHub App"]
    assert "refused" in doctor(upheld, UPHELD_GITHUB_WEBHOOK_SECRET=None)["events"]
    shop.installation.suspend()
    upheld.work_until_idle(outage=True)
    del github.app.permissions["contents"]
    github.app.events.remove("push")
    github.deprecate_api_version()
    github.extra_headers["Date"] = formatdate(clock.now.timestamp() - 90, usegmt=True)

    found = doctor(upheld)

    assert found["permissions"].startswith("FAIL The App lacks read access to contents.")
    assert found["events"].startswith("warn The App is not sent push.")
    assert found["clock"].startswith("FAIL This machine is 90 s ahead of GitHub.")
    assert "Upgrade Upheld" in found["API version"]
    assert "suspended" in found["repository"]
