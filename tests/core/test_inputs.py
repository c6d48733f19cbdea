from datetime import UTC, datetime
from decimal import Decimal

import pytest

from app.core.counting.rates import Rate, judge_target
from app.core.errors import Invalid
from app.core.inputs import Content, Time, parse
from app.core.keys import MalformedKey, read_key
from app.facts.runs import SentRun


@pytest.mark.parametrize(
    "typed",
    [
        "acme/shop#12",
        " ACME/Shop # 012\r\n",
        "https://github.com/Acme/shop/pull/12",
        "https://github.com/acme/shop/pull/12/files?w=1#diff-1",
        "https://github.com/acme/shop/pull/12#issuecomment-99",
        "github.com/acme/shop/pull/12/",
        "https://git.example.com:8443/acme/shop/pull/12.diff",
        "https://api.github.com/repos/acme/shop/pulls/12",
        "https://git.example.com/api/v3/repos/acme/shop/pulls/12",
    ],
)
def test_a_pull_request_has_one_spelling(typed):
    assert read_key("GitHub-PR ", typed) == ("github_pr", "acme/shop#12")


@pytest.mark.parametrize(
    "typed",
    [12, "#12", "shop#12", "acme/shop", "acme/shop#0", "acme/shop#1x", "https://github.com/a/b/issues/1", ""],
)
def test_what_is_no_pull_request_is_not_guessed_at(typed):
    with pytest.raises(MalformedKey):
        read_key("github_pr", typed)


@pytest.mark.parametrize(
    "typed",
    ["acme/shop:fix/cart", "Acme/Shop: refs/heads/Fix/Cart", "https://github.com/acme/shop/tree/fix%2Fcart"],
)
def test_a_branch_has_one_spelling(typed):
    assert read_key("github_branch", typed) == ("github_branch", "acme/shop:fix/cart")


@pytest.mark.parametrize(
    ("typed", "value"), [(1200, "1200"), (Decimal("1200.0"), "1200"), (1.5, "1.5"), (" Ab 007 ", "Ab 007")]
)
def test_other_keys_keep_their_letters_and_digits(typed, value):
    assert read_key("order", typed).value == value


@pytest.mark.parametrize(
    "typed",
    [
        "2026-03-02T07:30:00Z",
        "2026-03-01T23:30:00-08:00",
        "2026-03-02T09:30:00 02:00",
        "2026-03-02T07:30:00.000000 00:00",
        " 2026-03-02t07:30:00.000z ",
        "2026-03-02 07:30",
        "2026-03-02 07:30:00 UTC",
        "20260302T073000Z",
        "Mon, 02 Mar 2026 08:30:00 +0100",
        1772436600,
        "1772436600000",
    ],
)
def test_a_time_is_read_however_it_is_plainly_spelled(typed):
    assert parse(Time, typed) == datetime(2026, 3, 2, 7, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "typed",
    [
        "01/02/2026",
        "2.3.2026",
        20260302,
        46083,
        "2026-03-02+01:00",
        "2026-03-02 07:30 CST",
        "0001-01-01",
        True,
        "soon",
    ],
)
def test_an_ambiguous_time_is_refused(typed):
    with pytest.raises(Invalid, match="at: must be a time such as"):
        parse(Time, typed, "at")


def test_wilson_intervals_match_the_published_ones():
    assert Rate(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Rate(0, 20).interval == pytest.approx((0, 0.1611), abs=1e-4)
    assert Rate(0, 0).interval is None


def test_a_rate_is_better_only_beyond_doubt():
    assert Rate(56, 70).is_better_than(Rate(48, 80))
    assert not Rate(48, 80).is_better_than(Rate(56, 70))
    assert not Rate(9, 10).is_better_than(Rate(6, 10))


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        (Rate(95, 100), "meets"),
        (Rate(50, 100), "misses"),
        (Rate(82, 100), "too_early"),
        (Rate(0, 10), "too_early"),
    ],
)
def test_the_whole_interval_must_be_on_one_side_of_the_target(rate, expected):
    assert judge_target(rate, 0.8, min_outcomes=30) == expected


def test_text_that_is_nested_past_the_stack_is_refused():
    nested = []
    for _ in range(100_000):
        nested = [nested]

    with pytest.raises(Invalid, match="input: is nested too deeply"):
        parse(Content, nested, "input")


def test_an_accent_matches_whether_or_not_it_is_a_character_of_its_own():
    assert read_key("cafe\u0301", "Jose\u0301") == read_key("café", "José")


@pytest.mark.parametrize("blank", ["", None])
def test_a_required_field_that_is_blank_is_asked_for(blank):
    with pytest.raises(Invalid, match="id: may not be empty"):
        parse(SentRun, {"id": blank})
