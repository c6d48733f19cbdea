"""Names the kind of a revert from what it says and what replaying it shows."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from app.core.github import RevertKind
from app.core.reverts.edits import Overlap
from app.core.reverts.references import Reference
from app.core.text import counted

NEARLY_ALL = 0.9


class Replay(Enum):
    """Undoing the whole target on the tree before the landing, compared with the tree after it."""

    MATCHES = auto()
    DIFFERS = auto()
    CONFLICTS = auto()


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: RevertKind | None
    """None when verified."""
    reason: str
    share_undone: float | None = None
    leftover_paths: tuple[str, ...] = ()


def is_firm(references: Collection[Reference]) -> bool:
    """Whether a tool named the target in the landing, or in its pull request's title, body or branch."""
    return any(reference.by_tool and not reference.inner for reference in references)


def nearly_exact(overlap: Overlap) -> bool:
    """Nine tenths of the target are undone, and little else is changed."""
    return overlap.share >= NEARLY_ALL and overlap.other_lines <= max(2, overlap.target_lines // 4)


def replayed(references: Collection[Reference], *, cherry_picked: bool = False, others: int = 0) -> Verdict:
    """The verdict when the replay matches, alone or in a group with `others` more targets."""
    undoing = f"Undoing the target and {counted(others, 'other')}" if others else "Undoing the target"
    proof = f"{undoing} gives exactly this landing's tree"
    if cherry_picked or any(reference.cherry_picked for reference in references):
        return Verdict(RevertKind.CHERRY_PICKED, f"{proof}, but it is marked as cherry-picked", 1.0)
    if any(reference.by_tool for reference in references):
        return Verdict(None, f"{proof}, and a tool wrote the reference", 1.0)
    naming = "the reference is hand-written" if references else "nothing names the target"
    return Verdict(RevertKind.MANUAL, f"{proof}, but {naming}", 1.0)


def unprovable(references: Collection[Reference], why: str) -> Verdict | None:
    """The verdict when the proof can never be carried out."""
    if not any(reference.by_tool for reference in references):
        return None
    return Verdict(RevertKind.UNPROVEN, f"Names the target, but {why}")


def not_replayed(
    references: Collection[Reference], overlap: Overlap, replay: Replay, *, cherry_picked: bool = False
) -> Verdict | None:
    """The verdict when the replay does not match, or None if this is no revert.

    Without references, the landing's title speaks of reverting and the target was found by content.
    """
    if not overlap.undone:
        if not is_firm(references):
            return None
        return Verdict(RevertKind.UNPROVEN, "Names the target, but undoes none of its lines", 0.0)
    amount = f"undoes {overlap.undone:,} of its {counted(overlap.target_lines, 'line')}"
    if overlap.other_lines:
        amount += f" and changes {counted(overlap.other_lines, 'other line')}"
    if cherry_picked or any(reference.cherry_picked for reference in references):
        kind, reason = (
            RevertKind.CHERRY_PICKED,
            f"Is marked as cherry-picked; against the target, it {amount}",
        )
    elif not references:
        kind, reason = (
            RevertKind.PARTIAL,
            f"Speaks of reverting, names no target, and fits this one: {amount}",
        )
    elif replay is Replay.CONFLICTS and nearly_exact(overlap):
        kind, reason = RevertKind.CONFLICTED, f"Names the target and {amount}, but the replay conflicts"
    elif overlap.undone == overlap.target_lines:
        more = "" if overlap.other_lines else ", but differs from the replay in order or spacing"
        kind, reason = RevertKind.MIXED, f"Names the target and {amount}{more}"
    else:
        kind, reason = RevertKind.PARTIAL, f"Names the target and {amount}"
    return Verdict(kind, reason, overlap.share, overlap.leftover_paths)


NO_TARGET = Verdict(
    RevertKind.PARTIAL, "Says that it reverts, but names no target and fits no recent landing"
)
FORCED_OFF = Verdict(RevertKind.FORCE_PUSH, "A force push took the merged work off the branch", 1.0)
