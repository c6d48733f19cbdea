"""The fixtures that stories are told with. Each story runs on SQLite, and on PostgreSQL with Redis and RQ."""

import gc
import os
from contextlib import ExitStack

import hypothesis
import pytest

from tests.fakes.github import FakeGitHub
from tests.harness import backends
from tests.harness.clock import Clock
from tests.harness.environment import in_effect
from tests.harness.in_process import InProcess
from tests.harness.processes import Processes

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    # Walking all that was imported, again and again, would take a fifth of a story's time.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if (
        report.skipped
        and not hasattr(report, "wasxfail")
        and os.environ.get("UPHELD_TEST_REQUIRE_ALL") == "1"
    ):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped under UPHELD_TEST_REQUIRE_ALL. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside():
    with in_effect({}):
        yield


@pytest.fixture(scope="session")
def sqlite():
    with backends.SQLite() as found:
        yield found


@pytest.fixture(scope="session")
def postgresql():
    with ExitStack() as stack:
        try:
            found = stack.enter_context(backends.PostgreSQL())
        except backends.NotFound as missing:
            pytest.skip(str(missing))
        yield found


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request):
    """The settings that lead to an empty database."""
    with request.getfixturevalue(request.param).fresh() as settings:
        yield settings


@pytest.fixture
def settings():
    """More of Upheld's environment variables. A module overrides this fixture to give some."""
    return {}


@pytest.fixture
def clock():
    with Clock() as frozen:
        yield frozen


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def upheld(backend, settings, clock, github):
    with InProcess(backend | github.environment() | settings, github, clock) as service:
        yield service


@pytest.fixture
def shop(upheld, github):
    """The repository acme/shop, picked and read once."""
    repo = github.repo("acme/shop")
    upheld.connect(repo)
    upheld.work_until_idle()
    return repo


@pytest.fixture
def served(backend, settings, github):
    """The real processes, on real time, with a sync every second."""
    with Processes(backend | github.environment() | {"UPHELD_SYNC_SECONDS": 1} | settings, github) as service:
        yield service
