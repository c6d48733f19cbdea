"""What the service verifies, and where a landing begins and ends."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.fakes.github import METHODS
from tests.proof.texts import lines

THREE = [{"a.py": lines("a")}, {"b.py": lines("b")}, {"c.py": lines("c")}]


@pytest.mark.parametrize("landing", METHODS)
def test_the_revert_button_is_verified_however_either_side_merges(shop, prover, landing):
    expected = {}
    for method in METHODS:
        name = f"{method}.py"
        shop.push({name: lines("x", 30)})
        pull = shop.open_pull({name: lines("x", 30, _1="new")}, {f"new_{name}": lines("b")}).merge(landing)
        shop.push({name: lines("x", 30, _1="new", _25="later")})
        revert = pull.press_revert_button().merge(method)
        expected[pull.number] = (None, tuple(pull.landed), (revert.number,), tuple(revert.landed))

    found = prover.prove().findings
    assert len(found) == 3
    assert {
        each.target.pulls[0]: (each.kind, each.target.commits, each.revert.pulls, each.revert.commits)
        for each in found
    } == expected


def test_a_retitled_git_revert_is_verified_by_its_body(shop, prover):
    pull = shop.open_pull(title="fix(cart): round prices").merge()
    shop.push_revert(pull, title="revert: fix(cart): round prices")
    assert prover.verdicts() == prover.scanned() == {pull.number: "verified"}


def test_a_squash_of_three_commits_is_not_taken_for_a_rebase(shop, prover):
    shop.merge_many(2)
    pull = shop.open_pull(*THREE).merge("squash")
    shop.push_revert(pull)
    assert prover.verdicts() == {pull.number: "verified"}


def test_a_squash_after_direct_pushes_is_one_commit(shop, prover):
    shop.push({"x.py": "x = 1\n"}, "Change 1", author="web-flow")
    pull = shop.open_pull(*THREE).merge("squash")
    shop.push_revert(pull)
    assert [(each.kind, each.target.commits) for each in prover.prove().findings] == [
        (None, tuple(pull.landed))
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_merge_queue_lands_a_revert_and_more_work_in_one_push(shop, prover, method):
    pull = shop.open_pull(*THREE).merge(method)
    shop.merge_queue(pull.press_revert_button(), shop.open_pull(), method=method)
    assert prover.verdicts() == {pull.number: "verified"}


def test_a_rebase_that_drops_a_commit_does_not_swallow_the_landing_before(shop, prover):
    pull = shop.open_pull(*THREE)
    shop.checkout().cherry_pick(pull.commits[0], marked=False).push()
    pull.merge("rebase")
    shop.push_revert(pull)
    [finding] = prover.prove().findings
    assert (finding.kind, finding.target.commits) == (None, tuple(pull.landed))
    assert len(pull.landed) == 2


def test_a_rebase_is_whole_even_if_its_commits_keep_their_own_dates(shop, prover):
    pull = shop.open_pull(*THREE)
    work = shop.checkout(author="web-flow")
    for hours, commit in enumerate(pull.commits):
        with shop.github.at(pull.created_at + timedelta(hours=hours)):
            pull.landed.append(work.cherry_pick(commit, marked=False).head)
    shop.move("main", work.head, "pr_merge", "octocat", merging=[pull])
    shop.push_revert(pull.landed[-1])
    assert prover.verdicts() == {pull.number: "partial"}


def test_the_same_patch_pushed_just_before_a_rebase_is_not_part_of_it(shop, prover):
    pull = shop.open_pull(*THREE[:2])
    shop.push(THREE[0], "The same by hand", author="web-flow")
    shop.push_revert(pull.merge("rebase"))
    assert prover.verdicts() == {pull.number: "verified"}


def test_a_fast_forward_that_ends_in_merging_the_base_hides_nothing(shop, prover):
    pull = shop.open_pull(*THREE)
    other = shop.open_pull().merge()
    pull.checkout().merge(shop.head, "Merge branch 'main' into change-1").push()
    shop.checkout(at=pull.head).push()
    shop.push_revert(other)
    shop.push({"a.py": None, "b.py": None, "c.py": None}, f"Calm\n\nThis reverts commit {pull.head}.")
    assert prover.verdicts() == {pull.number: "verified", other.number: "verified"}


def test_a_rebase_with_rewritten_messages_is_bounded_by_its_patches(shop, prover):
    pull = shop.open_pull(*THREE)
    work = shop.checkout(author="web-flow")
    pull.landed = [work.commit(files, f"Reworded {index}").head for index, files in enumerate(THREE)]
    shop.move("main", work.head, "pr_merge", "octocat", merging=[pull])
    shop.push_revert(pull.landed[-1])
    assert prover.verdicts() == {pull.number: "partial"}


@pytest.mark.parametrize(("lost", "verdict"), [("their ref", "partial"), ("for good", "unproven")])
def test_a_rebase_whose_original_commits_are_lost_is_never_verified(shop, prover, lost, verdict):
    pull = shop.open_pull(*THREE).merge("rebase")
    shop.push_revert(pull.landed[-1])
    known = prover.pulls()
    del shop.pulls[pull.number]
    shop.delete_branch(pull.branch)
    if lost == "for good":
        known.all = known.merged = [replace(known.merged[0], head_sha="1" * 40)]
    prover.pulls = lambda unknown: known
    assert prover.verdicts() == {pull.number: verdict}


def test_a_revert_spread_over_pushes_is_verified_once_it_is_whole(shop, prover):
    pull = shop.open_pull(*THREE).merge("rebase")
    first = shop.push_revert(pull.landed[2])
    assert prover.verdicts() == {pull.number: "partial"}

    last = shop.checkout().revert(pull.landed[1]).revert(pull.landed[0]).push()
    proof = prover.prove(proved_head=first)
    assert [(each.kind, each.revert.commit, len(each.revert.commits)) for each in proof.findings] == [
        (None, last, 3)
    ]
    assert first in proof.examined


def test_reverts_with_other_work_between_them_stay_partial(shop, prover):
    pull = shop.open_pull(*THREE[:2]).merge("rebase")
    shop.checkout().revert(pull.landed[1]).commit({"z.py": "z = 1\n"}).revert(pull.landed[0]).push()
    assert [each.kind for each in prover.prove().findings] == ["partial", None]


def test_one_landing_that_undoes_two_targets_is_replayed_as_a_group(shop, prover):
    one = shop.open_pull({"a.py": "a = 1\n"}).merge()
    two = shop.open_pull({"a.py": "a = 2\n"}).merge()
    shop.checkout().revert(two).revert(one).open_pull(title="Go back").merge(body="")
    assert prover.verdicts() == {one.number: "verified", two.number: "verified"}


def test_a_group_member_that_changes_nothing_is_not_verified(shop, prover):
    gone, one, two = shop.merge_many(3)
    shop.push({"changes/0/change_1.py": None, "other.py": "x = 1\n"}, "Tidy")
    message = "".join(f"\nThis reverts commit {pull.merge_commit_sha}." for pull in (gone, one, two))
    shop.push({"changes/0/change_2.py": None, "changes/0/change_3.py": None}, f"Back\n{message}")
    assert prover.verdicts() == {gone.number: "unproven", one.number: "verified", two.number: "verified"}


def test_a_reland_reverts_the_revert(shop, prover):
    pull = shop.open_pull().merge()
    revert = pull.press_revert_button().merge()
    revert.press_revert_button().merge("merge")
    assert prover.verdicts() == prover.scanned() == {pull.number: "verified", revert.number: "verified"}


def test_reverting_the_first_copy_of_relanded_work_flags_the_second(shop, prover):
    pull = shop.open_pull(THREE[0]).merge()
    shop.push_revert(pull)
    again = shop.open_pull(THREE[0], title="Try again").merge()
    shop.push_revert(pull)
    found = prover.verdicts(proved_head=again.merge_commit_sha)
    assert found == {pull.number: "verified", again.number: "manual"}


@pytest.mark.parametrize("place", ["title", "body", "branch", "commits"])
def test_one_surviving_reference_is_enough(shop, prover, place):
    pull = shop.open_pull(title="Round prices").merge("rebase")
    shop.merge_many(1)
    rewritten = {"title": "Calm down", "body": None, "branch": "calm"}
    rewritten.pop(place, None)
    revert = pull.press_revert_button(**rewritten)
    if place != "commits":
        revert.checkout().amend(message="Calm down").push(force=True)
    revert.merge(title="Calm down", body="")
    assert prover.verdicts() == {pull.number: "verified"}


def test_a_reference_may_name_a_commit_from_before_the_squash(shop, prover):
    pull = shop.open_pull().merge("squash", delete_branch=True)
    shop.push_revert(pull.head, title="Calm down")
    assert prover.verdicts() == {pull.number: "verified"}


def test_an_abbreviated_id_names_its_target(shop, prover):
    pull = shop.open_pull().merge()
    shop.push_revert(pull, message=f"This reverts commit {pull.merge_commit_sha[:7]} (Change 1, 2027-01-01).")
    assert prover.verdicts() == prover.scanned() == {pull.number: "verified"}


@pytest.mark.parametrize("method", METHODS)
def test_a_pushed_git_pull_hides_no_landing(shop, prover, method):
    local = shop.checkout().commit({"local.py": "x = 1\n"})
    pull = shop.open_pull(*THREE).merge(method)
    kept = shop.open_pull().merge(method)
    revert = pull.press_revert_button().merge(method)
    local.pull().push()
    [finding] = prover.prove().findings
    assert (finding.kind, finding.target.pulls, finding.revert.pulls) == (
        None,
        (pull.number,),
        (revert.number,),
    )

    shop.push_revert(kept)
    assert prover.verdicts() == {pull.number: "verified", kept.number: "verified"}


def test_a_revert_made_before_git_pull_is_found_once(shop, prover):
    pull = shop.open_pull().merge()
    local = shop.checkout().revert(pull)
    revert = local.head
    other = shop.open_pull().merge()
    local.pull().push()
    found = prover.prove(proved_head=other.merge_commit_sha).findings
    assert [(each.kind, each.revert.commit) for each in found] == [(None, revert)]


def test_pull_requests_that_share_a_landing_are_reverted_together(shop, prover):
    stack = shop.open_stack(*THREE[:2])
    shop.merge_stack(stack, "merge")
    shop.push_revert(stack[1])
    assert prover.verdicts() == {pull.number: "verified" for pull in stack}


def test_a_pull_request_merged_by_hand_is_its_merge_commit(shop, prover):
    pull = shop.open_pull(*THREE)
    merge = shop.checkout().commit({"z.py": "z = 1\n"}).merge(pull.head, "Merge branch 'change-1'").push()
    shop.push_revert(merge)
    assert prover.verdicts() == {pull.number: "verified"}


def test_a_fast_forwarded_pull_request_is_all_of_its_commits(shop, prover):
    shop.push({"z.py": "z = 1\n"})
    pull = shop.open_pull(*THREE)
    commits = pull.commits
    shop.checkout(at=pull.head).push()
    shop.push_revert(commits[2])
    assert prover.verdicts() == {pull.number: "partial"}
    shop.checkout().revert(commits[1]).revert(commits[0]).push()
    assert prover.verdicts() == {pull.number: "verified"}


@pytest.mark.parametrize(
    "change",
    [
        {"old.py": None, "moved.py": lines("old")},
        {"logo.png": b"\x89PNG\0\2"},
        {"old.py": ("100755", lines("old"))},
        {"link": ("120000", "old.py")},
        {'dátum/日本 "x"\n.py': "x = 1\n"},
    ],
    ids=["rename", "binary", "mode", "link", "odd path"],
)
def test_changes_of_every_sort_replay(shop, prover, change):
    shop.push({"old.py": lines("old"), "logo.png": b"\x89PNG\0\1", "long.py": lines("x", 30)})
    pull = shop.open_pull({**change, "long.py": lines("x", 30, _1="new")}).merge()
    shop.push({"long.py": lines("x", 30, _1="new", _25="later")})
    shop.push_revert(pull)
    assert prover.verdicts() == prover.scanned() == {pull.number: "verified"}


def test_a_file_that_moved_after_the_target_still_replays(shop, prover):
    shop.push({"cart.py": lines("x", 30)})
    pull = shop.open_pull({"cart.py": lines("x", 30, _1="new")}).merge()
    shop.push({"cart.py": None, "shop/basket.py": lines("x", 30, _1="new", _25="later")})
    shop.push_revert(pull)
    assert prover.verdicts() == prover.scanned() == {pull.number: "verified"}


def test_a_revert_counts_on_the_base_branch_and_the_default_branch_only(shop, prover):
    on_main = shop.open_pull().merge()
    release = shop.create_branch("release")
    on_release = shop.open_pull(base=release).merge()
    shop.checkout().merge(shop.branches[release], "Merge branch 'release'").push()
    shop.checkout(release).revert(on_main).revert(on_release).push()
    assert prover.verdicts(release) == {on_release.number: "verified"}
    assert prover.verdicts() == {}
    shop.push_revert(on_release)
    assert prover.verdicts() == {on_release.number: "verified"}
