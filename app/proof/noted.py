"""Notes in a git cache which files the recent landings changed, so that a proof compares only new trees.

Two commit ids fix what lies between them, so a note is never out of date.
"""

import zlib
from contextlib import suppress

import msgspec

from app.proof.git import Git
from app.proof.store import Changes, Span

_FILE = "upheld-changes"
_MOST_FILES_EACH = 1000


def recall_changes(git: Git) -> dict[Span, Changes]:
    """Nothing, if the note is missing or fails its checksum."""
    try:
        packed = zlib.decompress((git.folder / _FILE).read_bytes())
        return msgspec.msgpack.decode(packed, type=dict[Span, Changes])
    except (OSError, zlib.error, msgspec.DecodeError):
        return {}


def note_changes(git: Git, compared: dict[Span, Changes]) -> None:
    kept = {span: changes for span, changes in compared.items() if len(changes) <= _MOST_FILES_EACH}
    with suppress(OSError):
        # Packing ids would take as long as comparing the trees again, so zlib gives only its checksum.
        (git.folder / _FILE).write_bytes(zlib.compress(msgspec.msgpack.encode(kept), level=0))
