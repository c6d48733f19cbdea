import pytest

import upheld
from upheld import sender


def work(*ids):
    for run_id in ids:
        with upheld.run("fixer", id=run_id):
            pass


def completed(service):
    return {run_id for run_id, run in service.runs.items() if run["status"] == "completed"}


@pytest.mark.parametrize("suffix", ["", "/", "/api", "/api/v1/", " \n"])
def test_the_address_and_key_are_read_as_people_paste_them(service, suffix):
    upheld.configure(url=service.url + suffix, api_key=" other\n")
    work("a")
    assert upheld.flush(30)
    assert set(service.calls) == {("/api/v1/runs", "Bearer other")}


@pytest.mark.parametrize(
    ("name", "value"), [("UPHELD_URL", ""), ("UPHELD_URL", "localhost:8000"), ("UPHELD_API_KEY", "a\nb")]
)
def test_a_bad_setting_is_one_warning(service, monkeypatch, caplog, name, value):
    monkeypatch.setenv(name, value)
    work("a", "b")
    assert not upheld.flush(30)
    [warning] = caplog.messages
    assert f"set {name}" in warning


def test_an_outage_delays_runs_and_loses_none(service, caplog):
    answers = iter([503, 503, 429])
    service.status_for = lambda runs: next(answers, 200)
    work("a", "b", "c")
    assert upheld.flush(30)
    assert completed(service) == {"a", "b", "c"}
    assert len(caplog.messages) == 2


@pytest.mark.parametrize("status", [403, 413, 422])
def test_a_refused_run_costs_no_other(service, caplog, status):
    service.status_for = lambda runs: status if any(run["id"] == "7" for run in runs) else 200
    service.answering.clear()
    work(*map(str, range(20)))
    service.answering.set()
    assert not upheld.flush(30)
    assert completed(service) == set(map(str, range(20))) - {"7"}
    assert caplog.messages == [f"Upheld refused run 7: HTTP {status}. No."]


def test_a_run_that_breaks_the_server_holds_up_no_other(service):
    def status_for(runs):
        stuck = any(run["id"] == "bad" for run in runs) and completed(service) != {"a", "b", "c"}
        return 500 if stuck else 200

    service.status_for = status_for
    work("bad", "a", "b", "c")
    assert upheld.flush(30)


def test_a_redirect_is_not_followed(service, caplog):
    service.status_for = lambda runs: 302
    work("a")
    assert not upheld.flush(30)
    assert {path for path, _ in service.calls} == {"/api/v1/runs"}
    assert "HTTP 302" in caplog.text


def test_the_servers_warnings_reach_the_log(service, caplog):
    service.warnings = ["github_pr is malformed"]
    work("a")
    assert upheld.flush(30)
    assert "github_pr is malformed" in caplog.text


def test_a_silent_server_neither_stalls_the_agent_nor_fills_its_memory(service, monkeypatch, caplog):
    monkeypatch.setattr(sender, "MAX_HELD_RUNS", 5)
    service.answering.clear()
    work(*map(str, range(100)))
    assert not upheld.flush(0.01)
    service.answering.set()
    assert upheld.flush(30)
    assert completed(service) >= {"95", "96", "97", "98", "99"}
    assert len(service.runs) <= 10
    assert "dropping the oldest" in caplog.text


def test_runs_are_sent_at_exit_also_by_forked_children(service):
    agent = service.run_agent("""
import multiprocessing, upheld
def work(run_id):
    with upheld.run("fixer", id=run_id): pass
work("before")
child = multiprocessing.get_context("fork").Process(target=work, args=["child"])
child.start(); child.join()
work("after")
""")
    assert agent.returncode == 0, agent.stderr
    assert completed(service) == {"before", "child", "after"}


def test_exit_gives_up_on_a_silent_server_and_says_so(service):
    service.answering.clear()
    agent = service.run_agent("""
import upheld
upheld.sender.EXIT_SECONDS = 0.1
with upheld.run("fixer"): pass
""")
    assert (agent.returncode, agent.stderr) == (0, "Upheld could not send 1 run(s) before exit.\n")


def test_importing_loads_no_network_code(service):
    agent = service.run_agent("import sys, upheld; print('ssl' in sys.modules)")
    assert agent.stdout == "False\n"
