import pytest
from msgspec import structs

from app.core.ledger import GitHubFacts, Holder, RevertStatus, Ruling
from tests.core.builders import SHOP, day, gist, pull, revert, shop, story, verdict

PROVISIONAL = ("webhook", True, "merged", "provisional")
MATURE = ("webhook", True, "merged", "mature")
REVERTED = ("webhook", False, "reverted", "mature")
UNLABELED = ("implicit", None, "unlabeled", "mature")
TWO = {"github_pr": ["acme/shop#12", "acme/shop#13"]}
BRANCH = {"github_branch": ["acme/shop:fix"]}


def ruled(*statuses):
    return [
        Ruling(status and RevertStatus(status), day(50 + n), "An admin", "")
        for n, status in enumerate(statuses)
    ]


@pytest.mark.parametrize(
    ("github", "expected"),
    [
        (shop(pull(merged=1)), PROVISIONAL),
        (shop(pull(merged=1), watched=day(8)), PROVISIONAL),
        (shop(pull(merged=1), watched=day(8, 1)), MATURE),
        (shop(pull(merged=1, proved=False), watched=day(50)), PROVISIONAL),
        (shop(pull(merged=1, base="release"), watched=day(50)), MATURE),
        (shop(pull(merged=1), reverts={12: [revert(8)]}), REVERTED),
        (shop(pull(merged=1), reverts={12: [revert(8, seconds=1)]}, watched=day(50)), MATURE),
        (shop(pull(merged=1), reverts={12: [revert(2, verified=False)]}), PROVISIONAL),
        (
            shop(pull(merged=1), reverts={12: [revert(2, verified=False, rulings=ruled("confirmed"))]}),
            REVERTED,
        ),
        (
            shop(pull(merged=1), reverts={12: [revert(9, verified=False, rulings=ruled("confirmed"))]}),
            PROVISIONAL,
        ),
        (shop(pull(merged=1), reverts={12: [revert(2, rulings=ruled("dismissed"))]}), PROVISIONAL),
        (shop(pull(merged=1), reverts={12: [revert(2, rulings=ruled("dismissed", None))]}), REVERTED),
        (shop(pull(merged=1), reverts={12: [revert(2, relands=[revert(3, by=16)])]}), REVERTED),
        (shop(pull(closed=1)), UNLABELED),
        (shop(pull()), UNLABELED),
    ],
)
def test_what_became_of_the_pull_request_gives_the_label(github, expected):
    assert gist(verdict(github).label) == expected


def test_a_failure_corrects_its_merge_and_the_history_shows_the_reland():
    decided = verdict(shop(pull(merged=1), reverts={12: [revert(3, relands=[revert(4, by=16)])]}))

    assert decided.label.reason == "Reverted by acme/shop#15 after 2 days"
    assert [(entry.id, entry.outcome, entry.success, entry.corrects) for entry in decided.history] == [
        (1, "merged", True, None),
        (2, "reverted", False, 1),
        (3, "relanded", None, None),
    ]


def test_a_late_revert_is_only_history():
    decided = verdict(shop(pull(merged=1), reverts={12: [revert(20)]}, watched=day(30)))

    assert story(decided) == ["merged", "matured", "reverted_late"]


def test_a_revert_is_never_earlier_than_its_merge():
    decided = verdict(shop(pull(merged=5), reverts={12: [revert(1)]}))

    assert (decided.label.occurred_at, story(decided)) == (day(5), ["merged", "reverted"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"keys": {}}, "No key"),
        ({"github": shop(pull())}, "still open"),
        ({"github": shop(pull(closed=1))}, "closed without merging"),
        ({}, "Repository not read"),
        ({"github": shop(pull(merged=1), unreadable=True)}, "nobody watched the window"),
    ],
)
def test_the_reason_says_what_is_missing(arguments, words):
    assert words in verdict(**arguments).label.reason


def test_a_running_run_has_no_label_until_a_source_gives_one():
    assert verdict(shop(pull()), status="running").label is None
    assert gist(verdict(shop(pull(merged=1)), status="running").label) == PROVISIONAL
    assert gist(verdict(status="failed").label) == UNLABELED


@pytest.mark.parametrize(
    ("second", "reverts", "expected", "matures"),
    [
        (pull(13, merged=2), {}, MATURE, 9),
        (pull(13, merged=5), {}, PROVISIONAL, 12),
        (pull(13), {}, PROVISIONAL, None),
        (pull(13, closed=5), {}, MATURE, 8),
        (pull(13, merged=5), {12: [revert(2)]}, REVERTED, None),
    ],
)
def test_several_pull_requests_fail_with_any_and_mature_with_the_last(second, reverts, expected, matures):
    label = verdict(shop(pull(merged=1), second, reverts=reverts, watched=day(10)), keys=TWO).label

    assert (gist(label), label.matures_at) == (expected, day(matures))


@pytest.mark.parametrize(
    ("carrier", "reverts", "expected", "matures"),
    [
        (pull(11, head="feature"), {}, PROVISIONAL, None),
        (pull(11, head="feature", merged=20), {}, MATURE, 27),
        (pull(11, head="feature", merged=28), {}, PROVISIONAL, 35),
        (pull(11, head="feature", opened=8, merged=28), {}, PROVISIONAL, 35),
        (pull(11, head="feature", opened=9, merged=28), {}, MATURE, 8),
        (pull(11, head="feature", closed=0.5), {}, MATURE, 8),
        (pull(11, head="Feature"), {}, MATURE, 8),
        (pull(11, head="feature", closed=3), {}, UNLABELED, None),
        (pull(11, head="feature", merged=20), {11: [revert(26, takes_out=[12])]}, REVERTED, None),
        (pull(11, head="feature", merged=20), {11: [revert(26, takes_out=[])]}, MATURE, 27),
        (pull(11, head="feature", merged=20), {11: [revert(28, takes_out=[12])]}, MATURE, 27),
        (pull(11, head="feature"), {12: [revert(20)]}, REVERTED, None),
    ],
)
def test_a_stacked_pull_request_follows_its_carrier(carrier, reverts, expected, matures):
    label = verdict(shop(carrier, pull(merged=1, base="feature"), reverts=reverts, watched=day(30))).label

    assert (gist(label), label.matures_at) == (expected, day(matures))


def test_a_stack_is_followed_to_its_top_and_a_ring_ends():
    lower, upper = pull(11, head="b", base="a", merged=2), pull(10, head="a", merged=9)
    assert verdict(shop(upper, lower, pull(base="b", merged=1))).label.matures_at == day(16)

    ring = shop(pull(11, head="b", base="a", merged=1), pull(head="a", base="b", merged=1))
    assert verdict(ring).label.matures_at == day(8)


def test_the_default_branch_carries_nothing():
    release = pull(11, head="main", base="stable")

    assert gist(verdict(shop(release, pull(merged=1), watched=day(30))).label) == MATURE


@pytest.mark.parametrize(("began", "number"), [(0, 5), (2, 5), (3, 6), (7, None)])
def test_a_branch_key_means_the_first_pull_request_not_closed_before_the_run(began, number):
    github = shop(pull(5, head="fix", closed=2), pull(6, head="Fix", opened=4, merged=6))

    found = verdict(github, keys=BRANCH, began=began).pull_requests

    assert [summary.number for summary in found] == ([number] if number else [])


@pytest.mark.parametrize(("began", "expected", "matures"), [(0, MATURE, 8), (-100, PROVISIONAL, None)])
def test_a_branch_that_is_known_to_have_no_pull_request_is_not_waited_for(began, expected, matures):
    keys = {"github_pr": ["acme/shop#12"], "github_branch": ["acme/shop:main"]}

    label = verdict(shop(pull(merged=1), watched=day(10)), keys=keys, began=began).label

    assert (gist(label), label.matures_at) == (expected, day(matures))


def test_a_branch_key_waits_until_the_older_pull_requests_are_known():
    later = pull(6, head="fix", merged=6)

    assert gist(verdict(shop(later), keys=BRANCH, began=-100).label) == UNLABELED
    assert gist(verdict(shop(later, looked_up={":fix"}), keys=BRANCH, began=-100).label) == PROVISIONAL


def test_a_name_means_the_repository_that_held_it_when_the_run_began():
    newcomer = structs.replace(shop(pull(merged=12)).ledgers[SHOP], repository_id=2)
    holders = {"acme/shop": [Holder(SHOP, day(-1000)), Holder(2, day(10), day(10))]}
    github = GitHubFacts(holders, shop(pull(closed=1)).ledgers | {2: newcomer})

    assert gist(verdict(github, began=9).label) == UNLABELED
    assert gist(verdict(github, began=11).label) == PROVISIONAL


def test_a_run_from_before_a_repository_existed_is_not_its_run():
    github = structs.replace(shop(pull(merged=12)), holders={"acme/shop": [Holder(SHOP, day(10), day(10))]})

    assert gist(verdict(github, began=5).label) == UNLABELED
