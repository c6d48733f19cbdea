"""Webhooks that are odd, repeated, late or lost, and the other faults that GitHub's users have met."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED


def test_the_signature_is_over_the_bytes_as_sent(upheld, shop, github):
    github.webhooks.hold()
    upheld.tag(shop.open_pull(title="🚀 ç …")).merge()
    merge = github.webhooks.held[-1]
    headers = github.webhooks.headers(merge, merge.body())
    changed = merge.body().replace(b'"number":1', b'"number":2', 1)

    statuses = [github.webhooks.send(merge, merge.body(escaped=escaped)) for escaped in (False, True)]

    assert [*statuses, github.webhooks.receiver(headers, changed)] == [202, 202, 401]
    upheld.work_until_idle()
    assert upheld.history("run-1") == ["merged"]


@pytest.mark.parametrize("seconds_apart", [60, 0])
def test_repeated_late_and_lost_webhooks(upheld, shop, github, clock, seconds_apart):
    pull = upheld.tag(shop.open_pull())
    github.webhooks.hold()
    pull.push({"more.py": "1\n"})
    still_open = github.webhooks.held[-1]
    clock.advance(seconds=seconds_apart)
    pull.merge()
    merge = github.webhooks.held[-1]
    upheld.tag(shop.open_pull()).merge()
    for delivery in (merge, merge, still_open):
        assert github.webhooks.send(delivery) == 202
        upheld.work_until_idle()
        assert upheld.standing("run-1") == PROVISIONAL
    upheld.sync()

    assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": PROVISIONAL}
    assert upheld.history("run-1") == upheld.history("run-2") == ["merged"]


def test_with_every_webhook_dropped_or_jumbled_the_labels_are_the_same(upheld, github, clock):
    def play(name, weather):
        repo, workspace, began = github.repo(f"acme/{name}"), upheld.workspace(name), clock.now
        workspace.connect(repo)
        weather()
        kept, pushed, pressed, closed, by_bot = (workspace.tag(repo.open_pull()) for _ in range(5))
        for act in (
            lambda: (kept.merge("merge"), pushed.merge("rebase"), pressed.merge(), closed.close()),
            lambda: (repo.push_revert(pushed), by_bot.land_by_bot(), pressed.press_revert_button().merge()),
            lambda: github.webhooks.release(lambda held: [*reversed(held), *held[::2]]),
        ):
            clock.advance(days=4)
            act()
            upheld.work_until_idle()
        upheld.sync()
        histories = {run_id: workspace.run(run_id)["history"] for run_id in workspace.standings()}
        return workspace.standings(), {
            run_id: [
                (entry["outcome"], datetime.fromisoformat(entry["occurred_at"]) - began) for entry in history
            ]
            for run_id, history in histories.items()
        }

    quiet_day = play("quiet", github.webhooks.resume)

    assert [quiet_day[0][f"run-{n}"] for n in (1, 2, 3, 5)] == [MATURE, REVERTED, REVERTED, PROVISIONAL]
    assert play("dropped", github.webhooks.drop) == quiet_day
    assert play("jumbled", github.webhooks.hold) == quiet_day


def test_a_renamed_repository_keeps_its_runs_and_its_long_id(upheld, shop):
    pull = upheld.tag(shop.open_pull()).merge()
    shop.rename("store")
    pull.press_revert_button().merge()
    upheld.work_until_idle()

    assert upheld.standing("run-1") == REVERTED
    assert [(each["id"], each["full_name"]) for each in upheld.items("/repositories")] == [
        (shop.id, "acme/store")
    ]
    assert min(shop.id, shop.installation.id, pull.id) > 5_000_000_000


def test_nul_in_a_title_or_an_output_loses_nothing(upheld, shop, github):
    upheld.put("/agents/fixer", sample_checks=True)
    pull = upheld.tag(shop.open_pull(title="Round\0 prices", body="Revert\0"), output="do\0ne").merge()
    upheld.work_until_idle()
    assert {delivery.status for delivery in github.webhooks.sent} == {202}
    assert upheld.standing("run-1") == PROVISIONAL
    assert upheld.run("run-1")["output"] in ("done", "do\ufffdne")

    github.drop_webhooks()
    pull.press_revert_button().merge()
    upheld.sync()
    assert upheld.standing("run-1") == REVERTED


@pytest.fixture
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        yield
    time.tzset()


def test_the_servers_time_zone_changes_nothing(in_tokyo, upheld, shop, clock):
    upheld.send_run("reported")
    upheld.post("/runs/reported/outcome", success=True, occurred_at="2026-03-01T23:30:00-08:00")
    assert upheld.run("reported")["label"]["occurred_at"] == "2026-03-02T07:30:00Z"

    pulls = [upheld.tag(shop.open_pull()).merge() for _ in range(2)]
    for pull, wait in zip(pulls, (timedelta(days=7), timedelta(seconds=1)), strict=True):
        clock.move_to(clock.now + wait)
        shop.push_revert(pull)
    upheld.sync()

    assert (upheld.standing("run-1"), upheld.standing("run-2")) == (REVERTED, MATURE)
    assert upheld.label("run-1").occurred_at == datetime(2026, 3, 9, 12, tzinfo=UTC)
