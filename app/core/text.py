"""Makes users' text storable, and words counts."""

import re

MAX_NAME = 256
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace what PostgreSQL or UTF-8 cannot hold: NUL and lone surrogates."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def cut_to_bytes(text: str, limit: int) -> str:
    """The start of the text that fits the limit in UTF-8."""
    return text if len(text) * 4 <= limit else text.encode()[:limit].decode(errors="ignore")


def counted(count: float, noun: str) -> str:
    number = f"{int(count):,}" if count == int(count) else f"{count:g}"
    return f"{number} {noun}" if count == 1 else f"{number} {noun}s"
