import pytest
import sqlalchemy as sa

from app.core.errors import Invalid, NotFound
from app.db.tables.exports import exports
from tests.fakes.destinations import FakeLangfuse, FakePhoenix, Receiver
from tests.harness.marks import sqlite_only
from tests.otlp import trace_id

TRACE, LATE = trace_id(1), trace_id(2)


def add(upheld, kind, destination, *options):
    upheld.cli("export", "add", kind, destination.url, *options, input=f"{destination.secret}\n")
    return destination


@pytest.fixture
def receiver(upheld):
    with Receiver() as fake:
        yield add(upheld, "webhook", fake)


@pytest.fixture
def phoenix(upheld):
    with FakePhoenix() as fake:
        fake.traces.add(TRACE)
        yield add(upheld, "phoenix", fake)


@pytest.fixture(params=["newer", "older"])
def langfuse(upheld, request):
    with FakeLangfuse(older=request.param == "older") as fake:
        yield add(upheld, "langfuse", fake)


def heard(receiver):
    changes = [message["data"] for message in receiver.messages if message["type"] == "label.changed"]
    return [(data["run_id"], data["label"] and data["label"]["outcome"]) for data in changes]


def annotated(phoenix):
    return {note["identifier"]: (note["trace_id"], note["result"]["label"]) for note in phoenix.annotations}


def wait(upheld, **span):
    upheld.clock.advance(**span)
    upheld.work_until_idle()


def test_a_webhook_gets_each_change_of_its_own_workspace_in_order(upheld, receiver):
    upheld.workspace("other").send_run("theirs", success=True)
    upheld.send_run("run-1")
    upheld.post("/runs/run-1/outcome", success=False, outcome="wrong ç")
    upheld.work_until_idle()
    assert receiver.messages[-1]["data"]["label"] == upheld.run("run-1")["label"]

    upheld.delete("/runs/run-1")
    upheld.work_until_idle()

    assert heard(receiver)[1:] == [("run-1", "wrong ç"), ("run-1", None)]
    assert receiver.messages[0]["data"]["label"]["success"] is None
    assert len({headers["webhook-id"] for *_, headers in receiver.calls}) == 3


@sqlite_only
@pytest.mark.parametrize("status", [302, 401, 500])
def test_an_outage_delays_one_export_and_loses_nothing(upheld, receiver, phoenix, status):
    receiver.failing = (status, {"Location": phoenix.url + "/elsewhere"})
    for run_id in ("a", "b"):
        upheld.send_run(run_id, success=True, trace_id=TRACE)
        wait(upheld, days=2)
    assert set(annotated(phoenix)) == {"a", "b"}
    assert f"It answered {status}" in upheld.cli("export", "list")

    receiver.failing = None
    upheld.sync()

    assert heard(receiver) == [("a", "success"), ("b", "success")]
    assert len({headers["webhook-id"] for *_, headers in receiver.calls}) == 2
    assert "It answered" not in upheld.cli("export", "list")
    assert {path for _, path, _ in phoenix.calls} == {"/v1/trace_annotations"}


@sqlite_only
def test_retry_after_is_honoured_even_when_more_changes_come(upheld, receiver):
    receiver.failing = (429, {"Retry-After": "600"})
    upheld.send_run("a", success=True)
    upheld.work_until_idle()
    receiver.failing = None
    upheld.send_run("b", success=True)
    wait(upheld, seconds=599)
    assert heard(receiver) == []
    wait(upheld, seconds=1)
    assert len(heard(receiver)) == 2


@sqlite_only
def test_a_410_turns_the_export_off_until_it_is_added_again(upheld, receiver):
    upheld.send_run("a", success=True)
    upheld.work_until_idle()
    receiver.failing = (410, {})
    upheld.send_run("b", success=True)
    upheld.work_until_idle()
    receiver.failing = None
    upheld.send_run("c", success=True)
    upheld.sync()
    assert (len(receiver.calls), "turned off" in upheld.cli("export", "list")) == (2, True)

    add(upheld, "webhook", receiver)
    upheld.work_until_idle()

    assert [run_id for run_id, _ in heard(receiver)] == ["a", "b", "c"]


@sqlite_only
def test_a_new_export_sends_the_past_unless_told_not_to(upheld):
    upheld.post("/runs", [{"id": f"run-{number}", "agent": "fixer"} for number in range(201)])
    with Receiver() as whole, Receiver() as recent:
        recent.secret = upheld.cli("export", "add", "Webhook", recent.url, "--from-now", input="")
        add(upheld, "webhook", whole)
        upheld.send_run("new", success=True)
        upheld.work_until_idle()
    assert (len(whole.messages), heard(recent)) == (202, [("new", "success")])


def test_a_new_unresolved_revert_is_sent_once(upheld, shop, receiver, clock):
    pull = shop.open_pull({"cart.py": "RETRIES = 5\n", "tax.py": "RATE = 2\n"})
    pull.merge("squash")
    clock.advance(hours=1)
    shop.open_pull({"cart.py": None}, title=f"Revert half of #{pull.number}").merge("squash")
    upheld.work_until_idle()
    upheld.sync()

    [message], [revert] = receiver.messages, upheld.reverts(status="unresolved")
    assert message["type"] == "revert.unresolved"
    for name in ("id", "status", "kind", "pull_request", "commit", "share_undone", "occurred_at"):
        assert message["data"][name] == revert[name]


@sqlite_only
def test_a_revert_days_later_replaces_the_score(upheld, shop, langfuse, phoenix, clock):
    pull = shop.open_pull({"cart.py": "RETRIES = 5\n"})
    upheld.send_run("run-1", github_pr=pull.key, trace_id=TRACE)
    upheld.work_until_idle()
    assert langfuse.scores == phoenix.annotations == []
    pull.merge("squash")
    upheld.work_until_idle()
    assert [score["value"] for score in langfuse.scores] == [1]

    clock.advance(days=2)
    pull.press_revert_button().merge()
    upheld.work_until_idle()

    [score] = langfuse.scores
    assert (score["traceId"], score["value"], score["comment"]) == (TRACE, 0, upheld.label("run-1").reason)
    assert annotated(phoenix) == {"run-1": (TRACE, "reverted")}


@pytest.mark.parametrize("langfuse", ["newer"], indirect=True)
def test_erasing_a_run_deletes_its_score(upheld, langfuse, phoenix):
    for run_id in ("a", "b"):
        upheld.send_run(run_id, success=True, trace_id=TRACE)
    upheld.work_until_idle()

    upheld.delete("/runs/a")
    upheld.work_until_idle()

    assert [score["metadata"]["run_id"] for score in langfuse.scores] == list(annotated(phoenix)) == ["b"]


def test_a_score_follows_a_trace_id_that_comes_or_changes_after_the_label(upheld, phoenix):
    phoenix.traces.add(LATE)
    upheld.send_run("run-1", success=True)
    upheld.work_until_idle()
    for trace in (TRACE, LATE):
        upheld.send_run("run-1", trace_id=trace.upper())
        upheld.work_until_idle()
        assert list(annotated(phoenix).values()) == [(trace, "success")]
        assert len(phoenix.annotations) == 1


def test_a_trace_that_is_late_or_never_comes_holds_up_no_other(upheld, phoenix):
    traces = {"never": trace_id(3), "late": LATE, "prompt": TRACE}
    upheld.post("/runs", [{"id": k, "agent": "a", "success": True, "trace_id": v} for k, v in traces.items()])
    upheld.work_until_idle()
    assert set(annotated(phoenix)) == {"prompt"}
    assert "does not have the trace" in upheld.cli("export", "list")

    phoenix.traces.add(LATE)
    wait(upheld, seconds=5)
    assert set(annotated(phoenix)) == {"prompt", "late"}

    wait(upheld, days=3)
    phoenix.calls.clear()
    wait(upheld, days=30)
    assert phoenix.calls == []


@sqlite_only
def test_a_score_that_langfuse_declines_holds_up_no_other(upheld, langfuse):
    langfuse.refused_traces.add(LATE)
    upheld.post("/runs", [{"id": t, "agent": "a", "success": True, "trace_id": t} for t in (LATE, TRACE)])
    upheld.work_until_idle()
    assert [score["traceId"] for score in langfuse.scores] == [TRACE]

    langfuse.refused_traces.clear()
    wait(upheld, seconds=5)
    assert len(langfuse.scores) == 2


@sqlite_only
def test_an_address_and_keys_are_read_as_people_paste_them(upheld):
    with FakeLangfuse() as langfuse:
        pasted = " sk-lf-secret\r\npk-lf-public\r\n"
        upheld.cli("export", "add", "langfuse", f" {langfuse.url}/api/public/otel/", input=pasted)
        upheld.send_run("run-1", success=True, trace_id=TRACE)
        upheld.work_until_idle()
    assert len(langfuse.scores) == 1


@sqlite_only
def test_a_bad_export_is_refused_with_the_mend(upheld):
    url = "http://127.0.0.1:9/hook"
    for kind, address, secret, mend in [
        ("slack", url, "", "one of webhook"),
        ("webhook", "127.0.0.1/hook", "", "looks like https"),
        ("webhook", "http://127.0.0.1:port", "", "looks like https"),
        ("webhook", "http://me:secret@127.0.0.1", "", "out of the URL"),
        ("webhook", url, "hunter 2", "Upheld makes one"),
        ("langfuse", url, "sk-lf-secret", "public key and its secret key"),
        ("phoenix", url, "two keys", "one API key"),
    ]:
        with pytest.raises(Invalid, match=mend):
            upheld.cli("export", "add", kind, address, input=secret)


def test_a_secret_is_stored_encrypted_and_a_removed_export_stops(upheld, receiver):
    with upheld.db.read() as tx:
        stored = str(tx.rows(sa.select(exports)))
    assert receiver.secret.removeprefix("whsec_") not in stored + upheld.cli("export", "list")
    assert receiver.url not in upheld.cli("export", "list", "--workspace", "other")
    with pytest.raises(NotFound):
        upheld.cli("export", "remove", receiver.url, "--workspace", "other")
    upheld.send_run("run-1", success=True)

    upheld.cli("export", "remove", receiver.url)
    upheld.work_until_idle()

    assert receiver.calls == []
