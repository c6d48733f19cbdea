"""A merge is a provisional success, which matures once somebody has watched its window."""

from datetime import datetime, timedelta

from tests.fakes.github import GIT, REST
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED, UNLABELED


def test_a_run_goes_from_open_to_merged_to_mature(upheld, shop, clock):
    pull = upheld.tag(shop.open_pull())
    upheld.work_until_idle()
    waiting = upheld.label("run-1")
    assert (waiting.source, waiting.success) == ("implicit", None)
    assert "still open" in waiting.reason

    clock.advance(hours=3)
    pull.merge()
    upheld.work_until_idle()
    merged = upheld.label("run-1")
    assert (merged.source, merged.success, merged.maturity) == ("webhook", True, "provisional")
    assert (merged.occurred_at, merged.matures_at) == (clock.now, clock.now + timedelta(days=7))

    clock.advance(days=7)
    upheld.work_until_idle()
    assert upheld.standing("run-1") == PROVISIONAL, "the window's last second has not passed"
    upheld.sync()
    assert upheld.standing("run-1") == MATURE
    assert upheld.label("run-1").occurred_at == merged.occurred_at
    assert upheld.history("run-1") == ["merged", "matured"]


def test_a_merge_is_labeled_from_its_webhook_alone(upheld, shop, github):
    github.faults.fail("", times=None)
    upheld.tag(shop.open_pull()).merge()
    upheld.work_until_idle(outage=True)

    assert upheld.standing("run-1") == PROVISIONAL


def test_a_label_matures_only_after_a_sync_has_finished_its_proofs(upheld, shop, github, clock):
    github.drop_webhooks()
    upheld.tag(shop.open_pull()).merge()
    reverted = upheld.tag(shop.open_pull()).merge()
    upheld.sync()
    clock.advance(days=6)
    shop.push_revert(reverted)
    clock.advance(days=2)

    for broken in (REST, GIT):
        github.faults.fail(broken, times=None)
        assert upheld.sync(outage=True)
        assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": PROVISIONAL}
        github.faults.clear()
    upheld.sync()

    assert upheld.standings() == {"run-1": MATURE, "run-2": REVERTED}
    assert upheld.history("run-2") == ["merged", "reverted"]


def test_a_closed_pull_request_has_no_label_until_it_is_reopened_and_merged(upheld, shop, clock):
    pull = upheld.tag(shop.open_pull()).close()
    upheld.work_until_idle()
    assert upheld.standing("run-1") == UNLABELED
    assert "closed without merging" in upheld.label("run-1").reason

    clock.advance(days=1)
    pull.reopen().merge()
    upheld.work_until_idle()
    assert upheld.standing("run-1") == PROVISIONAL


def test_a_run_with_several_pull_requests_matures_with_the_last_and_fails_with_any(upheld, shop, clock):
    first, second, third = (shop.open_pull() for _ in range(3))
    upheld.send_run("kept", github_pr=[first.key, second.key])
    upheld.send_run("spoiled", github_pr=[first.key, third.key])
    first.merge()
    clock.advance(days=5)
    second.merge()
    shop.push_revert(third.merge())
    clock.advance(days=3)
    upheld.work_until_idle()
    assert upheld.standings() == {"kept": PROVISIONAL, "spoiled": REVERTED}

    clock.advance(days=5)
    upheld.work_until_idle()
    assert upheld.standings() == {"kept": MATURE, "spoiled": REVERTED}


def test_a_run_may_arrive_after_its_revert(upheld, shop, clock):
    pull = shop.open_pull().merge()
    clock.advance(days=1)
    revert = pull.press_revert_button().merge()
    clock.advance(days=20)
    upheld.work_until_idle()

    upheld.send_run("late", github_pr=pull.html_url.replace("acme/shop", "Acme/Shop"))

    assert upheld.standing("late") == REVERTED
    merge, failure = upheld.run("late")["history"]
    assert failure["corrects"] == merge["id"]
    times = [datetime.fromisoformat(entry["occurred_at"]) for entry in (merge, failure)]
    assert times == [pull.merged_at, revert.merged_at]


def test_picking_reads_ninety_days_and_any_older_pull_request_that_a_run_names(upheld, github, clock):
    shop = github.repo("acme/shop")
    old, old_and_reverted = shop.merge_many(2)
    clock.advance(days=3)
    shop.push_revert(old_and_reverted)
    clock.advance(days=200)
    recent = upheld.tag(shop.open_pull()).merge()
    clock.advance(days=1)
    recent.press_revert_button().merge()
    clock.advance(days=80)
    assert "not read" in upheld.label("run-3").reason

    upheld.connect(shop)
    upheld.work_until_idle()
    assert upheld.standing("run-3") == REVERTED

    upheld.tag(old)
    upheld.tag(old_and_reverted)
    upheld.sync()
    assert upheld.standings() == {"run-1": MATURE, "run-2": REVERTED, "run-3": REVERTED}


def test_a_new_window_works_the_labels_out_again(upheld, shop, clock):
    pull = upheld.tag(shop.open_pull()).merge()
    clock.advance(days=10)
    shop.push_revert(pull)
    upheld.work_until_idle()
    assert upheld.standing("run-1") == MATURE

    clock.advance(hours=1)
    upheld.put("/agents/fixer", window_days=14)
    upheld.work_until_idle()

    assert upheld.standing("run-1") == REVERTED
    assert upheld.history("run-1") == ["merged", "reverted", "window_changed"]


def test_a_workspace_learns_nothing_of_a_repository_that_it_has_not_picked(upheld, shop):
    other = upheld.workspace("other")
    shop.push_revert(other.tag(upheld.tag(shop.open_pull())).merge())
    upheld.work_until_idle()
    assert (upheld.standing("run-1"), other.standing("run-1")) == (REVERTED, UNLABELED)
    assert other.reverts() == other.items("/repositories") == other.history("run-1") == []

    other.connect(shop)
    upheld.work_until_idle()
    assert other.standing("run-1") == REVERTED
