import gzip
import json
import random
from datetime import timedelta

import pytest

from app.reports.paging import write_cursor
from tests.api.problems import refusal
from tests.harness.marks import sqlite_only


def test_sending_a_run_again_updates_the_fields_given_and_adds_its_keys(upheld):
    upheld.send_run("r", version="1.4", status="running", cost_usd=0.1, record_keys={"ticket": 7})
    assert upheld.label("r") is None

    upheld.post(
        "/runs", id="r", record_keys={"github_pr": "https://github.com/Acme/Shop/pull/12", "ticket": [8]}
    )
    assert upheld.run("r")["status"] == "running"

    upheld.post(
        "/runs", [{"id": "r", "status": "failed", "cost_usd": 0.42}, {"id": "r", "status": "running"}]
    )
    run = upheld.run("r")
    assert run["record_keys"] == {"github_pr": ["acme/shop#12"], "ticket": ["7", "8"]}
    assert (run["agent"], run["version"], run["status"], run["cost_usd"]) == ("fixer", "1.4", "failed", 0.42)
    assert (run["label"]["source"], run["label"]["success"]) == ("implicit", None)


@sqlite_only
@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ({"agent": None}, "agent"),
        ({"id": "a/b"}, "[1].id"),
        ({"id": "upheld-pull-1-2-3"}, "hosted"),
        ({"id": "x" * 257}, "256"),
        ({"status": "done"}, "[1].status"),
        ({"cost_usd": "0,42"}, "[1].cost_usd"),
        ({"cost_usd": -1}, "[1].cost_usd"),
        ({"cost_usd": float("nan")}, "[1].cost_usd"),
        ({"input_tokens": "1.000"}, "[1].input_tokens"),
        ({"success": "maybe"}, "[1].success"),
        ({"ended_at": "2026-03-03T00:00:00Z"}, "5 minutes"),
        ({"started_at": "2026-02-02", "ended_at": "2026-02-01"}, "ended_at"),
        ({"record_keys": {"order": "x" * 1025}}, "1,024"),
        ({"record_keys": {"order": list(range(1001))}}, "1,000"),
    ],
)
def test_one_bad_run_is_named_and_none_is_stored(upheld, bad, named):
    body = json.dumps([{"id": "good", "agent": "fixer"}, {"id": "bad", "agent": "fixer"} | bad])

    assert named in refusal(upheld.api.post("/runs", content=body), 422)
    assert (upheld.items("/runs"), upheld.items("/agents")) == ([], [])


@sqlite_only
def test_a_body_past_a_limit_or_unreadable_is_refused(upheld):
    bomb = gzip.compress(b" " * (33 << 20), 1)
    many = [{"id": n, "agent": "fixer"} for n in range(1001)]

    assert "32 MB" in refusal(
        upheld.api.post("/runs", content=bomb, headers={"Content-Encoding": "gzip"}), 413
    )
    assert "1,000" in refusal(upheld.api.post("/runs", json=many), 422)
    assert "not JSON" in refusal(upheld.api.post("/runs", content="[" * 100_000), 422)
    assert "UTF-8" in refusal(upheld.api.post("/runs", content='{"id": "é"}'.encode("latin-1")), 422)


@sqlite_only
def test_a_run_typed_loosely_is_the_same_run(upheld):
    loose = """\ufeff{\r\n"ID": " r ", "Agent": "fixer ", "version": 1.10, "Status": " Failed",
        "costUsd": " 0.42",
        "endedAt": "2026-03-01 15:30:00-08:00", "success": "TRUE",
        "outcome": "", "cost": 1,
        "Record Keys": {"GitHub_PR": ["ACME/shop#12 ", "twelve"]}}"""

    warnings = upheld.api.post("/runs", content=loose.encode()).json()["warnings"]

    run = upheld.run("r")
    assert (run["agent"], run["version"], run["status"], run["cost_usd"]) == ("fixer", "1.10", "failed", 0.42)
    assert (run["label"]["outcome"], run["label"]["occurred_at"]) == ("success", "2026-03-01T23:30:00Z")
    assert run["record_keys"] == {"github_pr": ["acme/shop#12"]}
    assert ["'twelve' is not a pull request" in warnings[0], "cost is not a field" in warnings[1]] == [
        True,
        True,
    ]


def test_text_is_kept_only_for_agents_that_need_it_and_made_storable(upheld):
    upheld.put("/agents/checked", sample_checks=True)
    texts = {"input": "é" * (1 << 20), "output": "a\x00b\ud800"}
    body = json.dumps([{"id": agent, "agent": agent} | texts for agent in ("checked", "fixer")])

    assert "input was cut" in upheld.api.post("/runs", content=body).json()["warnings"][0]
    assert (upheld.run("checked")["output"], len(upheld.run("checked")["input"])) == (
        "a\ufffdb\ufffd",
        1 << 19,
    )
    assert upheld.run("fixer")["output"] is None

    upheld.put("/agents/checked", sample_checks=False)
    assert upheld.run("checked")["output"] is None


def test_the_longest_keys_can_be_stored_and_found(upheld):
    letters = random.Random(1)
    key_type, value, run_id = (
        "".join(chr(letters.randrange(0x20000, 0x2A000)) for _ in range(n)) for n in (256, 1024, 256)
    )
    upheld.send_run(run_id, record_keys={key_type: value})

    assert (
        upheld.post("/outcomes/by-key", key_type=key_type, key_value=value, success=True)["matched_runs"] == 1
    )
    assert upheld.run(run_id)["record_keys"] == {key_type: [value]}
    assert upheld.label(run_id).source == "record"


@sqlite_only
def test_tokens_are_priced_unless_a_cost_is_given_or_the_model_is_unknown(upheld):
    usage = {"model": "gpt-4o", "input_tokens": 1000, "output_tokens": 100}
    upheld.send_run("priced", **usage)
    upheld.send_run("given", cost_usd=2)
    upheld.send_run("given", **usage)

    assert "no price" in upheld.send_run("unknown", **usage | {"model": "home-made"})["warnings"][0]
    assert [upheld.run(name)["cost_usd"] for name in ("priced", "given", "unknown")] == [0.0035, 2, None]


def test_runs_are_listed_newest_first_through_every_filter(upheld, clock):
    def run(n):
        keys = {"ticket": n % 2} if n < 4 else {"order": 1}
        began = clock.now - timedelta(hours=n // 2)
        return {
            "id": n,
            "agent": "ab"[n % 2],
            "started_at": began,
            "record_keys": keys,
            "success": [True, False, None][n % 3],
        }

    upheld.post("/runs", [run(n) for n in range(6)])

    def listed(**query):
        return "".join(found["id"] for found in upheld.items("/runs", limit=2, **query))

    assert listed() == "103254"
    assert (listed(agent="a"), listed(agent="nobody")) == ("024", "")
    assert (listed(source="Implicit"), listed(success=False), listed(maturity="provisional")) == (
        "25",
        "14",
        "",
    )
    assert (listed(key_type="ticket"), listed(key_type="ticket", key_value=1)) == ("1032", "13")
    assert (listed(key_value=1), listed(key_value=1, success=False, agent="a")) == ("1354", "4")
    for cursor in ("nonsense", write_cursor(["0001-01-01T00:00:00+23:00", 0])):
        assert "cursor" in refusal(upheld.api.get("/runs", params={"cursor": cursor}), 422)


def test_erasing_a_run_leaves_nothing_of_it(upheld):
    upheld.send_run("r", record_keys={"ticket": 7}, cost_usd=1)
    upheld.post("/runs/r/outcome", success=True)

    upheld.delete("/runs/r")

    refusal(upheld.api.get("/runs/r"), 404)
    assert [change["label"] for change in upheld.items("/changes")] == [None, None, None]
    assert (upheld.coverage()["runs"], upheld.coverage()["cost_usd"]) == (0, None)
    upheld.send_run("r")
    assert (upheld.standing("r"), upheld.items("/runs", key_value=7)) == ("unlabeled", [])


def test_the_change_feed_resumes_and_ignores_repeats(upheld):
    start = upheld.get("/changes")["next_cursor"]
    for _ in range(2):
        upheld.send_run("r", success=True)
    first = upheld.get("/changes", cursor=start)
    upheld.send_run("r", success=False)

    second = upheld.get("/changes", cursor=first["next_cursor"])

    assert [[(c["run_id"], c["label"]["success"]) for c in page["items"]] for page in (first, second)] == [
        [("r", True)],
        [("r", False)],
    ]
    assert upheld.get("/changes", cursor=second["next_cursor"]) == second | {"items": []}


@sqlite_only
def test_a_run_that_moves_to_an_agent_that_keeps_no_text_loses_its_text(upheld):
    upheld.put("/agents/checked", sample_checks=True)
    upheld.send_run("r", agent="checked", input="a secret")
    assert upheld.run("r")["input"] == "a secret"

    upheld.send_run("r", agent="plain")

    assert upheld.run("r")["input"] is None


@sqlite_only
def test_an_agent_that_was_just_added_is_listed(upheld):
    upheld.put("/agents/new")

    assert [agent["name"] for agent in upheld.items("/agents")] == ["new"]
