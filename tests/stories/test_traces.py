import gzip
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from google.rpc.status_pb2 import Status

from app.db.tables.traces import spans, traced_runs, traces
from app.db.transactions import DatabaseDown
from tests.harness.marks import sqlite_only
from tests.otlp import GPT_4O, GPT_4O_USD, as_json, as_protobuf, request, span, trace_id

RUN = trace_id(1)
PROTOBUF = {"content-type": "application/x-protobuf"}
NAMED = {"upheld.run_id": "run-1"}
TEXT = {"input.value": "Fix the cart", "output.value": "Fixed"}


def post(workspace, *spans, resource=None):
    return workspace.api.post("/traces", json=request(*spans, resource=resource))


def send(workspace, *spans, resource=None):
    response = post(workspace, *spans, resource=resource)
    assert (response.status_code, response.json()) == (200, {})


def fields(workspace, run_id, *names):
    run = workspace.run(run_id)
    return tuple(run[name] for name in names)


def run_ids(workspace):
    return sorted(run["id"] for run in workspace.items("/runs"))


def test_a_trace_is_a_run_that_is_running_until_its_root_arrives(upheld):
    send(upheld, span(3, 2, GPT_4O, start=5), resource={"service.name": "web/app", "service.version": "2"})
    assert fields(upheld, RUN, "status", "agent", "label") == ("running", "web-app", None)

    send(upheld, span(1, None, {**GPT_4O, "gen_ai.agent.name": "fixer"}), span(2, 1), span(3, 2, GPT_4O))

    assert fields(upheld, RUN, "status", "agent", "version", "trace_id") == ("completed", "fixer", "2", RUN)
    assert fields(upheld, RUN, "started_at", "ended_at") == ("2026-02-25T06:13:20Z", "2026-02-25T06:14:20Z")
    assert upheld.run(RUN)["cost_usd"] == GPT_4O_USD
    assert upheld.coverage(agent="fixer")["runs"] == upheld.coverage()["runs"] == 1


def test_a_traced_run_is_labeled_by_its_pull_request(upheld, shop):
    pull = shop.open_pull({"cart.py": "RETRIES = 5\n"})
    send(
        upheld,
        span(1, None, {"upheld.record_key.github_pr": pull.key}, status={"code": 2, "message": "Oops"}),
    )
    assert fields(upheld, RUN, "status", "error") == ("failed", "Oops")
    assert upheld.standing(RUN) == "unlabeled"

    pull.merge("squash")
    upheld.work_until_idle()

    assert upheld.standing(RUN) == "merged, provisional"


def test_spans_sent_one_by_one_in_any_order_and_at_once_give_the_same_run(upheld):
    def trace(number):
        said = {
            "upheld.run_id": f"run-{number}",
            "upheld.record_key.ticket": 7,
            "upheld.outcome.success": False,
        }
        shape = [(1, None, GPT_4O), (2, 1, GPT_4O), (3, 2, said), (4, 3, GPT_4O), (5, 1, GPT_4O)]
        return [span(*one, trace=number) for one in shape]

    mixed = [one for number in range(1, 4) for one in trace(number)] * 2
    random.Random(1).shuffle(mixed)
    send(upheld, *trace(4))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda one: send(upheld, one), mixed))

    assert run_ids(upheld) == ["run-1", "run-2", "run-3", "run-4"]
    for run_id in run_ids(upheld):
        assert fields(upheld, run_id, "status", "record_keys") == ("completed", {"ticket": ["7"]})
        assert (upheld.run(run_id)["cost_usd"], upheld.history(run_id)) == (2 * GPT_4O_USD, ["failure"])
    assert upheld.coverage()["cost_usd"] == pytest.approx(8 * GPT_4O_USD)


def test_a_run_id_on_a_later_span_leaves_no_other_run_behind(upheld):
    upheld.put("/agents/fixer", sample_checks=True)
    send(upheld, span(2, 1, GPT_4O))
    send(upheld, span(1, None, NAMED))
    assert [change["run_id"] for change in upheld.items("/changes")] == ["run-1"]

    send(upheld, span(1, None, TEXT, trace=2))
    send(upheld, span(2, 1, {"upheld.run_id": "run-2"}, trace=2))

    assert run_ids(upheld) == ["run-1", "run-2"]
    assert upheld.run("run-1")["cost_usd"] == GPT_4O_USD
    assert fields(upheld, "run-2", "status", "input", "output") == ("completed", "Fix the cart", "Fixed")


@sqlite_only
def test_a_run_that_a_trace_leaves_keeps_what_else_was_sent_for_it(upheld):
    send(upheld, span(2, 1, {**GPT_4O, "upheld.record_key.ticket": 1}))
    upheld.post("/runs", id=RUN, record_keys={"ticket": 2})

    send(upheld, span(1, None, NAMED))

    assert fields(upheld, RUN, "cost_usd", "record_keys") == (None, {"ticket": ["2"]})
    assert fields(upheld, "run-1", "cost_usd", "record_keys") == (GPT_4O_USD, {"ticket": ["1"]})


def test_claude_codes_prompts_make_one_priced_run_for_each_session(upheld):
    upheld.put("/agents/claude-code", sample_checks=True)
    tokens = {
        "input_tokens": 10,
        "output_tokens": 100,
        "cache_read_tokens": 1000,
        "cache_creation_tokens": 200,
    }
    for trace, session in ((2, "s-1"), (1, "s-1"), (3, "s-2")):
        call = {"session.id": session, "gen_ai.request.model": "claude-sonnet-4-5", **tokens}
        prompt = {"session.id": session, "user_prompt": f"Prompt {trace}"}
        for one in (
            span(2, 1, call, trace=trace, start=trace, name="claude_code.llm_request"),
            span(
                1, 9 if trace == 3 else None, prompt, trace=trace, start=trace, name="claude_code.interaction"
            ),
        ):
            send(upheld, one, resource={"service.name": "claude-code"})

    assert run_ids(upheld) == ["s-1", "s-2"]
    assert fields(upheld, "s-1", "cost_usd", "trace_id", "input") == (0.00516, RUN, "Prompt 1")
    assert fields(upheld, "s-2", "cost_usd", "status") == (0.00258, "completed")


@sqlite_only
@pytest.mark.parametrize("spans_first", [True, False])
def test_what_the_api_says_of_a_run_wins_over_its_spans(upheld, spans_first):
    upheld.put("/agents/mine", sample_checks=True)
    said = {"version": "9", "cost_usd": 1, "success": True, "input": "Mine"}
    if spans_first:
        send(upheld, span(2, 1, {**NAMED, **GPT_4O}))
    upheld.send_run("run-1", "mine", **said)
    send(upheld, span(2, 1, {**NAMED, **GPT_4O}))
    root = {**TEXT, "gen_ai.agent.name": "a", "gen_ai.agent.version": "1", "upheld.outcome.success": False}
    send(upheld, span(1, None, root))

    assert fields(upheld, "run-1", "agent", "version", "cost_usd", "trace_id") == ("mine", "9", 1, RUN)
    assert fields(upheld, "run-1", "status", "input", "output") == ("completed", "Mine", "Fixed")
    assert upheld.label("run-1").success is True


def test_text_is_kept_only_for_an_agent_that_needs_it(upheld):
    send(upheld, span(1, None, TEXT))
    upheld.put("/agents/fixer", sample_checks=True)
    send(upheld, span(1, None, TEXT, trace=2))
    send(upheld, span(2, 1, {"gen_ai.agent.name": "private"}, trace=2))
    answer = post(upheld, span(1, None, {"input.value": "a\x00b", "output.value": "é" * 600_000}, trace=3))

    assert (
        fields(upheld, RUN, "input", "output")
        == fields(upheld, trace_id(2), "input", "output")
        == (None, None)
    )
    assert fields(upheld, trace_id(3), "input", "output") == ("a\ufffdb", "é" * 2**19)
    assert "output was cut" in answer.json()["partialSuccess"]["errorMessage"]


def test_erasing_a_run_erases_its_spans_and_no_other_workspaces(upheld):
    other = upheld.workspace("other")
    for workspace in (upheld, other):
        send(workspace, span(1, None, NAMED), span(2, 1, GPT_4O), span(1, None, NAMED, trace=2))

    upheld.delete("/runs/run-1")

    with upheld.db.read() as tx:
        assert [len(tx.rows(sa.select(table))) for table in (spans, traces, traced_runs)] == [3, 2, 1]
    assert (run_ids(upheld), other.run("run-1")["cost_usd"]) == ([], GPT_4O_USD)


@sqlite_only
def test_a_bound_key_sends_only_its_own_agents_traces(upheld):
    bound, service = upheld.as_role("ingest", "fixer"), {"service.name": "web"}
    upheld.send_run("theirs", "other")
    send(upheld, span(2, 1, trace=9), resource={"service.name": "other"})

    send(bound, span(2, 1, GPT_4O), resource=service)
    assert upheld.run(RUN)["agent"] == "fixer"
    send(bound, span(1, None, {"gen_ai.agent.name": "fixer"}), resource=service)
    foreign = [
        span(1, None, {"gen_ai.agent.name": "other"}, trace=2),
        span(1, None, {"upheld.run_id": "theirs"}, trace=3),
        span(1, None, {"upheld.run_id": "taken"}, trace=9),
    ]
    assert [post(bound, one).status_code for one in foreign] == [403] * 3
    partly = post(bound, *foreign, span(1, trace=4)).json()["partialSuccess"]

    assert partly["rejectedSpans"] == "3"
    assert run_ids(upheld) == [RUN, trace_id(4), trace_id(9), "theirs"]
    assert (upheld.run("theirs")["trace_id"], upheld.run(trace_id(9))["status"]) == (None, "running")


@sqlite_only
def test_keys_past_the_limit_are_left_out_with_a_warning(upheld):
    answer = post(upheld, span(1, None, {"upheld.record_key.ticket": list(range(1001))}))
    assert "1,000 record keys" in answer.json()["partialSuccess"]["errorMessage"]
    assert len(upheld.run(RUN)["record_keys"]["ticket"]) == 1000


@sqlite_only
def test_answers_and_errors_are_otlps_own(upheld, monkeypatch):
    def call(body, headers, workspace=upheld):
        response = workspace.api.post("/traces", content=body, headers=headers)
        return response.status_code, response.headers["content-type"], response.content

    body, zipped = as_protobuf(request(span(1))), {**PROTOBUF, "content-encoding": "gzip"}
    assert call(gzip.compress(body), zipped) == call(b"", PROTOBUF) == (200, "application/x-protobuf", b"")
    assert call(b"{}", {"content-type": "Application/JSON; charset=utf-8"}) == (
        200,
        "application/json",
        b"{}",
    )
    assert run_ids(upheld) == [RUN]

    for status, words, sent, headers in [
        (400, "not an OTLP", b"\xff\xff", PROTOBUF),
        (400, "gzip", body, zipped),
        (401, "key", body, {**PROTOBUF, "authorization": "Bearer wrong"}),
        (413, "32 MB", gzip.compress(bytes(33 << 20), 1), zipped),
    ]:
        answer = call(sent, headers)
        assert answer[:2] == (status, "application/x-protobuf")
        assert words in Status.FromString(answer[2]).message
    assert call(as_json(request()), {"content-type": "text/plain"})[0] == 415
    assert "20,000 spans" in post(upheld, *[{}] * 20_001).json()["message"]

    def down():
        raise DatabaseDown("refused")

    monkeypatch.setattr(upheld.db, "connect", down)
    assert call(body, PROTOBUF)[0] == 503


def test_an_agent_that_a_later_span_renamed_is_not_listed(upheld):
    upheld.put("/agents/planned", github_authors=["devin"])
    upheld.post("/rules", agent="ruled", template="coding")
    send(upheld, span(2, 1, {"upheld.record_key.ticket": "7"}), resource={"service.name": "backend"})

    send(upheld, span(1, None, {"gen_ai.agent.name": "fixer"}), resource={"service.name": "backend"})

    assert [agent["name"] for agent in upheld.items("/agents")] == ["fixer", "planned", "ruled"]
    assert [agent["agent"] for agent in upheld.coverage()["agents"]] == ["fixer", "planned", "ruled"]
    assert upheld.get("/agents/fixer/setup")["key_types"] == ["ticket"]
