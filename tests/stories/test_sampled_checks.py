"""Sampled quality checks."""

import random
from datetime import timedelta

from tests.harness.marks import sqlite_only


def dealt(workspace, count):
    return [run["id"] for run in workspace.get("/agents/fixer/checks", count=count)["items"]]


def test_only_the_agents_ended_unlabeled_runs_are_dealt_until_answered(upheld):
    upheld.put("/agents/fixer", sample_checks=True)
    upheld.send_run("a", input="Fix it", output="Done")
    upheld.send_run("running", status="running")
    upheld.send_run("labeled", success=True)
    upheld.send_run("another", "writer")
    (other := upheld.workspace("other")).send_run("theirs")
    member = upheld.as_role("member")

    assert [(run["id"], run["output"]) for run in member.get("/agents/fixer/checks")["items"]] == [
        ("a", "Done")
    ]
    assert other.api.post("/runs/a/check", json={"success": True}).status_code == 404

    label = member.post("/runs/a/check", success=False, reason="Nothing was fixed")["label"]
    assert (label["source"], label["success"]) == ("eval", False)
    assert label["reason"].endswith(": Nothing was fixed")
    assert dealt(member, 5) == []


@sqlite_only
def test_among_many_runs_neither_age_nor_a_quiet_spell_sways_the_deal(upheld, clock):
    random.seed(1)
    for batch in range(4):
        times = [clock.now - timedelta(days=(4 - batch) ** 3, seconds=place) for place in range(1000)]
        runs = [{"id": f"{batch}-{n}", "agent": "fixer", "ended_at": at} for n, at in enumerate(times)]
        upheld.post("/runs", [run | {"success": True} if batch == 1 else run for run in runs])

    hands = [dealt(upheld, 50) for _ in range(6)]

    batches = [run_id[0] for hand in hands for run_id in hand]
    assert all(len(set(hand)) == 50 for hand in hands)
    assert set(batches) == set("023")
    assert all(70 < batches.count(batch) < 130 for batch in "023")
