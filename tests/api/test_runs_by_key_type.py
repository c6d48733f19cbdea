from datetime import timedelta

import pytest

from app.reports import runs


@pytest.mark.parametrize("few_keys", [0, 1000])
def test_pages_by_key_type_are_the_same_however_common_the_type_is(upheld, clock, monkeypatch, few_keys):
    monkeypatch.setattr(runs, "_FEW_KEYS", few_keys)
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
