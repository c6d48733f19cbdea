"""A repository answers to its old names, even to those that Upheld never saw it have."""

from tests.harness.marks import sqlite_only
from tests.harness.workspace import PROVISIONAL, REVERTED, UNLABELED


def test_a_name_from_before_the_pick_or_from_between_two_syncs(upheld, github, clock):
    github.drop_webhooks()
    shop = github.repo("acme/shop")
    upheld.tag(shop.open_pull()).merge()
    shop.rename("store")
    upheld.connect(shop)
    upheld.work_until_idle()
    for name in ("market", "bazaar"):
        clock.advance(minutes=1)
        shop.rename(name)
        upheld.tag(shop.open_pull()).merge()
    upheld.sync()
    assert upheld.standings() == dict.fromkeys(["run-1", "run-2", "run-3"], PROVISIONAL)
    assert upheld.repository(shop)["full_name"] == "acme/bazaar"

    clock.advance(minutes=1)
    newcomer = github.repo("acme/shop")
    upheld.send_run("newer", github_pr=newcomer.open_pull().key, started_at=clock.now)
    upheld.sync()
    assert (upheld.standing("run-1"), upheld.standing("newer")) == (PROVISIONAL, UNLABELED)


def test_a_strange_name_is_asked_about_once_and_again_after_a_pick(upheld, shop, github):
    site = github.repo("acme/site")
    upheld.tag(site.open_pull()).merge()
    site.rename("pages")
    upheld.send_run("astray", github_pr=["acme/nowhere#1", "acme/..#1"])
    for _ in range(2):
        upheld.sync()
    assert upheld.standing("run-1") == UNLABELED
    assert sum("acme/nowhere" in call.request for call in github.calls) == 1

    upheld.connect(site)
    upheld.sync()
    assert upheld.standing("run-1") == PROVISIONAL


def send(upheld, run_id):
    """A run on `acme/shop#1`, a minute after all that came before."""
    upheld.clock.advance(minutes=1)
    upheld.send_run(run_id, github_pr="acme/shop#1")


def test_a_name_that_an_unseen_repository_takes_counts_no_longer(upheld, shop, github, clock):
    upheld.tag(shop.open_pull()).merge()
    shop.rename("store")
    send(upheld, "old clone")
    upheld.sync()
    send(upheld, "in doubt")
    clock.advance(minutes=1)
    newcomer = github.repo("acme/shop", install=False)
    newcomer.push_revert(newcomer.open_pull().merge())
    send(upheld, "newer")
    upheld.sync()
    older = {"run-1": PROVISIONAL, "old clone": PROVISIONAL}
    assert upheld.standings() == older | {"in doubt": UNLABELED, "newer": UNLABELED}
    assert "Repository not read" in upheld.label("newer").reason

    shop.installation.add(newcomer)
    upheld.connect(newcomer)
    upheld.sync()
    assert upheld.standings() == older | {"in doubt": PROVISIONAL, "newer": REVERTED}


@sqlite_only
def test_an_old_name_is_asked_about_only_for_new_runs_and_counts_while_it_leads_back(upheld, shop, github):
    shop.open_pull().merge()
    shop.rename("store")
    upheld.sync()
    refusals = github.faults.fail("/repos/acme/shop$", 404, times=None)
    send(upheld, "refused")
    for _ in range(2):
        upheld.sync()
    assert refusals.hits == 1

    github.faults.clear()
    for run_id in ("asks again", "led back"):
        send(upheld, run_id)
        upheld.sync()
    assert upheld.standings() == {"refused": UNLABELED, "asks again": UNLABELED, "led back": PROVISIONAL}


@sqlite_only
def test_losing_access_is_not_taken_for_losing_an_old_name(upheld, shop, github):
    shop.open_pull().merge()
    shop.rename("store")
    upheld.sync()
    installation = shop.installation
    github.faults.before("/repos/acme/shop$", lambda: installation.repos.remove(shop))
    send(upheld, "old clone")
    upheld.sync()
    assert shop.installation is None
    installation.add(shop)
    upheld.sync()

    assert upheld.standing("old clone") == PROVISIONAL
