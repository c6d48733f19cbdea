"""Real processes that are killed, stalled or left without disk. `python -m bench.kills` is the long form."""

import os
import resource
import signal
import sys
from contextlib import ExitStack

import pytest

from tests.fakes.github.faults import GIT
from tests.harness import mishaps
from tests.harness.backends import NotFound
from tests.harness.load import Load
from tests.harness.marks import sqlite_only
from tests.harness.processes import Processes
from tests.harness.servers import OwnPostgreSQL, OwnRedis, settings_for


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack:
        try:
            started = stack.enter_context(OwnPostgreSQL()), stack.enter_context(OwnRedis())
        except NotFound as missing:
            pytest.skip(str(missing))
        yield started


def after_more_writes(load):
    enough = len(load.histories) + 10
    load.service.wait_for(lambda: len(load.histories) >= enough)


def test_nothing_is_lost_or_doubled_on_postgresql_and_rq(servers, github, tmp_path):
    postgresql, redis = servers
    settings = settings_for(*servers, tmp_path) | github.environment() | {"UPHELD_SYNC_SECONDS": 2}
    with Processes(settings, github) as service:
        with Load(service, github) as load:
            for mishap in (
                redis.client.flushall,
                lambda: mishaps.crash(postgresql, service, 0.5),
                lambda: mishaps.kill_web(service),
                lambda: mishaps.crash(redis, service, 0.5),
            ):
                mishap()
                after_more_writes(load)
            service.wait_for(lambda: redis.client.keys("rq:worker:*"))

            stall = github.faults.stall(rf"shop.*{GIT}")
            assert stall.reached.wait(60)
            mishaps.kill_worker(service)
            redis.client.flushall()
            stall.release()
        # The killed worker's lease is left to lapse by itself.
        load.check()
        assert load.answers[503] and load.answers["none"]
        service.wait_for(lambda: not mishaps.leased(service))


@sqlite_only
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process's files")
def test_nothing_is_lost_or_doubled_on_the_embedded_default(served, github):
    with Load(served, github) as load:
        for mishap in (mishaps.kill_worker, mishaps.kill_web):
            after_more_writes(load)
            mishap(served)
        mishaps.lapse_leases(served)

        writers = [served.web.pid, *served.wait_for(lambda: mishaps.worker_ids(served))]
        for pid in writers:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        served.wait_for(lambda: load.answers[503] > 3 and github.webhooks.sent[-1].status == 503)
        assert served.coverage()["runs"]
        for pid in writers:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        after_more_writes(load)
    mishaps.lapse_leases(served)
    load.check()


def test_a_stalled_worker_that_wakes_after_a_takeover_changes_nothing(postgresql, github):
    with postgresql.fresh() as settings, Processes(settings | github.environment(), github) as service:
        shop = github.repo("acme/shop")
        pull = shop.open_pull({"cart.py": "RETRIES = 5\n"}).merge()
        service.send_run("run-1", github_pr=pull.key)
        stall = github.faults.stall(GIT)
        service.connect(shop)
        assert stall.reached.wait(60)
        service.wait_for(lambda: mishaps.leased(service) == ["sync"])
        stalled = mishaps.signal_worker(service, signal.SIGSTOP)
        try:
            stall.release()
            pull.press_revert_button().merge()
            successor = service.start_worker()
            mishaps.lapse_leases(service)
            service.wait_for(lambda: service.standing("run-1") == "reverted, mature")
            before = service.items("/changes"), service.reverts()
        finally:
            os.kill(stalled, signal.SIGCONT)

        service.wait_for(lambda: "another worker took the job over" in service.log.read_text())
        assert (service.items("/changes"), service.reverts()) == before
        assert service.history("run-1") == ["merged", "reverted"]

        stall = github.faults.stall(GIT)
        shop.push({"more.py": "MORE = 1\n"})
        assert stall.reached.wait(60)
        for worker in (*service.workers, successor):
            worker.terminate()
        assert [worker.wait(20) for worker in (*service.workers, successor)] == [0, 0]
        assert mishaps.leased(service) == []
