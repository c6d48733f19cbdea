"""Every kind of unresolved revert, and what is no revert at all."""

from dataclasses import replace

import pytest

from app.proof import examine, replay
from tests.proof.texts import lines


@pytest.fixture
def pull(shop):
    shop.push({"a.py": "first = 0\n"})
    return shop.open_pull(
        {"a.py": "first = 0\n" + lines("a"), "b.py": lines("b")}, title="Round prices"
    ).merge()


UNDONE = {"a.py": "first = 0\n", "b.py": None}


def only(prover):
    [finding] = prover.prove().findings
    [row] = prover.rows()
    assert (row.kind, row.share_undone) == (finding.kind, finding.share_undone)
    return finding


@pytest.mark.parametrize(
    ("message", "named"),
    [("revert: round prices (#1)", True), ("Calm down\n\nThis backs out #1.", True), ("Calm down", False)],
)
def test_a_whole_undo_without_a_tools_reference_is_manual(shop, prover, pull, message, named):
    shop.push(UNDONE, message)
    finding = only(prover)
    assert (finding.kind, finding.share_undone, finding.names_target) == ("manual", 1.0, named)


@pytest.mark.parametrize("value", ["x_1 = 7", "a longer line"])
def test_an_unnamed_undo_is_found_after_the_file_changed_again(shop, prover, value):
    shop.push({"a.py": lines("x", 30)})
    pull = shop.open_pull({"a.py": lines("x", 30, _1=value)}).merge()
    shop.push({"a.py": lines("x", 30, _1=value, _25="later")})
    shop.push({"a.py": lines("x", 30, _25="later")}, "Calm down")
    assert prover.verdicts() == prover.scanned() == {pull.number: "manual"}


def test_a_marked_cherry_pick_is_unresolved_though_it_replays(shop, prover, pull):
    elsewhere = shop.checkout().revert(pull).push("release")
    shop.checkout().cherry_pick(elsewhere).push()
    assert only(prover).kind == "cherry_picked"


def test_a_partial_revert_says_what_is_left(shop, prover, pull):
    shop.push_revert(pull, resolved={"b.py": None})
    finding = only(prover)
    assert (finding.kind, finding.share_undone, finding.leftover_paths) == ("partial", 0.5, ("a.py",))
    assert finding.reason == "Names the target and undoes 10 of its 20 lines"


def test_a_title_that_names_nothing_is_matched_by_content(shop, prover, pull):
    shop.push({"c.py": lines("c")})
    shop.push({"b.py": lines("b", 2), "c.py": lines("c", 9)}, "Roll back some of the rounding")
    finding = only(prover)
    assert (finding.kind, finding.target.pulls, finding.names_target) == ("partial", (pull.number,), False)


def test_a_resolved_conflict_is_conflicted(shop, prover, pull):
    shop.push({"a.py": "first = 0\n" + lines("a", _4="changed")})
    shop.push_revert(pull, resolved=UNDONE)
    finding = only(prover)
    assert (finding.kind, finding.share_undone) == ("conflicted", 0.95)


def test_a_revert_that_changes_more_is_mixed(shop, prover, pull):
    pull.press_revert_button().push({"CHANGES": "Rounding is gone\n"}).merge("merge")
    finding = only(prover)
    assert (finding.kind, finding.share_undone, finding.leftover_paths) == ("mixed", 1.0, ("CHANGES",))


def test_a_revert_by_name_only_is_unproven(shop, prover, pull):
    shop.open_pull(title='Revert "Round prices"', body=f"Reverts {pull.key}", branch="revert-1-x").merge()
    finding = only(prover)
    assert (finding.kind, finding.share_undone) == ("unproven", 0.0)


@pytest.mark.parametrize(
    ("module", "limit", "said"),
    [(examine, "MOST_TARGETS", "targets"), (replay, "MOST_FILES", "files"), (replay, "MOST_SECONDS", " s")],
)
def test_a_replay_past_a_limit_is_unproven(shop, prover, pull, monkeypatch, module, limit, said):
    shop.push({"a.py": "zeroth = 0\nfirst = 0\n" + lines("a")})
    shop.push_revert(pull)
    monkeypatch.setattr(module, limit, 0)
    finding = only(prover)
    assert finding.kind == "unproven"
    assert said in finding.reason


def test_mentions_and_overlap_are_no_reverts(shop, prover, pull):
    pull.press_revert_button().close()
    shop.push({"c.py": "c = 1\n"}, "Add c\n\nWe may have to revert #1 later.")
    shop.push({"d.py": "d = 1\n"}, "revert: round prices (#1)")
    shop.push({"b.py": lines("b", 5)}, "Simplify b, see #1")
    shop.push({"e.py": "e = 1\n"}, "Add e\n\nReverts other/project#1")
    assert prover.prove().findings == ()


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_reverting_a_pull_requests_own_commit_inside_it_is_nothing(shop, prover, method):
    pull = shop.open_pull({"a.py": lines("a")}, {"b.py": lines("b")})
    pull.checkout().revert(pull.head).push()
    pull.merge(method)
    assert prover.prove().findings == ()


def test_a_force_push_that_drops_the_work_is_flagged(shop, prover, pull):
    dropped = shop.open_pull().merge()
    shop.force_push(pull.merge_commit_sha)
    assert prover.verdicts(proved_head=dropped.merge_commit_sha) == {dropped.number: "force_push"}
    assert prover.verdicts(reexamine=[pull.number, dropped.number]) == {dropped.number: "force_push"}

    shop.force_push(dropped.merge_commit_sha)
    assert dropped.number in prover.prove(proved_head=pull.merge_commit_sha).present


def test_work_that_a_force_push_writes_again_is_kept_and_can_be_reverted(shop, prover):
    start = shop.head
    dropped, kept = shop.merge_many(2)
    copy = shop.checkout(at=start).cherry_pick(kept.merge_commit_sha, marked=False).push(force=True)
    assert prover.verdicts(proved_head=kept.merge_commit_sha) == {dropped.number: "force_push"}
    shop.push_revert(copy)
    assert prover.verdicts(proved_head=copy) == {kept.number: "verified"}


def test_a_force_push_is_flagged_when_its_commits_are_gone_for_good(shop, prover, pull):
    known = prover.pulls()
    known.all = known.merged = [replace(known.merged[0], number=9, merge_commit_sha="1" * 40)]
    prover.pulls = lambda unknown: known
    assert prover.verdicts(proved_head="1" * 40) == {9: "force_push"}


def test_merges_that_git_does_not_have_yet_are_no_force_push_and_cost_few_fetches(shop, prover, pull):
    known = prover.pulls()
    numbers = range(100, 300)
    known.all = known.merged = [
        replace(known.merged[0], number=number, merge_commit_sha=f"{number:040}") for number in numbers
    ]
    known.all[-1] = replace(known.all[-1], merge_commit_sha="abc123")
    prover.pulls = lambda unknown: known
    shop.github.calls.clear()
    assert prover.verdicts(reexamine=numbers) == {}
    assert 0 < len(shop.github.calls) < 50
