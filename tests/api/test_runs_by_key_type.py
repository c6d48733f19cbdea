from datetime import timedelta


def test_pages_by_key_type_hold_the_runs_with_that_type_newest_first(upheld, clock):
    having = {"ticket": range(0, 120, 2), "case": [3, 50, 51, 119], "unused": []}
    sent = [
        {
            "id": f"run-{age}",
            "agent": "fixer",
            "started_at": clock.now - timedelta(minutes=age),
            "success": age % 3 == 0,
            "record_keys": {name: [age, "second"] for name, ages in having.items() if age in ages},
        }
        for age in range(120)
    ]
    upheld.post("/runs", sent)

    for name, ages in having.items():
        found, failed = (
            upheld.items("/runs", key_type=name, limit=4, **also) for also in ({}, {"success": False})
        )
        assert [run["id"] for run in found] == [f"run-{age}" for age in ages]
        assert [run["id"] for run in failed] == [f"run-{age}" for age in ages if age % 3]


def test_a_run_is_listed_by_the_types_label_and_agent_that_it_has_now(upheld):
    def listed(**filters):
        return [run["id"] for run in upheld.items("/runs", key_type="ticket", **filters)]

    upheld.send_run("r", agent="a", record_keys={"case": 1})
    assert listed() == []
    upheld.send_run("r", agent="a", record_keys={"ticket": 1})
    assert listed() == listed(agent="a", source="implicit") == ["r"]
    upheld.send_run("r", agent="b", success=True)
    assert listed() == listed(agent="b", source="developer") == ["r"]
    assert listed(agent="a") == listed(source="implicit") == []
    upheld.delete("/runs/r")
    assert listed() == []
