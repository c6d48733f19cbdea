"""Counts a protobuf's nested messages before it is parsed. An empty one takes fifty times its two bytes."""

from collections.abc import Iterator, Sequence

_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def walk(body: memoryview, path: Sequence[int]) -> Iterator[bool]:
    """Yields for each field on the way down these field numbers whether it is one at the path's end.

    Raises ValueError for what is not protobuf.
    """
    at = 0
    while at < len(body):
        tag, at = _varint(body, at)
        wire_type, wanted = tag & 7, tag == path[0] << 3 | _DELIMITED
        yield wanted and len(path) == 1
        if wire_type == _DELIMITED:
            size, at = _varint(body, at)
            if wanted and len(path) > 1:
                yield from walk(body[at : at + size], path[1:])
            at += size
        elif wire_type == _VARINT:
            _, at = _varint(body, at)
        elif wire_type in _FIXED_BYTES:
            at += _FIXED_BYTES[wire_type]
        else:
            raise ValueError("unknown wire type")


def _varint(body: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(body[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError("unfinished number")
