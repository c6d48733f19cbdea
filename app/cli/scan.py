"""`upheld scan`: the reverts in a local clone, with no App and no database."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.proof.scan import Scan


def scan(
    path: Annotated[Path, typer.Argument(help="A clone, or a folder inside one.")] = Path(),
    branch: Annotated[str, typer.Option(metavar="REF", help="The branch, tag or commit to scan.")] = "HEAD",
    limit: Annotated[
        int, typer.Option(min=1, max=10**8, help="How many first-parent commits to scan.")
    ] = 4000,
    window_days: Annotated[
        int, typer.Option(min=0, max=365, help="How long after a landing its revert still counts.")
    ] = 7,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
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
