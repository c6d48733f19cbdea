"""Runs that name a branch, and hosted agents that send nothing."""

from tests.harness.workspace import PROVISIONAL, REVERTED, UNLABELED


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
