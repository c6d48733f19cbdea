"""Runs that name a branch, and hosted agents that send nothing."""

import pytest

from tests.harness.marks import sqlite_only
from tests.harness.workspace import PROVISIONAL, REVERTED, UNLABELED
from tests.pages.people import operator

REJECTED = "rejected, mature"


def test_a_branch_stands_for_its_first_pull_request_not_closed_before_the_run(upheld, shop, clock):
    shop.open_pull(branch="fix-cart").merge(delete_branch=True)
    for run_id in ("first", "second"):
        clock.advance(hours=1)
        upheld.send_run(run_id, github_branch="Acme/Shop:fix-cart", started_at=clock.now)
        upheld.work_until_idle()
        assert upheld.standing(run_id) == UNLABELED
        clock.advance(hours=1)
        pull = shop.open_pull(branch="fix-cart").merge(delete_branch=True)
    shop.push_revert(pull)
    upheld.work_until_idle()

    assert upheld.standings() == {"first": PROVISIONAL, "second": REVERTED}


def test_a_hosted_agents_pull_requests_become_runs_with_no_price(upheld, shop):
    before = shop.open_pull(author="helper[bot]").merge()
    upheld.work_until_idle()
    upheld.put("/agents/helper", github_authors=["Helper[bot]"], github_branch_prefixes=["helper/"])
    after = shop.open_pull(branch="helper/tidy").merge()
    shop.open_pull().merge()
    shop.push_revert(after)
    upheld.work_until_idle()

    runs = [upheld.run(run_id) for run_id in upheld.standings()]
    found = {
        (*run["record_keys"]["github_pr"], run["agent"], run["cost_usd"], run["label"]["outcome"])
        for run in runs
    }
    assert found == {(before.key, "helper", None, "merged"), (after.key, "helper", None, "reverted")}


def test_a_made_up_run_gives_way_to_the_one_that_the_agent_sends(upheld, shop):
    upheld.put("/agents/helper", github_authors=["helper[bot]"])
    pull = shop.open_pull(author="helper[bot]").merge()
    upheld.work_until_idle()
    assert list(upheld.standings().values()) == [PROVISIONAL]

    upheld.tag(pull, agent="helper", cost_usd=2)
    upheld.sync()

    assert upheld.standings() == {"run-1": PROVISIONAL}


@pytest.fixture
def labeled(upheld, shop, clock):
    """A merged pull request, whose made-up run a person has checked and then labeled."""
    upheld.put("/agents/helper", github_authors=["helper[bot]"])
    pull = shop.open_pull(author="helper[bot]").merge()
    upheld.work_until_idle()
    (made_up,) = upheld.standings()
    clock.advance(minutes=1)
    upheld.post(f"/runs/{made_up}/check", success=True, outcome="tidy")
    clock.advance(minutes=1)
    operator(upheld).post(f"/runs/{made_up}/outcome", data={"success": "false", "outcome": "rejected"})
    assert upheld.standings() == {made_up: REJECTED}
    return pull


def test_what_was_said_of_a_made_up_run_follows_its_pull_request(upheld, labeled):
    (made_up,) = upheld.standings()
    upheld.tag(labeled, agent="helper")
    assert upheld.standings() == {"run-1": REJECTED}
    assert upheld.history("run-1") == ["merged", "tidy", "rejected"]

    upheld.post("/runs/run-1/keys/retract", key_type="github_pr", key_value=labeled.key)
    assert upheld.standings() == {"run-1": UNLABELED, made_up: REJECTED}

    upheld.send_run("other", "helper", github_pr=labeled.key)
    upheld.delete("/runs/other")
    assert upheld.history(made_up) == ["merged", "tidy", "rejected"]


@sqlite_only
def test_a_word_on_one_pull_request_does_not_label_a_run_with_several(upheld, shop, labeled):
    upheld.send_run("both", "helper", github_pr=[labeled.key, shop.open_pull().key])
    assert upheld.standings() == {"both": PROVISIONAL}
    assert {"tidy", "rejected"} < set(upheld.history("both"))

    upheld.tag(labeled, agent="helper")
    assert upheld.standings() == {"both": PROVISIONAL, "run-1": REJECTED}


@sqlite_only
def test_a_made_up_run_that_comes_back_has_its_labels(upheld, labeled):
    for authors, standings in (([], []), (["helper[bot]"], [REJECTED])):
        upheld.put("/agents/helper", github_authors=authors)
        upheld.work_until_idle()
        assert list(upheld.standings().values()) == standings


def test_a_pull_request_of_a_deleted_account_and_fork_is_labeled(upheld, shop, github):
    upheld.put("/agents/helper", github_authors=["helper[bot]"])
    for weather in (github.webhooks.resume, github.webhooks.drop):
        weather()
        pull = upheld.tag(shop.open_pull(author=None, fork="gone"))
        pull.fork_deleted = True
        pull.merge()
    upheld.sync()

    assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": PROVISIONAL}
    assert upheld.repository(shop)["problem"] is None
