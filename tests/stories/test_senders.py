"""The SDK, the Actions step and real instrumentation, each against a real `upheld serve`."""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import yaml
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

import upheld as sdk
from tests.harness.processes import Processes
from tests.otlp import GPT_4O, GPT_4O_USD
from upheld.sender import Sender

ACTION = Path(__file__).parents[2] / "action"
RESULT = {"type": "result", "is_error": False, "total_cost_usd": 0.42, "duration_ms": 90_000}


@pytest.fixture(scope="module")
def service(sqlite):
    with sqlite.fresh() as settings, Processes(settings) as running:
        yield running


@pytest.fixture
def team(service, request, monkeypatch):
    """A workspace of the test's own, with the environment that the guides describe."""
    workspace = service.workspace(request.node.name)
    api_key = workspace.as_role("ingest").api_key
    monkeypatch.setenv("UPHELD_URL", service.url)
    monkeypatch.setenv("UPHELD_API_KEY", api_key)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{service.url}/api")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer%20{api_key}")
    monkeypatch.setattr(sdk, "_sender", Sender())
    return workspace


@pytest.fixture
def tracing(team):
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(compression=Compression.Gzip)))
    yield provider
    provider.shutdown()


def only_run(team):
    [run] = team.items("/runs")
    return team.run(run["id"])


def test_the_stock_exporter_gives_one_priced_run(team, tracing):
    tracer = tracing.get_tracer("agent")
    total = {**GPT_4O, "gen_ai.usage.input_tokens": 2000, "gen_ai.usage.output_tokens": 200}
    with tracer.start_as_current_span("agent", attributes={**total, "gen_ai.agent.name": "fixer"}) as root:
        for _ in range(2):
            tracer.start_span("chat", attributes=GPT_4O).end()
        root.set_attribute("upheld.record_key.github_pr", "https://github.com/acme/shop/pull/12")

    run = only_run(team)
    assert (run["id"], run["agent"]) == (f"{root.context.trace_id:032x}", "fixer")
    assert (run["cost_usd"], run["record_keys"]) == (2 * GPT_4O_USD, {"github_pr": ["acme/shop#12"]})


def test_pydantic_ai_gives_one_priced_run(team, tracing):
    from pydantic_ai import Agent
    from pydantic_ai.models.instrumented import InstrumentationSettings
    from pydantic_ai.models.test import TestModel

    team.put("/agents/fixer", sample_checks=True)
    agent = Agent(TestModel(model_name="gpt-4o", custom_output_text="Fixed"), name="fixer")
    agent.instrument = InstrumentationSettings(tracer_provider=tracing)
    agent.tool_plain(lambda: "RETRIES = 3", name="read_cart")

    usage = agent.run_sync("Fix the cart").usage

    run = only_run(team)
    assert usage.requests == 2
    assert run["cost_usd"] == pytest.approx((usage.input_tokens * 2.5 + usage.output_tokens * 10) / 1e6)
    assert (run["agent"], run["status"], run["output"]) == ("fixer", "completed", "Fixed")
    assert "Fix the cart" in run["input"]


def test_the_sdk_sends_its_runs_past_one_that_is_refused(team, caplog):
    with sdk.run("fixer", id="not/an/id"), sdk.run("fixer", version=2, record_keys={"ticket": 7}) as run:
        run.link("github_pr", "https://github.com/Acme/shop/pull/12")
        run.link("github_branch", "no repository")
        run.add_cost(0.42)
        run.set_outcome(success=False, outcome="dirty")
    assert not sdk.flush(30)

    stored = only_run(team)
    assert (stored["id"], stored["version"], stored["cost_usd"]) == (run.id, "2", 0.42)
    assert stored["record_keys"] == {"github_pr": ["acme/shop#12"], "ticket": ["7"]}
    assert team.standing(run.id) == "dirty, mature"
    assert "refused run not/an/id" in caplog.text
    assert "is not a branch" in caplog.text


def test_the_sdk_and_its_trace_make_one_run(team, tracing):
    tracer = tracing.get_tracer("agent")
    with tracer.start_as_current_span("request"), sdk.run("fixer") as run:
        tracer.start_span("chat", attributes=GPT_4O).end()
    assert sdk.flush(30)

    stored = only_run(team)
    assert (stored["id"], stored["agent"], stored["cost_usd"]) == (run.id, "fixer", GPT_4O_USD)


@pytest.fixture
def step(team, tmp_path):
    """Runs the step's own command as a runner would, and returns what it printed."""
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    [script] = action["runs"]["steps"]

    def run(attempt=1, result=None, **inputs):
        if result is not None:
            (tmp_path / "result.json").write_text(result)
            inputs["execution_file"] = tmp_path / "result.json"
        given = {"url": os.environ["UPHELD_URL"], "api_key": os.environ["UPHELD_API_KEY"]}
        given |= {"agent": "claude", "repository": "acme/shop"} | inputs
        values = {
            f"${{{{ inputs.{name} }}}}": given.get(name.replace("-", "_"), "") for name in action["inputs"]
        }
        values["${{ strategy.job-index }}"] = 0
        env = {name: str(values[expression]) for name, expression in script["env"].items()} | {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "PYTHONDONTWRITEBYTECODE": "1",
            "GITHUB_ACTION_PATH": str(ACTION),
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "GITHUB_RUN_ID": "77",
            "GITHUB_RUN_ATTEMPT": str(attempt),
            "GITHUB_JOB": "fix",
        }
        done = subprocess.run(["bash", "-ec", script["run"]], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_the_step_reports_each_attempt_from_claude_codes_result(team, step, tmp_path):
    assert "::warning" not in step(1, json.dumps([{"type": "system"}, RESULT], indent=2), branch="claude/fix")
    step(2, '{"type": "system"}\n' + json.dumps({**RESULT, "is_error": True}) + "\n", pull_request="#12")
    step(3, json.dumps(RESULT), pull_request="https://github.com/acme/other/pull/3", cost_usd="$1.5")

    runs = [team.run(f"gha-77-{attempt}-fix-0-claude") for attempt in (1, 2, 3)]
    assert [(run["status"], run["cost_usd"], run["record_keys"]) for run in runs] == [
        ("completed", 0.42, {"github_branch": ["acme/shop:claude/fix"]}),
        ("failed", 0.42, {"github_pr": ["acme/shop#12"]}),
        ("completed", 1.5, {"github_pr": ["acme/other#3"]}),
    ]
    started, ended = (datetime.fromisoformat(runs[0][name]) for name in ("started_at", "ended_at"))
    assert (ended - started).total_seconds() == 90
    assert (tmp_path / "outputs").read_text().split() == [f"run-id={run['id']}" for run in runs]


def test_the_step_only_warns(team, step):
    assert "set UPHELD_URL" in step(url="")
    assert "HTTP 401" in step(api_key="wrong")
    assert team.items("/runs") == []

    printed = step(result="{cut off", cost_usd="1,5", run_id="mine")

    assert printed.count("::warning") == 3
    assert (only_run(team)["id"], only_run(team)["cost_usd"]) == ("mine", None)
