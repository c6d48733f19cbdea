"""Bounds what a JSON body becomes once parsed. Millions of tiny values take thirty times their bytes."""

from app.core.errors import TooLarge

_CHUNK = 1 << 18


def require_few_values(body: bytes, most: int) -> None:
    if len(body) > most and _marks(body) > most and _marks_outside_strings(body) > most:
        raise TooLarge(f"body: holds over {most:,} JSON values. Send less in each call.")


def _marks(text: bytes) -> int:
    """One of these comes before each value in an array or object."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def _marks_outside_strings(body: bytes) -> int:
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    found = inside = 0
    for start in range(0, len(unescaped), _CHUNK):
        pieces = unescaped[start : start + _CHUNK].split(b'"')
        found += _marks(b"".join(pieces[inside::2]))
        inside = (inside + len(pieces) - 1) % 2
    return found
