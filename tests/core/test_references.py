"""What messages say about reverting."""

import pytest

from app.core.reverts.references import (
    announces_revert,
    mentioned_pulls,
    own_number,
    read_commit,
    read_pull,
    telling_lines,
)

ID, OTHER = "1a" * 20, "2b" * 20
OURS = "acme/shop".__eq__


def said(statements, by_tool):
    return [
        each.value + "…" * each.cut_short
        for statement in statements
        for each in statement
        if each.by_tool is by_tool
    ]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f'Revert "Title (#12)"\n\nThis reverts commit {ID}.', [ID, "Title (#12)"]),
        (f"Calm\n\nThis reverts commit {ID}, reversing\nchanges made to {OTHER}.", [ID]),
        (f"Calm (#3)\n\nThis reverts commit\n{ID}.", [ID]),
        ("This reverts commit 1a2b3c4 (Title, 2027-01-01).", ["1a2b3c4"]),
        ('Revert "Title" (#15)\n\nReverts Acme/Shop#12', ["12", "Title"]),
        ("Calm\n\nReverts other/shop#12", []),
        (
            'Merge pull request #21 from acme/revert-20-revert-19-x\n\nRevert "Revert "X""',
            ["20", 'Revert "X"'],
        ),
        ('Reapply "X" (#3)', ['Revert "X"']),
        ('Revert "Say "hi" twice" (#3)', ['Say "hi" twice']),
        ('Revert "A long title that is c… (#3)', ["A long title that is c…"]),
        ('Revert "A long title that is c..."', ["A long title that is c…"]),
        ('Revert "A… (#3)', []),
        ('Revert "', []),
        ('revert: "Title"', []),
        ('[web] fix: Revert "Title" (#3)', ["Title"]),
    ],
)
def test_what_a_tool_wrote(message, expected):
    assert said(read_commit(message, OURS), by_tool=True) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("This backs out #12.", ["12"]),
        ("Rolls back acme/shop#12 and #13, then fixes #14", ["12", "13"]),
        (
            "Reverts:\n\n- #12\n- https://github.com/acme/shop/pull/13/files\n\nSupersedes\n\n- #14",
            ["12", "13"],
        ),
        ("Partly reverts the change from 1a2b3c4.", ["1a2b3c4"]),
        ("Revert it. Closes #12", []),
        ("It would happen even if we reverted #12", []),
        ("We should revert #12 later", []),
        ("Reverts https://github.com/other/shop/pull/12", []),
        ("See #12", []),
    ],
)
def test_what_a_person_wrote(body, expected):
    assert said(read_commit(f"Calm\n\n{body}", OURS), by_tool=False) == expected
    whole = f"## Summary\r\n\r\nsecret = 1\r\n\r\n{body}\r\n\r\nsecret = 2"
    assert "secret" not in telling_lines(whole)
    assert read_pull("Calm", telling_lines(whole), "calm", OURS) == read_pull("Calm", whole, "calm", OURS)


def test_a_squashs_list_of_commits_is_read_commit_by_commit():
    listed = [f'Revert "X"\n\nThis reverts commit {ID}.', f"Fix\n\n(cherry picked from commit {OTHER})"]
    message = "Work (#3)\n" + "".join(f"\n* {each}\n" for each in listed)
    [statement] = read_commit(message, OURS)
    assert [(each.value, each.inner, each.cherry_picked) for each in statement] == [
        (ID, True, False),
        ("X", True, False),
    ]


@pytest.mark.parametrize(
    ("subject", "number"),
    [
        ("Title (#12) (#15)", 15),
        ("Merge pull request #7 from acme/x", 7),
        ('Revert "X (#12)"', None),
        ("#3", None),
    ],
)
def test_a_subjects_own_pull_request(subject, number):
    assert own_number(subject) == number


@pytest.mark.parametrize(
    ("title", "announces"),
    [
        ("fix(cart): revert rounding", True),
        ("revert: x", True),
        ("Roll back on error", False),
        ("Fix revert", False),
    ],
)
def test_a_title_that_announces_a_revert(title, announces):
    assert announces_revert(title) is announces


def test_every_mention_of_our_pull_requests_is_seen():
    message = (
        "Add x (#1)\n\nCloses GH-4, other/shop#2\nPull Request resolved: http://host:80/acme/shop/pull/3"
    )
    assert mentioned_pulls(message, OURS) == {1, 3, 4}
