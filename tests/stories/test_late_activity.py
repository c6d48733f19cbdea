"""GitHub's activity list may show a push late. Meanwhile no label rests on the date of its commit."""

from datetime import datetime

import pytest

from tests.harness.marks import sqlite_only
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED, UNLABELED

pytestmark = sqlite_only


@pytest.fixture
def pull(upheld, shop):
    merged = upheld.tag(shop.open_pull()).merge()
    upheld.work_until_idle()
    return merged


def keep_trying(upheld):
    for _ in range(4):
        upheld.sync(outage=True)


@pytest.mark.parametrize(
    ("pushed_after", "seen_after", "meanwhile", "in_the_end"),
    [(1, 1, REVERTED, REVERTED), (6.9, 7.1, PROVISIONAL, REVERTED), (8, 8, PROVISIONAL, MATURE)],
)
def test_a_revert_waits_for_its_time_if_the_label_hangs_on_it(
    upheld, shop, clock, pull, pushed_after, seen_after, meanwhile, in_the_end
):
    work = shop.checkout().revert(pull)
    clock.advance(days=pushed_after)
    work.push()
    late = shop.activity.pop()
    clock.advance(days=seen_after - pushed_after)
    keep_trying(upheld)
    assert upheld.standing("run-1") == meanwhile

    shop.activity.append(late)
    upheld.sync()
    assert (upheld.standing("run-1"), upheld.repository(shop)["problem"]) == (in_the_end, None)
    assert [datetime.fromisoformat(each["occurred_at"]) for each in upheld.reverts()] == [late.at]


def test_a_day_after_the_last_push_the_commits_date_must_do(upheld, shop, clock, pull):
    work = shop.checkout().revert(pull)
    clock.advance(days=8)
    work.push()
    shop.activity.pop()
    keep_trying(upheld)
    assert "activity list" in upheld.repository(shop)["problem"]

    clock.advance(days=1)
    upheld.sync()
    assert (upheld.standing("run-1"), upheld.repository(shop)["problem"]) == (REVERTED, None)


def test_a_bots_landing_waits_for_its_time(upheld, shop):
    upheld.tag(shop.open_pull()).land_by_bot()
    late = shop.activity.pop()
    keep_trying(upheld)
    assert upheld.standing("run-1") == UNLABELED

    shop.activity.append(late)
    upheld.sync()
    assert upheld.label("run-1").occurred_at == late.at


def test_a_commit_cannot_be_named_as_a_revert_before_its_time_is_known(upheld, shop, clock, pull):
    work = shop.checkout().commit({"pricing.py": "ROUND = False\n"})
    clock.advance(days=8)
    named = {"pull_request": pull.key, "reverted_by": work.push()}
    late = shop.activity.pop()
    refusal = upheld.api.post("/reverts", json=named)
    assert refusal.status_code == 503 and "activity list" in refusal.json()["detail"]

    shop.activity.append(late)
    upheld.post("/reverts", named)
    upheld.sync()
    assert upheld.standing("run-1") == MATURE
