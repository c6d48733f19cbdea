"""Pull requests that land through another one, or through a bot."""

import pytest

from tests.fakes.github import METHODS
from tests.proof.texts import lines


@pytest.mark.parametrize("method", METHODS)
def test_a_carriers_revert_takes_out_what_it_still_carried(shop, prover, method):
    carrier = shop.open_pull({"base.py": lines("base")})
    middle = shop.open_pull({"middle.py": lines("middle")}, base=carrier)
    top = shop.open_pull({"top.py": lines("top")}, base=middle).merge("squash")
    middle.merge("squash")
    undone = shop.open_pull({"undone.py": lines("undone")}, base=carrier).merge("squash")
    shop.push_revert(undone, branch=carrier.branch)
    carrier.merge(method)
    carrier.press_revert_button().merge()
    [finding] = [each for each in prover.prove().findings if each.target.pulls == (carrier.number,)]
    assert (finding.kind, finding.carried) == (None, (middle.number, top.number))


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_carried_pull_request_can_be_reverted_alone(shop, prover, method):
    carrier = shop.open_pull({"base.py": lines("base")})
    carried = shop.open_pull({"top.py": lines("top")}, base=carrier).merge("squash")
    carrier.merge(method)
    shop.push_revert(carried)
    assert prover.verdicts() == {carried.number: "verified", carrier.number: "partial"}


def test_work_that_a_bot_landed_counts_as_merged_and_can_be_reverted(shop, prover):
    shop.push({"a.py": lines("a", 30)})
    pull = shop.open_pull({"a.py": lines("a", 30, _1="new")}, {"b.py": lines("b")})
    shop.push({"a.py": lines("a", 30, _25="later")})
    pull.land_by_bot()
    landed = shop.head
    proof = prover.prove(proved_head=landed, reexamine=[pull.number])
    assert [(each.pull, each.commit) for each in proof.bot_landings] == [(pull.number, landed)]

    shop.push_revert(pull)
    assert prover.verdicts(proved_head=landed) == {pull.number: "verified"}


def test_a_bot_may_land_each_commit_of_a_pull_request(shop, prover):
    pull = shop.open_pull({"a.py": lines("a")}, {"b.py": lines("b")})
    shop.push({"z.py": "z = 1\n"})
    work = shop.checkout(author="bot[bot]").replay(pull.head).amend(message=f"Add b\n\nCloses #{pull.number}")
    work.push()
    pull.close()
    assert [(each.pull, each.commit) for each in prover.prove().bot_landings] == [(pull.number, work.head)]


def test_naming_a_closed_pull_request_is_not_landing_it(shop, prover):
    pull = shop.open_pull({"a.py": lines("a")}).close()
    shop.push({"a.py": lines("a", _1="other")}, f"Do it another way\n\nCloses #{pull.number}")
    unnamed = shop.open_pull({"b.py": lines("b")}).close()
    shop.checkout().squash(unnamed.head, "Add b").push()
    assert prover.prove().bot_landings == ()
