"""Work that reaches its branch by a detour: carried by another pull request, or pushed by a bot."""

from datetime import timedelta

from tests.fakes.github import METHODS
from tests.harness.marks import sqlite_only
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED, UNLABELED


def stack(upheld, shop):
    """A carrier, and a pull request that has merged into it."""
    carrier = upheld.tag(shop.open_pull())
    return carrier, upheld.tag(shop.open_pull(base=carrier)).merge()


def test_a_carried_pull_requests_window_runs_from_its_carriers_merge(upheld, shop, clock):
    carrier, _ = stack(upheld, shop)
    clock.advance(days=10)
    upheld.work_until_idle()
    assert upheld.standings() == {"run-1": UNLABELED, "run-2": PROVISIONAL}

    carrier.merge(delete_branch=True)
    upheld.work_until_idle()
    assert upheld.label("run-2").matures_at == clock.now + timedelta(days=7)

    clock.advance(days=8)
    upheld.work_until_idle()
    assert upheld.standings() == {"run-1": MATURE, "run-2": MATURE}


def test_reverting_the_carrier_fails_what_it_carried(upheld, shop, clock):
    carriers = [stack(upheld, shop)[0] for _ in METHODS]
    clock.advance(days=10)
    for carrier, method in zip(carriers, METHODS, strict=True):
        carrier.merge(method, delete_branch=True)
    clock.advance(days=6)
    for carrier in carriers:
        carrier.press_revert_button().merge()
    upheld.work_until_idle()

    assert upheld.standings() == {f"run-{number}": REVERTED for number in range(1, 7)}


def test_a_carrier_that_is_turned_down_takes_the_label_away(upheld, shop, clock):
    carrier, _ = stack(upheld, shop)
    upheld.work_until_idle()
    clock.advance(days=1)
    carrier.close()
    upheld.work_until_idle()

    assert upheld.standing("run-2") == UNLABELED
    assert upheld.history("run-2") == ["merged", "carrier_closed"]


@sqlite_only
def test_only_a_pull_request_opened_inside_the_window_carries(upheld, shop, clock):
    for branch in ("soon", "late"):
        upheld.tag(shop.open_pull(base=shop.create_branch(branch))).merge()
    for branch in ("soon", "late"):
        clock.advance(days=4)
        shop.open_pull(head=shop.branches[branch], branch=branch)
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": MATURE}


@sqlite_only
def test_a_carried_pull_request_can_be_reverted_alone(upheld, shop):
    carrier, carried = stack(upheld, shop)
    carrier.merge("merge")
    shop.push_revert(carried)
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": REVERTED}


def test_a_stack_that_shares_one_landing_is_reverted_together(upheld, shop):
    for method in ("merge", "squash"):
        pulls = [
            upheld.tag(pull) for pull in shop.open_stack({f"{method}/a.py": "1\n"}, {f"{method}/b.py": "2\n"})
        ]
        shop.merge_stack(pulls, method)
        shop.push_revert(pulls[-1])
    upheld.work_until_idle()

    assert upheld.standings() == {
        "run-1": REVERTED,
        "run-2": REVERTED,
        "run-3": PROVISIONAL,
        "run-4": REVERTED,
    }


def test_work_that_a_bot_landed_counts_as_merged(upheld, shop, clock):
    kept, reverted, only_named = (upheld.tag(shop.open_pull()) for _ in range(3))
    clock.advance(hours=1)
    kept.land_by_bot()
    reverted.land_by_bot()
    shop.push({"other.py": "X = 1\n"}, "Do it another way (#3)")
    only_named.close()
    upheld.work_until_idle()
    assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": PROVISIONAL, "run-3": UNLABELED}
    assert upheld.label("run-1").occurred_at == clock.now

    clock.advance(days=1)
    shop.push_revert(reverted)
    clock.advance(days=7)
    upheld.work_until_idle()
    assert upheld.standings() == {"run-1": MATURE, "run-2": REVERTED, "run-3": UNLABELED}


@sqlite_only
def test_a_reland_is_not_the_bots_landing(upheld, shop, github, clock):
    github.drop_webhooks()
    pull = upheld.tag(shop.open_pull()).land_by_bot()
    clock.advance(days=10)
    revert = shop.push_revert(pull)
    clock.advance(days=1)
    shop.push_revert(shop.push_revert(revert))
    upheld.sync()

    assert upheld.standing("run-1") == MATURE
    assert upheld.label("run-1").occurred_at == pull.closed_at
    assert [each["commit"] for each in upheld.reverts(status="verified") if each["pull_request"]] == [revert]
