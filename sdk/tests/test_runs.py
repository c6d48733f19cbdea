import asyncio
import sys
from decimal import Decimal

import pytest
from opentelemetry.sdk.trace import TracerProvider

import upheld


def sent(service, run):
    assert upheld.flush(30)
    return service.runs[run.id]


def test_a_run_is_sent_when_it_starts_and_whole_when_it_ends(service):
    with upheld.run("fixer", version="1.4", record_keys={"ticket": [7, "8"]}, input={"ask": "é"}) as run:
        assert sent(service, run)["status"] == "running"
        run.link("github_pr", "acme/shop#12")
        assert sent(service, run)["record_keys"]["github_pr"] == ["acme/shop#12"]
        run.add_cost(0.1)
        run.add_cost(Decimal("0.2"))
        run.output = "done"
        run.set_outcome(success=False, outcome="dirty")

    fields = dict(sent(service, run))
    assert fields.pop("started_at") <= fields.pop("ended_at")
    assert fields == {
        "id": run.id,
        "agent": "fixer",
        "version": "1.4",
        "status": "completed",
        "record_keys": {"ticket": ["7", "8"], "github_pr": ["acme/shop#12"]},
        "cost_usd": 0.3,
        "input": '{"ask": "é"}',
        "output": "done",
        "success": False,
        "outcome": "dirty",
    }


def test_a_run_can_be_tagged_after_it_ended(service):
    with upheld.run("fixer") as run:
        pass
    run.link("github_pr", "acme/shop#12")
    run.add_cost(1)
    run.set_outcome(True)

    fields = sent(service, run)
    assert (fields["status"], fields["cost_usd"], fields["outcome"]) == ("completed", 1, "success")
    assert fields["record_keys"] == {"github_pr": ["acme/shop#12"]}


def test_the_agents_exception_passes_through_and_is_no_outcome(service):
    with pytest.raises(KeyError), upheld.run("fixer") as run:
        raise KeyError("cart")

    fields = sent(service, run)
    assert (fields["status"], fields["error"]) == ("failed", "KeyError: 'cart'")
    assert not {"success", "cost_usd"} & set(fields)


@pytest.mark.parametrize(("code", "status"), [(0, "completed"), (2, "failed")])
def test_an_exit_is_a_crash_only_with_a_code(service, code, status):
    with pytest.raises(SystemExit), upheld.run("fixer") as run:
        sys.exit(code)
    assert sent(service, run)["status"] == status


def test_tasks_keep_their_runs_apart(service):
    async def work(number):
        async with upheld.run("fixer", id=f"run-{number}") as run:
            await asyncio.sleep(0)
            run.add_cost(number)

    async def main():
        await asyncio.gather(*map(work, range(20)))

    asyncio.run(main())
    assert upheld.flush(30)
    assert {run["id"]: run["cost_usd"] for run in service.runs.values()} == {f"run-{n}": n for n in range(20)}


def test_bad_values_are_left_out_with_a_warning_and_the_run_is_kept(service, caplog):
    circular = []
    circular.append(circular)
    with upheld.run("fixer", record_keys={"a": None, "b": "1"}, input=circular) as run:
        for cost in (float("nan"), -1, None, "free"):
            run.add_cost(cost)
        run.set_outcome(success="false")
        run.output = "\ud800" + "é" * 600_000

    fields = sent(service, run)
    assert not {"input", "cost_usd", "success"} & set(fields)
    assert fields["record_keys"] == {"b": ["1"]}
    assert fields["output"] == "?" + "é" * 499_999
    assert len(caplog.records) == 8


def test_nothing_is_sent_for_which_the_server_would_refuse_the_whole_run(service, monkeypatch):
    with upheld.run("fixer", record_keys={"a": ["x" * 1025, None, "1"], "t" * 257: "1"}) as run:
        run.add_cost(600_000)
        run.add_cost(600_000)
        monkeypatch.setattr("upheld.runs._now", lambda: "2020-01-01T00:00:00.000000+00:00")

    fields = sent(service, run)
    assert (fields["record_keys"], fields["cost_usd"]) == ({"a": ["1"]}, 600_000)
    assert fields["ended_at"] == fields["started_at"]


def test_a_run_joins_the_current_trace(service):
    with TracerProvider().get_tracer("agent").start_as_current_span("work") as span, upheld.run("a") as run:
        pass
    assert int(sent(service, run)["trace_id"], 16) == span.context.trace_id
    assert span.attributes["upheld.run_id"] == run.id
