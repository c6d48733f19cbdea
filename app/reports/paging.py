"""Lists come in pages, which a cursor continues."""

import base64
from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from pydantic import Field

from app.core.errors import Invalid
from app.core.inputs import MAX_BATCH, Input, Text, Whole

T = TypeVar("T")
Position = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Page(msgspec.Struct, Generic[T]):
    items: list[T]
    next_cursor: str | None


class Paged(Input):
    cursor: Text | None = None
    limit: Annotated[int, Field(ge=1, le=MAX_BATCH), Whole] = 100


def write_cursor(place: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(place)).decode().rstrip("=")


def read_cursor(cursor: str, shape: Any) -> Any:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(f"{cursor}=="), type=shape)
    except (ValueError, msgspec.DecodeError):
        raise Invalid("cursor: is not one that this list gave. Pass next_cursor as it came.") from None


def page_of(items: Sequence[T], paged: Paged) -> Page[T]:
    """A page of a list that is short enough to load whole."""
    start = read_cursor(paged.cursor, Position) if paged.cursor else 0
    end = start + paged.limit
    return Page(list(items[start:end]), write_cursor(end) if end < len(items) else None)
