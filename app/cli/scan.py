"""`upheld scan`: the reverts in a local clone, with no App and no database."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from app.proof.scan import Scan


@click.command(context_settings={"show_default": True})
@click.argument("path", type=Path, default=".", help="A clone, or a folder inside one.")
@click.option("--branch", default="HEAD", metavar="REF", help="The branch, tag or commit to scan.")
@click.option(
    "--limit", type=click.IntRange(1, 10**8), default=4000, help="How many first-parent commits to scan."
)
@click.option(
    "--window-days",
    type=click.IntRange(0, 365),
    default=7,
    help="How long after a landing its revert still counts.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def scan(path: Path, branch: str, limit: int, window_days: int, as_json: bool) -> None:
    """Find and prove the reverts in a local clone. Needs no set-up, and writes nothing into it."""
    # Nearly all that a scan makes lives until it ends, so looking for garbage only costs time.
    gc.disable()
    from app.proof.report import as_object, rows_of

    found = _scan_with_progress(path, branch, limit)
    gc.freeze()
    rows = rows_of(found, window_days)
    if as_json:
        print(json.dumps(as_object(found, rows)))
    else:
        from app.cli.scan_tables import show

        show(found, rows, window_days)


def _scan_with_progress(path: Path, branch: str, limit: int) -> "Scan":
    from app.proof.scan import scan as scan_clone

    if not sys.stderr.isatty():
        return scan_clone(path, branch, limit)

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Reading history", total=None)

        def advance(done: int, total: int) -> None:
            progress.update(task, description="Replaying reverts", completed=done, total=total)

        return scan_clone(path, branch, limit, advance)
