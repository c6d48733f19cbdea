"""Shows a scan to a person: each revert, a summary, and the share reverted for each author."""

import re
from collections import Counter
from datetime import timedelta
from statistics import median

from humanize import naturaldelta
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from app.proof.landings import Landing, committed_at
from app.proof.report import Row
from app.proof.scan import Scan

_AUTHORS_SHOWN = 15
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def show(scan: Scan, rows: list[Row], window_days: int) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 140)
    if rows:
        console.print(_reverts(rows))
    for line in _summary(scan, rows, window_days):
        console.print(line)
    if rows:
        console.print(_authors(scan, rows))


def _reverts(rows: list[Row]) -> Table:
    table = _table("Commit", "Verdict", "Target", "After", "Undone")
    table.add_column("Subject", no_wrap=True, ratio=1)
    table.expand = True
    for row in rows:
        table.add_row(
            row.commit[:10],
            Text(row.kind or "verified", style="yellow" if row.kind else "bold red"),
            f"#{row.target_pr}" if row.target_pr else (row.target_commit or "unknown")[:10],
            "" if row.seconds_to_revert is None else _duration(row.seconds_to_revert),
            _percent(row.share_undone),
            _plain(row.subject),
        )
    return table


def _summary(scan: Scan, rows: list[Row], window_days: int) -> list[str]:
    first, last = (committed_at(scan.landings[end].tip).date() for end in (-1, 0))
    lines = [f"Landings: {len(scan.landings):,}, from {first} to {last}"]
    if not rows:
        return [*lines, "No reverts found."]
    verified = [row for row in rows if not row.kind]
    kinds = Counter(row.kind for row in rows if row.kind)
    by_kind = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    lines.append(
        f"Verified reverts: {len(verified):,} (a tool named the target, and undoing it gives the same tree)"
    )
    lines.append(
        f"Unresolved: {kinds.total():,}" + (f" ({by_kind}); --json gives each one's reason" if kinds else "")
    )
    if verified:
        typical = _duration(median(row.seconds_to_revert or 0 for row in verified))
        inside = sum(bool(row.in_window) for row in verified)
        lines.append(
            f"Time to a verified revert: median {typical}; "
            f"{inside:,} of {len(verified):,} inside the {window_days}-day window"
        )
    return lines


def _authors(scan: Scan, rows: list[Row]) -> Table:
    verified = {row.target_commit for row in rows if not row.kind}
    unresolved = {row.target_commit for row in rows} - verified
    landed = Counter(map(_author, scan.landings))
    reverted, flagged = (
        Counter(_author(each) for each in scan.landings if each.tip.id in tips)
        for tips in (verified, unresolved)
    )
    busiest = [author for author, _ in landed.most_common(_AUTHORS_SHOWN)]
    shown = {*busiest, *reverted, *(author for author in landed if author.endswith("[bot]"))}
    table = _table("Author", "Landings", "Reverted", "Share reverted", "Unresolved")
    for column in table.columns[1:]:
        column.justify = "right"
    for author in sorted(shown, key=lambda author: (-reverted[author], -landed[author], author)):
        share = f"{reverted[author] / landed[author]:.1%}"
        table.add_row(
            _plain(author), f"{landed[author]:,}", f"{reverted[author]:,}", share, f"{flagged[author]:,}"
        )
    if others := len(landed) - len(shown):
        table.caption = f"Other authors, none with a verified revert: {others:,}"
    return table


def _author(landing: Landing) -> str:
    """A merge commit's own author is whoever pressed the button, so ask the commits that it merged."""
    authors = Counter(commit.author for commit in landing.merged or landing.commits)
    return authors.most_common(1)[0][0]


def _table(*headers: str) -> Table:
    return Table(*(Column(header, no_wrap=True) for header in headers), box=box.SIMPLE_HEAD, pad_edge=False)


def _duration(seconds: float) -> str:
    return naturaldelta(timedelta(seconds=seconds))


def _percent(share: float | None) -> str:
    """Never rounds to all or nothing."""
    if share is None:
        return ""
    return "<1%" if 0 < share < 0.01 else f"{int(share * 100)}%"


def _plain(text: str) -> Text:
    """A commit's text must not steer the terminal."""
    return Text(_CONTROL.sub(" ", text))
