"""A job that kills its process, or hangs, blocks nothing else."""

import pytest

from app.core.jobs import Kind
from app.db.transactions import Database
from app.db.work import Claim
from app.settings import Settings
from tests.harness import mishaps
from tests.harness.marks import sqlite_only
from tests.harness.processes import free_port
from workers.job import Services
from workers.running.alone import run_alone

# Python runs this in each process that it starts. It puts a bad job in the place of pruning.
POISON = """
import os, signal, sys, time, types

def prune(job):
    if job.subject == "kills" and not os.path.exists("mended"):
        os.kill(os.getpid(), signal.SIGKILL)
    if job.subject == "hangs" and not os.path.exists("mended"):
        from workers import lanes
        mine = lanes.lane_of(job.claim.kind)
        lanes.LANES = [lane._replace(patience=0.2) if lane is mine else lane for lane in lanes.LANES]
        with open("hung", "a") as note:
            print(os.getpid(), file=note)
        time.sleep(3600)

sys.modules["workers.prune"] = types.SimpleNamespace(prune=prune, __spec__=None)
"""


@pytest.fixture
def settings(tmp_path):
    """The workers also find no git."""
    (tmp_path / "sitecustomize.py").write_text(POISON)
    return {"PYTHONPATH": tmp_path, "PATH": tmp_path}


def poison(served, subject):
    assert served.api_key
    with served.db.write() as tx:
        tx.enqueue(Kind.PRUNE, subject, workspace_id=1)


def errors(served):
    return [job["error"] for job in served.items("/work", failing=True)]


@sqlite_only
def test_a_poison_job_is_set_apart_until_it_is_mended(served):
    poison(served, "kills")
    for deaths in (1, 2):
        served.wait_for(lambda deaths=deaths: served.log.read_text().count("starting another") == deaths)
        mishaps.lapse_leases(served)
    assert served.wait_for(lambda: errors(served)) == ["The job's process died, with status -9."]
    (worker,) = mishaps.worker_ids(served)

    poison(served, "hangs")
    hung = served.folder / "hung"
    served.wait_for(lambda: hung.exists() and len(hung.read_text().split()) >= 2)
    assert [int(pid) == worker for pid in hung.read_text().split()[:2]] == [True, False]
    assert "The job hung." in errors(served)

    # This asks for a job in the same lane.
    served.put("/agents/fixer", github_authors=["devin[bot]"])
    served.wait_for(lambda: {job["kind"] for job in served.items("/work")} == {"prune"})

    (served.folder / "mended").touch()
    served.wait_for(lambda: not served.items("/work"))
    assert mishaps.worker_ids(served) == [worker]
    assert "git is not installed" in served.log.read_text()


def test_an_outage_is_not_taken_for_the_death_of_a_job_that_runs_alone(capfd):
    down = Database(Settings(database_url=f"postgresql://127.0.0.1:{free_port()}/upheld", secret_key="key"))

    run_alone(Services(down), Claim(Kind.PRUNE, "", None, None, "lease", 3, suspect=True))

    logged = capfd.readouterr().err
    assert "The database cannot be used" in logged and "Traceback" not in logged
