import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.facts import Retraction, Rule, Side, StateChange, Template
from app.core.keys import RecordKey
from tests.core.builders import day, gist, pull, revert, said, shop, story, verdict

TICKET = RecordKey("ticket", "7")
KEPT, LOST = Side(True, "kept"), Side(False, "lost")
CODING = Rule(Template.CODING, "github_pr", "github", KEPT, LOST, version=3)
SUPPORT = Rule(Template.SUPPORT, "ticket", "api", KEPT, LOST)


def states(*changes, source="api"):
    return [StateChange(TICKET, source, state, day(at)) for state, at in changes]


@pytest.mark.parametrize(
    ("statements", "outcome"),
    [
        ([said("record", False, 1), said("record", True, 2)], "success"),
        ([said("record", False, 2), said("record", True, 2)], "failure"),
        ([said("record", True, 2, "b"), said("record", True, 2, "a")], "a"),
        ([said("developer", True, 1, by_person=True), said("developer", False, 2)], "success"),
        (
            [said("eval", True, 1), said("eval", False, 2, retraction=Retraction(day(3), "A member", ""))],
            "success",
        ),
    ],
)
def test_a_source_folds_its_own_facts(statements, outcome):
    assert verdict(statements=statements).label.outcome == outcome
    assert verdict(statements=statements[::-1]).label.outcome == outcome


def test_a_record_label_is_provisional_until_it_matures():
    statements = [said("record", True, 1, matures_at=day(5))]

    assert verdict(statements=statements, now=4).label.maturity == "provisional"
    assert story(verdict(statements=statements, now=6)) == ["success", "matured"]


@pytest.mark.parametrize(
    ("changes", "now", "expected"),
    [
        ([("open", 1)], 2, None),
        ([("reopened", 1)], 2, None),
        ([("resolved", 1)], 8, ("kept", "provisional")),
        ([("resolved", 1)], 9, ("kept", "mature")),
        ([("resolved", 1), ("resolved", 5)], 9, ("kept", "mature")),
        ([("resolved", 1), ("reopened", 8)], 9, ("lost", "mature")),
        ([("resolved", 1), ("reopened", 1)], 9, ("lost", "mature")),
        ([("resolved", 1), ("closed", 2), ("reopened", 3)], 9, ("lost", "mature")),
        ([("resolved", 1), ("reopened", 8.1)], 9, ("kept", "mature")),
        ([("resolved", 1), ("reopened", 2), ("resolved", 3)], 9, ("kept", "provisional")),
    ],
)
def test_the_support_rule(changes, now, expected):
    label = verdict(keys={"ticket": [7]}, rules=[SUPPORT], state_changes=states(*changes), now=now).label

    assert ((label.outcome, label.maturity) if label.source == "rule" else None) == expected


def test_a_rule_reads_only_its_own_event_source():
    changes = states(("resolved", 1), source="zendesk")

    assert verdict(keys={"ticket": [7]}, rules=[SUPPORT], state_changes=changes).label.source == "implicit"


def test_a_side_that_maps_to_nothing_writes_nothing():
    rule = Rule(Template.SUPPORT, "ticket", "api", KEPT, None)
    changes = states(("resolved", 1), ("reopened", 2))

    assert verdict(keys={"ticket": [7]}, rules=[rule], state_changes=changes).label.source == "implicit"


def test_the_coding_rule_fails_work_that_was_turned_down_and_shows_its_version():
    label = verdict(shop(pull(closed=2)), rules=[CODING]).label

    assert gist(label) == ("rule", False, "lost", "mature")
    assert "version 3 passes when the pull request merged" in label.reason


@pytest.mark.parametrize(
    ("rule_reads", "run_has", "source"),
    [
        ("github_pr", {"github_branch": ["acme/shop:work-12"]}, "rule"),
        ("github_branch", {"github_branch": ["acme/shop:work-12"]}, "rule"),
        ("github_branch", {"github_pr": ["acme/shop#12"]}, "implicit"),
    ],
)
def test_a_coding_rule_reads_its_own_type_of_key(rule_reads, run_has, source):
    rule = Rule(Template.CODING, rule_reads, "github", KEPT, LOST)

    assert verdict(shop(pull(closed=2)), keys=run_has, rules=[rule]).label.source == source


def test_a_record_label_blocks_a_rule():
    decided = verdict(shop(pull(closed=2)), rules=[CODING], statements=[said("record", True)])

    assert [(lost.source, lost.blocked_by, lost.blocked_reason) for lost in decided.candidates] == [
        ("rule", "record", "Blocked by a record label")
    ]


TIMES = st.integers(1, 12)
SOURCES = st.sampled_from(["developer", "classifier_confirmed", "record", "inferred", "eval"])
STATEMENTS = st.builds(said, SOURCES, st.booleans(), TIMES, st.sampled_from("ab"), by_person=st.booleans())
CHANGES = st.tuples(st.sampled_from(["resolved", "reopened", "pending"]), TIMES)
REVERTS = st.lists(
    st.builds(revert, TIMES, by=st.integers(20, 30), verified=st.booleans()), unique_by=lambda r: r.id
)


@given(st.lists(STATEMENTS), st.lists(CHANGES), REVERTS, st.data())
def test_any_order_and_any_repeats_give_the_same_verdict(statements, changes, reverts, data):
    def decided(statements, changes, reverts):
        github = shop(pull(merged=2), reverts={12: reverts}, watched=day(20))
        keys = {"github_pr": ["acme/shop#12"], "ticket": [7]}
        return verdict(
            github, keys=keys, rules=[CODING, SUPPORT], statements=statements, state_changes=states(*changes)
        )

    def jumbled(facts):
        repeats = data.draw(st.lists(st.sampled_from(facts), max_size=3)) if facts else []
        return data.draw(st.permutations(facts + repeats))

    again = decided(jumbled(statements), jumbled(changes), data.draw(st.permutations(reverts)))

    assert again == decided(statements, changes, reverts)
