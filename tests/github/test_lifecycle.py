"""The life of installations and repositories. It ends the same with webhooks and without."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.core.errors import Refusal
from app.core.github import Repository
from app.db.tables.github import pulls
from app.facts.github.repositories import see_repository
from tests.harness.marks import sqlite_only


@pytest.fixture(params=["webhooks", "silence"])
def catch_up(request, github, upheld):
    """With webhooks no time needs to pass."""
    if request.param == "webhooks":
        return upheld.work_until_idle
    github.drop_webhooks()
    return upheld.sync


@pytest.fixture
def pull(upheld, shop):
    merged = shop.open_pull().merge()
    upheld.send_run("run-1", github_pr=merged.key)
    upheld.sync()
    return merged


LOSSES = {
    "suspended": (lambda at, _: at.suspend(), lambda at, _: at.unsuspend(), "unsuspend it"),
    "reinstalled": (lambda at, _: at.remove(), lambda at, _: at.reinstall(), "Install the App"),
    "withdrawn": (lambda at, repo: at.withdraw(repo), lambda at, repo: at.add(repo), "Give the App access"),
}


@sqlite_only
@pytest.mark.parametrize("loss", LOSSES)
def test_lost_access_is_shown_holds_maturity_and_clears_by_itself(upheld, clock, shop, pull, catch_up, loss):
    lose, mend, advice = LOSSES[loss]
    installation = shop.installation
    lose(installation, shop)
    catch_up()
    assert advice in upheld.repository(shop)["problem"]

    clock.advance(days=8)
    upheld.work_until_idle()
    assert upheld.standing("run-1") == "merged, provisional"
    assert "nobody watched" in upheld.label("run-1").reason

    mend(installation, shop)
    catch_up()
    assert upheld.repository(shop)["problem"] is None
    assert upheld.standing("run-1") == "merged, mature"


def test_a_deleted_repository_keeps_its_labels_and_gives_none_to_its_namesake(
    github, upheld, clock, shop, pull
):
    shop.delete()
    clock.advance(days=8)
    upheld.connect(namesake := github.repo("acme/shop"))
    namesake.push_revert(namesake.open_pull().merge())
    upheld.sync()

    assert "deleted" in upheld.repository(shop)["problem"]
    assert upheld.standing("run-1") == "merged, provisional"


@sqlite_only
def test_missing_permissions_are_named(github, upheld, shop):
    github.faults.fail("/pulls", 403, message="Resource not accessible by integration", times=None)
    upheld.sync()
    assert "read access to contents" in upheld.repository(shop)["problem"]

    github.faults.clear()
    upheld.sync()
    assert upheld.repository(shop)["problem"] is None


@sqlite_only
def test_a_renamed_repository_keeps_its_runs(upheld, shop, pull, catch_up):
    shop.rename("store")
    pull.press_revert_button().merge()
    catch_up()

    assert [(each["id"], each["full_name"]) for each in upheld.items("/repositories")] == [
        (shop.id, "acme/store")
    ]
    assert upheld.standing("run-1") == "reverted, mature"


@sqlite_only
def test_a_newcomer_takes_the_name_but_not_the_older_runs(github, upheld, clock, shop, pull, catch_up):
    clock.advance(minutes=1)
    shop.rename("store")
    github.repo("acme/shop").open_pull()
    catch_up()
    clock.advance(minutes=1)
    upheld.send_run("run-2", github_pr="acme/shop#1")
    shop.push_revert(pull)
    catch_up()

    assert (upheld.standing("run-1"), upheld.standing("run-2")) == ("reverted, mature", "unlabeled")
    assert upheld.repository(shop)["problem"] is None


@sqlite_only
@pytest.mark.parametrize("made", ["in the same second", "long before"])
def test_a_newcomer_does_not_get_a_run_that_began_since_the_last_sync(github, upheld, clock, shop, made):
    github.drop_webhooks()
    with github.at(clock.now - timedelta(days=30)):
        newcomer = github.repo("acme/draft")
    clock.advance(seconds=10.5)
    upheld.send_run("run-1", github_pr=shop.open_pull().merge().key)
    shop.rename("store")
    if made == "long before":
        newcomer.rename("shop")
    else:
        newcomer = github.repo("acme/shop")
    newcomer.push_revert(newcomer.open_pull().merge())
    clock.advance(seconds=2)
    upheld.connect(newcomer)
    upheld.send_run("run-2", github_pr="acme/shop#1")
    upheld.sync()

    assert (upheld.standing("run-1"), upheld.standing("run-2")) == ("merged, provisional", "reverted, mature")


@sqlite_only
def test_a_move_is_told_by_the_owners_name_where_its_id_is_missing(upheld, clock, shop):
    with upheld.db.write() as tx:
        see_repository(tx, Repository(shop.id, "globex/shop"), shop.installation.id, clock.now)
    assert "another owner" in upheld.repository(shop)["problem"]


def test_a_move_to_another_owner_suspends_the_pick_until_it_is_picked_again(upheld, shop, pull, catch_up):
    shop.transfer("globex")
    shop.push_revert(pull)
    upheld.send_run("run-2", github_pr=f"acme/shop#{shop.open_pull().merge().number}")
    catch_up()
    assert "another owner" in upheld.repository(shop)["problem"]
    assert (upheld.standing("run-1"), upheld.standing("run-2")) == ("merged, provisional", "unlabeled")

    upheld.connect(shop)
    upheld.work_until_idle()
    assert (upheld.standing("run-1"), upheld.standing("run-2")) == ("reverted, mature", "merged, provisional")


@sqlite_only
def test_reverts_are_found_on_a_new_default_branch(upheld, shop, pull, catch_up):
    shop.change_default_branch("trunk")
    shop.delete_branch("main")
    shop.push_revert(pull)
    catch_up()

    assert upheld.standing("run-1") == "reverted, mature"


@sqlite_only
def test_a_push_keeps_its_time_when_its_branch_is_renamed(github, upheld, clock):
    repo = github.repo("acme/shop", default_branch="master")
    upheld.send_run("run-1", github_pr=(pull := repo.open_pull().merge()).key)
    repo.push_revert(pull)
    clock.advance(days=30)
    repo.change_default_branch("main")
    repo.delete_branch("master")
    upheld.connect(repo)
    upheld.work_until_idle()

    assert upheld.standing("run-1") == "reverted, mature"


@sqlite_only
def test_resuming_reads_at_once_what_was_missed(upheld, shop):
    upheld.patch(f"/repositories/{shop.id}", enabled=False)
    upheld.send_run("run-1", github_pr=shop.open_pull().merge().key)
    upheld.work_until_idle()
    assert upheld.standing("run-1") == "unlabeled"

    upheld.patch(f"/repositories/{shop.id}", enabled=True)
    upheld.work_until_idle()
    assert upheld.standing("run-1") == "merged, provisional"


@sqlite_only
def test_nothing_is_kept_or_fetched_of_a_repository_that_nobody_picked(github, upheld, shop):
    github.repo("acme/secret").open_pull().merge()
    upheld.sync()

    with upheld.db.read() as tx:
        assert tx.rows(sa.select(pulls)) == []
    assert not [call for call in github.calls if "secret" in str(call.request)]


@sqlite_only
def test_an_empty_repository_is_no_problem(github, upheld):
    upheld.connect(repo := github.repo("acme/new", empty=True))
    upheld.work_until_idle()

    assert upheld.repository(repo)["synced_at"]
    assert upheld.repository(repo)["problem"] is None


@sqlite_only
def test_connect_picks_all_or_those_named_however_they_are_typed(github, upheld):
    installation = github.repo("acme/shop").installation.id
    github.repo("acme/site")

    assert upheld.cli("connect", installation, "--repo", "https://github.com/Acme/Shop.git") == "acme/shop"
    assert upheld.cli("connect", f"https://github.com/settings/installations/{installation}").split() == [
        "acme/shop",
        "acme/site",
    ]


@sqlite_only
def test_connect_refuses_clearly_and_picks_nothing(github, upheld):
    installation = github.repo("acme/shop").installation.id
    for arguments, said in [
        (["acme"], "not an installation id"),
        ([404], "no installation 404"),
        ([installation, "--repo", "acme/shop", "--repo", "acme/nope"], "does not offer 'acme/nope'"),
    ]:
        with pytest.raises(Refusal, match=said):
            upheld.cli("connect", *arguments)

    assert upheld.items("/repositories") == []
