"""An export works in short turns, so that a slow destination neither hogs a thread nor repeats much."""

import time

from app.db.tables.exports import Export, exports
from app.db.transactions import Tx

TURN_SECONDS = 3


class Turn:
    def __init__(self) -> None:
        self._ends = time.monotonic() + TURN_SECONDS

    def is_over(self) -> bool:
        return time.monotonic() > self._ends


def advance(tx: Tx, export: Export, position: int) -> bool:
    """Move the export's cursor on. False if the operator has removed the export, or moved it further."""
    behind = (exports.c.id == export.id) & (exports.c.position < position)
    return bool(tx.run(exports.update().where(behind).values(position=position)).rowcount)
