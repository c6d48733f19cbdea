"""Counting undone lines, and naming the kind of a revert."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.reverts.edits import Overlap, edit_between, overlap
from app.core.reverts.references import Names, Reference
from app.core.reverts.verdicts import Replay, not_replayed, replayed, unprovable

TOOL = Reference(Names.PULL, "12", by_tool=True)
HAND = Reference(Names.PULL, "12", by_tool=False)
INNER = Reference(Names.PULL, "12", by_tool=True, inner=True)
PICKED = Reference(Names.PULL, "12", by_tool=True, cherry_picked=True)


@pytest.mark.parametrize(
    ("references", "kind"),
    [
        ([TOOL], None),
        ([HAND, INNER], None),
        ([HAND], "manual"),
        ([], "manual"),
        ([TOOL, PICKED], "cherry_picked"),
    ],
)
def test_a_matching_replay(references, kind):
    assert replayed(references).kind == kind


@pytest.mark.parametrize(
    ("references", "undone", "other", "replay", "kind"),
    [
        ([TOOL], 90, 2, Replay.CONFLICTS, "conflicted"),
        ([TOOL], 100, 2, Replay.CONFLICTS, "conflicted"),
        ([TOOL], 89, 2, Replay.CONFLICTS, "partial"),
        ([TOOL], 100, 80, Replay.CONFLICTS, "mixed"),
        ([HAND], 100, 1, Replay.DIFFERS, "mixed"),
        ([INNER], 99, 0, Replay.DIFFERS, "partial"),
        ([], 100, 5, Replay.DIFFERS, "partial"),
        ([PICKED], 50, 0, Replay.DIFFERS, "cherry_picked"),
        ([TOOL], 0, 5, Replay.DIFFERS, "unproven"),
        ([INNER, HAND], 0, 5, Replay.DIFFERS, None),
    ],
)
def test_a_replay_that_does_not_match(references, undone, other, replay, kind):
    verdict = not_replayed(references, Overlap(undone, 100, other, ("a.py",)), replay)
    assert (verdict and (verdict.kind, verdict.share_undone)) == (kind and (kind, undone / 100))


def test_only_a_tools_reference_is_unproven():
    assert unprovable([TOOL], "a file is missing").kind == "unproven"
    assert unprovable([HAND], "a file is missing") is None


def test_lines_are_undone_file_by_file_and_through_a_move():
    target = {"a.py": {b"x": 1, b"y": -1}, "b.py": {b"z": 2}, "old.py": {b"w": 1}}
    landing = {"a.py": {b"x": -1, b"y": 1}, "b.py": {b"z": -1, b"x": -1}, "new.py": {b"w": -1}}
    assert overlap(target, landing) == Overlap(
        undone=4, target_lines=5, other_lines=1, leftover_paths=("b.py",)
    )


BLOCKS = st.lists(
    st.sampled_from([b"a\n", b"  a\r\n", b"\n", b"b", b"c" * 300, b"d\n" * 400, b"e = 1\nf\n" * 900])
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(BLOCKS, BLOCKS, BLOCKS, BLOCKS)
def test_skipping_shared_runs_never_changes_the_counts(start, one, other, end):
    old, new = (b"".join([*start, *middle, *end, *middle]) for middle in (one, other))
    counts = Counter(line.strip() for line in new.split(b"\n"))
    counts.subtract(line.strip() for line in old.split(b"\n"))
    assert edit_between(old, new) == {line: count for line, count in counts.items() if line and count}
