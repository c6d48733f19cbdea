"""Cuts a protobuf into pieces that are safe to parse: an empty message grows to thirty times its bytes."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError

from app.core.errors import TooLarge

MAX_FIELDS = 500_000

_CHEAP_TO_PARSE = 1 << 20
_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


class Cutter:
    """Reads one body, and only so many fields of it. Raises DecodeError for what is not protobuf."""

    def __init__(self) -> None:
        self._fields = 0

    def pieces(self, message: memoryview) -> Iterator[tuple[int, memoryview]]:
        """The number and the content of each field that has a length."""
        at = 0
        while at < len(message):
            self._fields += 1
            if self._fields > MAX_FIELDS:
                raise TooLarge(f"body: holds over {MAX_FIELDS:,} protobuf fields. Send less in each call.")
            tag, at = _varint(message, at)
            wire_type = tag & 7
            if wire_type == _DELIMITED:
                size, start = _varint(message, at)
                at = start + size
                yield tag >> 3, message[start:at]
            elif wire_type == _VARINT:
                _, at = _varint(message, at)
            elif wire_type in _FIXED_BYTES:
                at += _FIXED_BYTES[wire_type]
            else:
                raise DecodeError("unknown wire type")
        if at > len(message):
            raise DecodeError("cut short")

    def numbered(self, message: memoryview, wanted: int) -> Iterator[memoryview]:
        return (piece for number, piece in self.pieces(message) if number == wanted)

    def parse(self, message_class: Any, piece: memoryview) -> Any:
        """A large piece is counted first."""
        waiting = [(message_class.DESCRIPTOR, piece)] if len(piece) > _CHEAP_TO_PARSE else []
        while waiting:
            descriptor, message = waiting.pop()
            for number, inner in self.pieces(message):
                if (field := descriptor.fields_by_number.get(number)) and field.message_type and inner:
                    waiting.append((field.message_type, inner))
        return message_class.FromString(bytes(piece))


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    if at < len(message) and message[at] < 0x80:
        return message[at], at + 1
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise DecodeError("unfinished number")
