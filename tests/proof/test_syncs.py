"""How far back a proof looks, and that cutting history into syncs changes nothing."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from app.proof import branch, history, targets, unnamed
from app.proof.branch import first_pushes, locate
from app.proof.noted import recall_changes
from app.proof.values import Push
from tests.fakes.github import METHODS
from tests.proof.texts import lines


@pytest.fixture
def short_memory(monkeypatch):
    """Makes a small history as hard as one that is too long to read at once."""
    for module in (branch, targets, unnamed):
        monkeypatch.setattr(module, "RECENT", 3)
    monkeypatch.setattr(branch, "MOST_TARGETS", 3)
    extend = history.History.extend
    monkeypatch.setattr(history.History, "extend", lambda self, count=0: extend(self, min(count, 2)))


@pytest.mark.parametrize("seed", range(2))
def test_cutting_history_into_syncs_changes_nothing(shop, prover, short_memory, seed):
    chance = random.Random(seed)
    standing, stored, proved, expected = [], {}, shop.head, set()
    for step in range(14):
        if standing and chance.random() < 0.4:
            pull = standing.pop(chance.randrange(len(standing)))
            expected.add(pull.number)
            if chance.random() < 0.5:
                shop.push_revert(pull)
            else:
                pull.press_revert_button().merge(chance.choice(METHODS))
        else:
            local = shop.checkout().commit({f"local{step}.py": "x = 1\n"})
            commits = [{f"{step}_{part}.py": lines(part)} for part in "abc"[: chance.randint(1, 3)]]
            standing.append(shop.open_pull(*commits).merge(chance.choice(METHODS)))
            if chance.random() < 0.3:
                local.pull().push()
        if chance.random() < 0.4 or step == 13:
            proof = prover.prove(proved_head=proved)
            stored = {key: each for key, each in stored.items() if each.revert.commit not in proof.examined}
            stored |= {(each.revert.commit, each.target.commit): each for each in proof.findings}
            proved = shop.head

    assert set(stored.values()) == set(prover.prove().findings)
    assert {(each.target.pulls, each.kind) for each in stored.values()} == {
        ((each,), None) for each in expected
    }


def test_only_what_is_new_is_examined_but_its_target_may_be_old(shop, prover, short_memory):
    pull = shop.open_pull().merge()
    proved = shop.merge_many(25)[-1].merge_commit_sha
    assert prover.prove(proved_head=proved).examined == frozenset()
    revert = shop.push_revert(pull, message='Revert "Change 1"')
    proof = prover.prove(proved_head=proved)
    assert proof.examined == {revert}
    assert [(each.kind, each.target.pulls) for each in proof.findings] == [(None, (pull.number,))]


def test_a_silent_undo_is_found_among_the_changes_that_an_earlier_proof_noted(shop, prover):
    pull = shop.open_pull().merge()
    proved = shop.merge_many(3)[-1].merge_commit_sha
    prover.prove()
    with prover.cache() as cache:
        assert pull.merge_commit_sha in {tip for _, tip in recall_changes(cache.git)}
    shop.push_revert(pull, message="Tidy up")
    assert prover.verdicts(proved_head=proved) == {pull.number: "manual"}


def test_a_pull_request_learned_late_is_examined_with_all_after_it(shop, prover):
    pull = shop.open_pull().merge()
    head = shop.push_revert(pull)
    assert prover.verdicts(unknown=[pull]) == {}
    assert prover.verdicts(proved_head=head, reexamine=[pull.number]) == {pull.number: "verified"}


def test_a_first_read_starts_at_its_date_or_at_a_pull_request(shop, prover):
    now = datetime.now(UTC)
    with shop.github.at(now - timedelta(days=200)):
        start = shop.checkout(author="old").record(shop.checkout().tree, "Start")
        start.head = shop.objects.commit(
            start.tree, [], "Start", *[shop.objects.commits[start.head].author] * 2
        )
        start.push(force=True)
        pull = shop.open_pull().merge()
        shop.push_revert(pull)
    recent = shop.push({"z.py": "z = 1\n"})
    since = now - timedelta(days=90)
    assert recent in prover.prove(not_before=since).examined
    assert pull.merge_commit_sha not in prover.prove(not_before=since).examined
    assert prover.verdicts(not_before=since, reexamine=[pull.number]) == {pull.number: "verified"}


def test_a_commit_is_located_by_the_start_of_its_id(shop, prover):
    pull = shop.open_pull({"a.py": "a = 1\n"}, {"b.py": "b = 1\n"}).merge("merge")
    with prover.cache() as cache:
        heads = cache.fetch(["main"]).values()
        found = locate(cache, f" {pull.head[:8].upper()} ", heads, prover.pulls())
        assert (found.commit, found.pulls) == (pull.merge_commit_sha, (pull.number,))
        assert locate(cache, "abcdef12", heads, prover.pulls()) is None
        assert locate(cache, "--all", heads, prover.pulls()) is None


def test_a_commit_belongs_to_the_push_that_first_made_it_reachable(shop, prover):
    start = shop.head
    local = shop.checkout().commit({"a.py": "a = 1\n"})
    made_first = local.head
    pushed_first = shop.push({"b.py": "b = 1\n"})
    merge = local.pull().push()
    pushes = [Push("0" * 40, "1" * 40), Push(start, pushed_first), Push(pushed_first, merge)]
    with prover.cache() as cache:
        cache.fetch(["main"])
        found = first_pushes(cache, [start, made_first, pushed_first, merge], pushes)
    assert found == {pushed_first: 1, made_first: 2, merge: 2}
