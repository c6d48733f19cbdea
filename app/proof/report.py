"""A scan's result as plain rows, and as the object that `--json` prints."""

from dataclasses import asdict, dataclass

from app.core.github import RevertKind
from app.core.reverts.references import own_number
from app.proof.examine import Revert
from app.proof.scan import Scan


@dataclass(frozen=True, slots=True)
class Row:
    commit: str
    target_commit: str | None
    target_pr: int | None
    status: str
    kind: RevertKind | None
    share_undone: float | None
    in_window: bool | None
    seconds_to_revert: int | None
    subject: str
    target_subject: str | None
    reason: str
    leftover_paths: tuple[str, ...]


def rows_of(scan: Scan, window_days: int) -> list[Row]:
    return [_row(revert, window_days) for revert in scan.reverts]


def as_object(scan: Scan, rows: list[Row]) -> dict[str, object]:
    return {"landings": len(scan.landings), "reverts": [asdict(row) for row in rows]}


def _row(revert: Revert, window_days: int) -> Row:
    landing, target, verdict = revert.landing, revert.target, revert.verdict
    seconds = max(0, landing.tip.committed - target.tip.committed) if target else None
    return Row(
        commit=landing.tip.id,
        target_commit=target.tip.id if target else None,
        target_pr=own_number(target.subject) if target else None,
        status="unresolved" if verdict.kind else "verified",
        kind=verdict.kind,
        share_undone=verdict.share_undone,
        in_window=None if seconds is None else seconds <= window_days * 86_400,
        seconds_to_revert=seconds,
        subject=landing.subject,
        target_subject=target.subject if target else None,
        reason=verdict.reason,
        leftover_paths=verdict.leftover_paths,
    )
