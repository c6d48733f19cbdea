"""A revert that a tool wrote, and that replays, fails the run."""

from datetime import timedelta

import pytest

from tests.fakes.github import METHODS
from tests.harness.marks import sqlite_only
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED


def test_a_revert_fails_the_run_even_if_its_webhook_is_lost(upheld, shop, github, clock):
    pull = upheld.tag(shop.open_pull({"cart.py": "RETRIES = 5\n"})).merge("squash")
    github.drop_webhooks()
    clock.advance(days=2)
    pull.press_revert_button().merge()
    upheld.work_until_idle()

    assert upheld.label("run-1").reason == "Reverted by acme/shop#2 after 2 days"
    assert upheld.history("run-1") == ["merged", "reverted"]


@pytest.mark.parametrize("method", METHODS)
def test_every_pair_of_merge_methods(upheld, shop, clock, method):
    targets = []
    for name in METHODS:
        pull = shop.open_pull(
            {f"{name}.py": "A = 1\n"}, {f"{name}.py": "A = 2\n", f"docs/{name}.md": "Why\n"}
        )
        upheld.tag(shop.open_pull()).merge(method)
        targets.append(upheld.tag(pull).merge(method))
    upheld.work_until_idle()
    clock.advance(days=1)

    reverts = [pull.press_revert_button().merge(name) for pull, name in zip(targets, METHODS, strict=True)]
    upheld.work_until_idle()

    assert upheld.standings() == {f"run-{n}": REVERTED if n % 2 else PROVISIONAL for n in range(1, 7)}
    assert {(each["status"], each["pull_request"], each["commit"]) for each in upheld.reverts()} == {
        ("verified", target.key, revert.merge_commit_sha)
        for target, revert in zip(targets, reverts, strict=True)
    }


def test_a_pushed_git_revert_counts_from_its_push(upheld, shop, clock):
    pulls = [
        upheld.tag(shop.open_pull({f"{name}.py": "1\n"}, {f"{name}.md": "2\n"})).merge(name)
        for name in METHODS
    ]
    work = shop.checkout()
    for pull in pulls:
        work.revert(pull)
    clock.advance(days=2)
    work.push()
    upheld.work_until_idle()

    assert upheld.standings() == dict.fromkeys(["run-1", "run-2", "run-3"], REVERTED)
    assert {upheld.label(f"run-{pull.number}").occurred_at for pull in pulls} == {clock.now}


@pytest.mark.parametrize("webhooks", ["resume", "drop"])
def test_the_window_includes_its_last_second(upheld, shop, github, clock, webhooks):
    getattr(github.webhooks, webhooks)()
    pulls = [upheld.tag(shop.open_pull()).merge() for _ in range(4)]
    clock.advance(days=7)
    pulls[0].press_revert_button().merge()
    shop.push_revert(pulls[1])
    committed_in_time = shop.checkout().revert(pulls[3])
    upheld.work_until_idle()
    clock.advance(seconds=1)
    committed_in_time.push()
    pulls[2].press_revert_button().merge()
    upheld.sync()

    assert upheld.standings() == {"run-1": REVERTED, "run-2": REVERTED, "run-3": MATURE, "run-4": MATURE}
    late = upheld.run("run-3")["history"][-1]
    assert (late["outcome"], late["success"]) == ("reverted_late", None)


@sqlite_only
def test_a_retitled_revert_keeps_gits_line(upheld, shop):
    pull = upheld.tag(shop.open_pull(title="fix(cart): round prices")).merge()
    shop.push_revert(pull, title="revert: fix(cart): round prices")
    upheld.work_until_idle()

    assert upheld.standing("run-1") == REVERTED
    assert [revert["status"] for revert in upheld.reverts()] == ["verified"]


@sqlite_only
def test_a_reference_counts_wherever_it_survives(upheld, shop):
    in_branch, in_body, in_commits = (upheld.tag(shop.open_pull()).merge() for _ in range(3))
    plain = {"title": "Tidy up", "body": None, "branch": "tidy"}
    for pull, kept in (
        (in_branch, {"branch": "revert-1-change-1"}),
        (in_body, {"body": f"Reverts {in_body.key}"}),
    ):
        shop.checkout().revert(pull, message="Tidy up").open_pull(**plain | kept).merge()
    shop.checkout().revert(in_commits).open_pull(**plain).merge(body="")
    upheld.work_until_idle()

    assert upheld.standings() == dict.fromkeys(["run-1", "run-2", "run-3"], REVERTED)


@sqlite_only
def test_a_squash_is_not_taken_for_a_rebase(upheld, shop):
    for _ in range(2):
        upheld.tag(shop.open_pull()).merge("squash")
    pull = upheld.tag(shop.open_pull({"a.py": "1\n"}, {"b.py": "2\n"}, {"c.py": "3\n"})).merge("squash")
    pull.press_revert_button().merge()
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": PROVISIONAL, "run-2": PROVISIONAL, "run-3": REVERTED}
    assert [revert["status"] for revert in upheld.reverts()] == ["verified"]


@sqlite_only
def test_a_rebase_that_dropped_a_commit_is_not_bounded_by_counting(upheld, shop):
    pull = upheld.tag(shop.open_pull({"a.py": "1\n"}, {"shared.py": "2\n"}, {"c.py": "3\n"}))
    upheld.tag(shop.open_pull({"shared.py": "2\n"})).merge()
    assert len(pull.merge("rebase").landed) == 2
    pull.press_revert_button().merge()
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": REVERTED, "run-2": PROVISIONAL}


@sqlite_only
def test_a_merge_queue_lands_a_revert_and_more_work_in_one_push(upheld, shop):
    for method in METHODS:
        target = upheld.tag(shop.open_pull()).merge()
        shop.merge_queue(target.press_revert_button(), upheld.tag(shop.open_pull()), method=method)
        upheld.work_until_idle()

        assert upheld.standing(f"run-{target.number}") == REVERTED
        assert upheld.standing(f"run-{target.number + 2}") == PROVISIONAL
    assert len(upheld.reverts()) == 3


@sqlite_only
def test_a_pushed_git_pull_hides_neither_target_nor_revert(upheld, shop, github):
    github.drop_webhooks()
    behind = shop.checkout().commit({"notes.md": "Mine\n"})
    first, second = (upheld.tag(shop.open_pull()).merge() for _ in range(2))
    shop.push_revert(first)
    behind.pull().push()
    shop.push_revert(second)
    upheld.sync()

    assert upheld.standings() == {"run-1": REVERTED, "run-2": REVERTED}


def test_reverts_are_looked_for_on_the_base_branch(upheld, shop):
    release = shop.create_branch("release/2.0")
    upheld.tag(shop.open_pull(base=release, fork="outsider")).merge().press_revert_button().merge()
    elsewhere = upheld.tag(shop.open_pull()).merge()
    shop.push_revert(elsewhere, branch=shop.create_branch("experiment"))
    elsewhere.press_revert_button().close()
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": REVERTED, "run-3": PROVISIONAL}


def test_a_reland_leaves_the_failure_and_fails_the_reverts_own_run(upheld, shop, clock):
    pull = upheld.tag(shop.open_pull()).merge()
    clock.advance(days=1)
    revert = upheld.tag(pull.press_revert_button()).merge()
    clock.advance(days=1)
    upheld.tag(revert.press_revert_button()).merge()
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": REVERTED, "run-2": REVERTED, "run-3": PROVISIONAL}
    assert upheld.history("run-1") == ["merged", "reverted", "relanded"]
    assert upheld.label("run-1").occurred_at == clock.now - timedelta(days=1)


def test_a_success_that_the_code_reported_outranks_a_revert(upheld, shop):
    shop.push_revert(upheld.tag(shop.open_pull(), success=True).merge())
    upheld.work_until_idle()

    run = upheld.run("run-1")
    assert (run["label"]["source"], run["label"]["success"]) == ("developer", True)
    assert [
        (each["outcome"], each["blocked_by"]) for each in run["candidates"] if each["source"] == "webhook"
    ] == [("reverted", "developer")]
