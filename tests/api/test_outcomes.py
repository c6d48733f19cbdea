from datetime import timedelta
from itertools import permutations

from app.core.labels import Source
from tests.api.problems import refusal
from tests.harness.marks import sqlite_only

SUPPORT = {"agent": "fixer", "template": "support", "key_type": "ticket"}


def by_key(upheld, ticket=7, **fields):
    return upheld.post("/outcomes/by-key", key_type="ticket", key_value=ticket, **fields)


def test_every_pair_of_sources_in_both_orders_gives_the_winner(upheld, shop):
    upheld.post("/rules", **SUPPORT)
    order = [source.value for source in Source]

    def speak(source, run_id):
        if source == "webhook":
            pull = shop.open_pull({f"{run_id}.py": "x\n"})
            upheld.post("/runs", id=run_id, record_keys={"github_pr": pull.key})
            pull.merge()
            upheld.work_until_idle()
        elif source == "implicit":
            upheld.post("/runs", id=run_id, status="completed")
        elif source in ("record", "rule"):
            by_key(upheld, run_id, **{"state": "resolved"} if source == "rule" else {"success": False})
        else:
            upheld.post(f"/runs/{run_id}/outcome", source=source, success=False)

    for pair in permutations(order, 2):
        run_id = "-".join(pair)
        upheld.send_run(run_id, status="running", record_keys={"ticket": run_id})
        for source in pair:
            speak(source, run_id)

        winner, loser = sorted(pair, key=order.index)
        run = upheld.run(run_id)
        assert run["label"]["source"] == winner
        blocked = [(lost["source"], lost["blocked_by"]) for lost in run["candidates"]]
        assert blocked == ([] if loser == "implicit" else [(loser, winner)])


def test_outcomes_wait_for_their_runs(upheld):
    upheld.post("/runs/r1/outcome", success=True, occurred_at="2026-03-01T15:30:00-08:00")
    answer = by_key(upheld, success=False, outcome="refunded")
    assert (answer["matched_runs"], "'ticket'" in answer["warnings"][0]) == (0, True)

    upheld.send_run("r1")
    upheld.send_run("r2", record_keys={"ticket": "7"})

    assert upheld.run("r1")["label"]["occurred_at"] == "2026-03-01T23:30:00Z"
    assert upheld.standing("r2") == "refunded, mature"
    assert by_key(upheld, success=False, outcome="refunded") == {"matched_runs": 1, "warnings": []}


@sqlite_only
def test_an_undated_event_is_a_repeat_by_its_id_or_by_what_was_last_said(upheld, clock):
    upheld.send_run("r", record_keys={"ticket": 7})
    for success, event_id in [
        (True, "a"),
        (False, None),
        (False, None),
        (True, "a"),
        (True, None),
        (False, "b"),
    ]:
        clock.advance(minutes=1)
        by_key(upheld, success=success, event_id=event_id)
        upheld.post("/runs/r/outcome", success=success, event_id=event_id)

    for source in ("record", "developer"):
        said = [entry["success"] for entry in upheld.run("r")["history"] if entry["source"] == source]
        assert said == [True, False, True, False]


@sqlite_only
def test_an_outcome_that_differs_from_the_runs_own_is_no_repeat(upheld, clock):
    upheld.post("/runs/r/outcome", success=True)
    clock.advance(minutes=1)
    upheld.send_run("r", success=False)
    clock.advance(minutes=1)

    upheld.post("/runs/r/outcome", success=True)

    assert upheld.label("r").success is True


def test_time_alone_matures_record_and_rule_labels(upheld, clock):
    upheld.post("/rules", **SUPPORT)
    upheld.post("/runs", [{"id": n, "agent": "fixer", "record_keys": {"ticket": n}} for n in (1, 2)])
    by_key(upheld, 1, success=True, matures_at=clock.now + timedelta(days=2))
    by_key(upheld, 2, state="Resolved")

    seen = []
    for days in (1, 2, 5):
        clock.advance(days=days)
        upheld.work_until_idle()
        seen.append([upheld.label(n).maturity for n in (1, 2)])

    assert seen == [["provisional", "provisional"], ["mature", "provisional"], ["mature", "mature"]]


def test_a_new_version_of_a_rule_relabels_many_runs_in_a_worker(upheld):
    runs = [{"id": n, "agent": "fixer", "record_keys": {"ticket": 7}} for n in range(1001)]
    upheld.post("/runs", runs[:1000])
    upheld.post("/runs", runs[1000:])
    by_key(upheld, state="resolved")
    first = upheld.post("/rules", **SUPPORT, on_pass=None)
    second = upheld.post("/rules", **SUPPORT, on_pass={"success": True, "outcome": "helped"})

    upheld.work_until_idle()

    assert (second["id"], second["version"]) == (first["id"], 2)
    assert (upheld.coverage()["rule"], upheld.coverage()["estimated_outcomes"]) == (1001, 1)
    assert "version 2" in upheld.label(1000).reason


def test_an_outcome_for_very_many_runs_is_applied_in_a_worker(upheld, monkeypatch):
    monkeypatch.setattr("app.facts.settling.MOST_AT_ONCE", 2)
    elsewhere = upheld.workspace("other")
    for workspace in (upheld, elsewhere):
        workspace.post("/runs", [{"id": n, "agent": "fixer", "record_keys": {"ticket": 7}} for n in range(3)])

    assert (by_key(upheld, success=True)["matched_runs"], upheld.coverage()["reported"]) == (3, 0)
    by_key(elsewhere, success=False)
    upheld.work_until_idle()

    assert list(upheld.standings().values()) == ["success, mature"] * 3
    assert list(elsewhere.standings().values()) == ["failure, mature"] * 3


@sqlite_only
def test_events_in_one_call_are_repeats_as_they_would_be_one_by_one(upheld):
    upheld.post("/rules", **SUPPORT)
    upheld.send_run("r", record_keys={"ticket": 7})
    dated = {"success": False, "occurred_at": "2026-03-01T00:00:00Z"}
    states = [{"state": state} for state in ("resolved", "resolved", "reopened", "resolved")]
    events = [dated, dated, {"success": False}, *states, {"success": True}, {"success": True}]

    upheld.post("/outcomes/by-key", [{"key_type": "ticket", "key_value": 7} | event for event in events])

    assert upheld.history("r") == ["failure", "resolved", "reopened", "resolved", "success"]


@sqlite_only
def test_a_rule_that_gives_one_side_writes_nothing_on_the_other(upheld):
    upheld.send_run("r", record_keys={"ticket": 7})
    by_key(upheld, state="resolved")

    rule = upheld.post("/rules", **SUPPORT, on_fail={"success": False})

    assert (rule["on_pass"], upheld.standing("r")) == (None, "unlabeled")


@sqlite_only
def test_a_removed_rule_labels_nothing_and_stays_in_the_history(upheld):
    upheld.send_run("r", record_keys={"ticket": 7})
    by_key(upheld, state="resolved")
    rule = upheld.post("/rules", **SUPPORT)
    assert upheld.standing("r") == "resolved, provisional"

    upheld.delete(f"/rules/{rule['id']}")

    assert (upheld.standing("r"), upheld.items("/rules")) == ("unlabeled", [])
    assert upheld.history("r") == ["resolved", "rule_retired"]


def test_retracting_works_the_label_out_again_and_the_history_says_so(upheld, clock):
    def send():
        upheld.send_run("r", success=True, record_keys={"ticket": [7, 8]})

    send()
    upheld.send_run("other", record_keys={"ticket": 7})
    by_key(upheld, 8, success=True, outcome="paid")
    clock.advance(minutes=1)
    by_key(upheld, 7, success=False)
    own, _, record = (entry["outcome_id"] for entry in upheld.run("r")["history"])
    clock.advance(minutes=1)

    assert (
        upheld.post(f"/runs/r/outcomes/{own}/retract", reason="a constant")["label"]["outcome"] == "failure"
    )
    assert upheld.post(f"/runs/r/outcomes/{record}/retract")["label"]["outcome"] == "paid"
    upheld.post("/runs/r/keys/retract", key_type="ticket", key_value=8)
    send()

    assert (upheld.standing("r"), upheld.standing("other")) == ("unlabeled", "unlabeled")
    assert sorted(upheld.history("r")) == ["failure", "key_retracted", "retracted", "retracted", "success"]


@sqlite_only
def test_a_bad_event_is_named_and_none_is_stored(upheld):
    upheld.send_run("r", record_keys={"ticket": 7})
    good = {"key_type": "ticket", "key_value": 7, "success": True}
    for bad, named in [({"success": None}, "success or state"), ({"key_type": "github_pr"}, "[1].key_value")]:
        assert named in refusal(upheld.api.post("/outcomes/by-key", json=[good, good | bad]), 422)

    assert upheld.standing("r") == "unlabeled"
