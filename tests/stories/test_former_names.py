"""A repository answers to its old names, even to those that Upheld never saw it have."""

from tests.harness.workspace import PROVISIONAL, UNLABELED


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
