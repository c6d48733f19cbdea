"""How the sync reads GitHub: paging, limits, tokens, and what it costs."""

import shutil
from datetime import datetime, timedelta

import pytest

from app.github.errors import RateLimited
from app.github.rest import PAGE_SIZE
from app.workspaces.github_app import github_client
from tests.fakes.github.faults import GIT, REST
from tests.harness.marks import sqlite_only

SECOND_PAGE = r"/pulls\?.*page=2&"


def tag(upheld, pulls):
    runs = [
        {"id": f"run-{pull.number}", "agent": "fixer", "record_keys": {"github_pr": pull.key}}
        for pull in pulls
    ]
    upheld.post("/runs", runs)


def merged(upheld):
    return len(upheld.items("/runs", source="webhook", success=True))


def merge_hourly(github, clock, repo, count, days_ago=30):
    pulls, start = [], clock.now - timedelta(days=days_ago)
    for hour in range(count):
        with github.at(start + timedelta(hours=hour)):
            pulls.append(repo.open_pull().merge())
    return pulls


@pytest.fixture
def old(github, clock):
    """A repository with a past, whose webhooks are all lost."""
    github.drop_webhooks()
    with github.at(clock.now - timedelta(days=800)):
        return github.repo("acme/shop")


@sqlite_only
def test_a_merge_and_an_idle_repository_cost_no_counted_call(github, upheld, shop):
    pull = shop.open_pull()
    upheld.send_run("run-1", github_pr=pull.key)
    github.calls.clear()
    pull.merge()
    shop.push({"notes.md": "hello\n"})
    upheld.work_until_idle()

    assert upheld.standing("run-1") == "merged, provisional"
    assert github.counted_calls == []

    upheld.sync()
    github.calls.clear()
    for _ in range(3):
        upheld.sync()
    assert github.counted_calls == []


@sqlite_only
def test_an_idle_repository_needs_no_cache_and_a_push_is_still_seen(github, upheld, shop, clock):
    pull = upheld.tag(shop.open_pull()).merge()
    upheld.sync()
    caches = upheld.db.settings.data_dir / "git"
    shutil.rmtree(caches)
    upheld.sync()

    assert datetime.fromisoformat(upheld.repository(shop)["synced_at"]) == clock.now
    assert list(caches.glob("*.git")) == []

    github.drop_webhooks()
    shop.push_revert(pull)
    upheld.sync()
    assert upheld.standing("run-1") == "reverted, mature"


@sqlite_only
def test_git_lists_the_branches_of_a_server_that_answers_only_git(github, upheld, shop):
    github.drop_webhooks()
    refused = github.faults.fail(
        lambda request: request.headers["User-Agent"] == "git/Upheld", 403, times=None
    )
    shop.push_revert(upheld.tag(shop.open_pull()).merge())
    upheld.sync()

    assert refused.hits
    assert upheld.standing("run-1") == "reverted, mature"


@sqlite_only
@pytest.mark.parametrize("base", ["main", "release"])
def test_a_reverts_webhook_does_not_wait_for_the_next_sync(upheld, shop, base):
    shop.create_branch("release")
    pull = shop.open_pull(base=base).merge()
    upheld.send_run("run-1", github_pr=pull.key)
    upheld.work_until_idle()
    shop.push_revert(pull, branch=base)
    upheld.work_until_idle()

    assert upheld.standing("run-1") == "reverted, mature"


@sqlite_only
def test_a_force_push_does_not_wait_for_the_next_sync(upheld, shop):
    start = shop.head
    shop.open_pull().merge()
    upheld.work_until_idle()
    shop.force_push(start)
    upheld.work_until_idle()

    assert [each["kind"] for each in upheld.items("/reverts")] == ["force_push"]


@sqlite_only
@pytest.mark.parametrize("days_ago", [30, 400])
def test_a_first_read_costs_a_call_for_each_page(github, upheld, clock, old, days_ago):
    tag(upheld, merge_hourly(github, clock, old, 250, days_ago))
    upheld.connect(old)
    upheld.work_until_idle()

    assert merged(upheld) == 250
    assert len(github.counted_calls) <= 250 / 25


@sqlite_only
def test_a_rate_limit_while_paging_is_waited_out_and_no_page_is_read_twice(github, upheld, clock, old):
    tag(upheld, merge_hourly(github, clock, old, 250))
    github.faults.rate_limit(SECOND_PAGE, retry_after=2)
    upheld.connect(old)
    upheld.work_until_idle()
    assert "rate limit" in upheld.repository(old)["problem"]
    assert merged(upheld) == 100

    github.calls.clear()
    clock.advance(seconds=1)
    old.open_pull().merge()
    upheld.work_until_idle()
    assert github.calls == []

    clock.advance(seconds=1)
    upheld.send_run("late", github_pr="acme/shop#251")
    upheld.work_until_idle()
    assert "page=2&" in next(str(call) for call in github.counted_calls if "/pulls" in str(call))
    assert merged(upheld) == 251
    assert upheld.repository(old)["problem"] is None


@sqlite_only
def test_a_pull_request_that_jumps_to_a_page_already_read_is_not_missed(github, upheld, clock, old):
    with github.at(clock.now - timedelta(days=40)):
        target = old.open_pull().merge()
        revert = target.press_revert_button().merge(title="Tidy up", body="")
    merge_hourly(github, clock, old, 120)
    tag(upheld, [target])
    github.faults.before(SECOND_PAGE, lambda: revert.edit(body="Thanks!"))
    upheld.connect(old)
    upheld.work_until_idle()

    assert upheld.label("run-1").reason.startswith(f"Reverted by {revert.key}")


@sqlite_only
def test_pages_are_read_without_link_or_etag(github, upheld, clock, old):
    github.strips_headers = True
    tag(upheld, merge_hourly(github, clock, old, PAGE_SIZE + 1))
    upheld.connect(old)
    upheld.work_until_idle()

    assert merged(upheld) == PAGE_SIZE + 1


@sqlite_only
def test_a_comment_on_an_ancient_pull_request_does_not_bring_it_in(github, upheld, clock, old):
    [ancient] = merge_hourly(github, clock, old, 1, days_ago=700)
    ancient.edit(body="Still useful!")
    old.open_pull().merge()
    upheld.put("/agents/hosted", github_authors=["octocat"])
    upheld.connect(old)
    upheld.work_until_idle()

    assert [run["record_keys"] for run in upheld.items("/runs")] == [{"github_pr": ["acme/shop#2"]}]


@sqlite_only
def test_a_rate_limit_pauses_its_own_installation_alone(github, upheld, clock, shop):
    github.drop_webhooks()
    other = github.repo("globex/site")
    upheld.connect(other)
    upheld.send_run("ours", github_pr=shop.open_pull().merge().key)
    upheld.send_run("theirs", github_pr=other.open_pull().merge().key)
    shop.installation.exhaust_rate_limit()
    upheld.sync()
    assert (upheld.standing("ours"), upheld.standing("theirs")) == ("unlabeled", "merged, provisional")

    github.calls.clear()
    upheld.sync()
    assert not [call for call in github.calls if "acme" in str(call.request)]

    clock.advance(hours=1)
    upheld.work_until_idle()
    assert upheld.standing("ours") == "merged, provisional"


@sqlite_only
def test_a_wait_that_github_does_not_state_grows_until_a_call_gets_through(github, upheld, clock, shop):
    installation = github_client(upheld.db).installation(shop.installation.id)

    def minutes_to_wait():
        github.faults.fail("/installation/repositories", 429)
        with pytest.raises(RateLimited) as raised:
            installation.repositories()
        return (raised.value.until - clock.now) / timedelta(minutes=1)

    assert [minutes_to_wait() for _ in range(8)] == [1, 2, 4, 8, 16, 32, 60, 60]
    installation.repositories()
    assert minutes_to_wait() == 1


@sqlite_only
@pytest.mark.parametrize("expires_before", [REST, GIT])
def test_a_token_that_ends_early_is_replaced(github, upheld, clock, shop, expires_before):
    github.drop_webhooks()
    pull = shop.open_pull().merge()
    upheld.send_run("run-1", github_pr=pull.key)
    shop.push_revert(pull)
    github.faults.before(expires_before, github.expire_tokens)
    upheld.sync(outage=True)
    clock.advance(seconds=1)
    upheld.work_until_idle()

    assert upheld.standing("run-1") == "reverted, mature"
    assert upheld.repository(shop)["problem"] is None


@sqlite_only
@pytest.mark.parametrize("down", [REST, GIT])
def test_nothing_matures_during_an_outage(github, upheld, clock, shop, down):
    upheld.send_run("run-1", github_pr=shop.open_pull().merge().key)
    github.faults.fail(down, times=None)
    clock.advance(days=8)
    upheld.work_until_idle(outage=True)
    assert upheld.standing("run-1") == "merged, provisional"
    assert "502" in upheld.repository(shop)["problem"]

    github.faults.clear()
    upheld.sync()
    assert upheld.standing("run-1") == "merged, mature"
    assert upheld.repository(shop)["problem"] is None


def test_an_old_pull_request_is_read_with_the_pull_request_that_reverted_it(github, upheld, clock, old):
    with github.at(clock.now - timedelta(days=400)):
        pull = old.open_pull({"a.py": "a\n"}, {"b.py": "b\n"}).merge("rebase")
    with github.at(clock.now - timedelta(days=398)):
        revert = pull.press_revert_button().merge(title="Tidy up", body="")
    upheld.connect(old)
    upheld.work_until_idle()
    upheld.send_run("run-1", github_pr=pull.key)
    upheld.work_until_idle()

    label = upheld.label("run-1")
    assert (label.reason, label.occurred_at) == (f"Reverted by {revert.key} after 2 days", revert.merged_at)


@sqlite_only
def test_an_old_number_is_read_at_once_and_a_new_one_waits_for_its_webhook(github, upheld, clock, old):
    with github.at(clock.now - timedelta(days=400)):
        ancient = old.open_pull().merge()
    old.open_pull().merge()
    upheld.connect(old)
    upheld.work_until_idle()
    github.calls.clear()
    upheld.send_run("new", github_pr=old.open_pull().key)
    upheld.work_until_idle()
    assert github.calls == []

    upheld.send_run("old", github_pr=ancient.key)
    upheld.work_until_idle()
    assert upheld.standing("old") == "merged, mature"


def test_an_old_run_finds_its_pull_request_by_branch(github, upheld, clock, old):
    began = clock.now - timedelta(days=200)
    with github.at(began + timedelta(hours=1)):
        old.open_pull(branch="SHOP-12-Fix").merge(delete_branch=True)
    upheld.connect(old)
    upheld.work_until_idle()
    upheld.send_run("run-1", github_branch="acme/shop:SHOP-12-Fix", started_at=began)
    upheld.work_until_idle()

    assert upheld.standing("run-1") == "merged, mature"


@sqlite_only
def test_a_number_that_is_no_pull_request_is_asked_about_once(github, upheld, shop):
    upheld.send_run("run-1", github_pr="acme/shop#404")
    upheld.sync()
    upheld.sync()

    assert len([call for call in github.calls if "/pulls/404" in str(call.request)]) == 1
    assert upheld.repository(shop)["problem"] is None


@sqlite_only
@pytest.mark.parametrize(
    ("has_activity", "standing"), [(True, "merged, mature"), (False, "reverted, mature")]
)
def test_a_push_is_dated_by_github_and_only_failing_that_by_its_commit(
    github, upheld, clock, shop, has_activity, standing
):
    pull = shop.open_pull().merge()
    upheld.send_run("run-1", github_pr=pull.key)
    clock.advance(days=1)
    work = shop.checkout().revert(pull)
    clock.advance(days=8)
    if not has_activity:
        github.faults.fail("/activity", 404, times=None)
    github.drop_webhooks()
    work.push()
    for number in range(PAGE_SIZE if has_activity else 0):
        shop.push({"log.md": f"{number}\n"})
    upheld.sync()

    assert upheld.standing("run-1") == standing


@sqlite_only
def test_a_revert_on_a_branch_that_was_deleted_between_two_syncs_counts(github, upheld, shop):
    github.drop_webhooks()
    carrier = shop.open_pull()
    carried = shop.open_pull(base=carrier).merge()
    tag(upheld, [carrier, carried])
    shop.push_revert(carried, branch=carrier.branch)
    carrier.merge(delete_branch=True)
    upheld.sync()

    assert (upheld.standing("run-1"), upheld.standing("run-2")) == ("merged, provisional", "reverted, mature")
