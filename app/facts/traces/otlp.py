"""Reads an OTLP request, in protobuf or JSON, into spans."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from msgspec import Struct
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from app.core.errors import Refusal, TooLarge
from app.core.inputs import MAX_AHEAD
from app.core.json_size import require_few_values
from app.core.money import BILLION
from app.core.traces.protobuf_pieces import Cutter
from app.core.traces.span_attributes import CLAUDE_PROMPT, KEY_PREFIX, ROOT_ONLY, WANTED, RawSpan, SpanReader
from app.core.traces.spans import Span
from app.facts.prices import price

MAX_SPANS = 20_000
MAX_WARNINGS = 10
MAX_NESTING = 30
MAX_JSON_VALUES = 4_000_000
MAX_RESOURCE_MB = 32

# The numbers of the fields on the way down to a span.
_GROUP, _RESOURCE, _SCOPE, _SPAN = 1, 1, 2, 2
_WANTED_ON_ROOT = WANTED | ROOT_ONLY
_TRACE_ID = re.compile("(?!0+$)[0-9a-f]{32}")
_SPAN_ID = re.compile("(?!0+$)[0-9a-f]{16}")

_Group = tuple[Any, int, Iterable[Any]]
"""A resource, how many spans it has, and those."""


@dataclass
class Reading:
    spans: list[Span] = field(default_factory=list)
    rejected: int = 0
    warnings: dict[str, None] = field(default_factory=dict)

    def reject(self, count: int, why: str) -> None:
        self.rejected += count
        self.warn(why)

    def warn(self, text: str) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings[text] = None


def read_spans(body: bytes, *, is_json: bool, github_hosts: frozenset[str], now: datetime) -> Reading:
    reading, reader = Reading(), SpanReader(price, github_hosts, now)
    as_hex: Callable[[Any], str] = str.lower if is_json else bytes.hex
    latest = (now + MAX_AHEAD).timestamp() * BILLION
    try:
        for raw in _raw_spans(_json_groups(body) if is_json else _protobuf_groups(body), as_hex):
            if raw is None:
                reading.reject(
                    1, "A trace id takes 16 bytes and a span id 8, not all zero, and in JSON as hex."
                )
            elif not (0 <= raw.start <= latest and 0 <= raw.end <= latest):
                reading.reject(1, "A span's times are at most 5 minutes ahead. Check the sender's clock.")
            else:
                reading.spans.append(reader.read(raw))
    except DecodeError as problem:
        raise Refusal(
            "The body is not an OTLP trace request in protobuf. Check its Content-Type."
        ) from problem
    for name, why in reader.warnings.items():
        reading.warn(f"{name} was left out: {why}.")
    return reading


def _raw_spans(groups: Iterable[_Group], as_hex: Callable[[Any], str]) -> Iterator[RawSpan | None]:
    repeated = 0
    for given, count, spans in groups:
        resource = _attributes(given.attributes, _WANTED_ON_ROOT) if given else {}
        if (repeated := repeated + count * len(repr(resource))) > MAX_RESOURCE_MB << 20:
            raise TooLarge(
                f"A resource's attributes count once for each of its spans, up to {MAX_RESOURCE_MB} MB in "
                "one call. Send smaller batches, or put record keys and text on the root span."
            )
        for span in spans:
            yield _raw_span(span, resource, as_hex)


def _raw_span(span: Any, resource: dict[str, object], as_hex: Callable[[Any], str]) -> RawSpan | None:
    trace_id, span_id = as_hex(span.trace_id), as_hex(span.span_id)
    parent_id = as_hex(span.parent_span_id) if span.parent_span_id else ""
    has_parent = bool(parent_id.strip("0"))
    if not _TRACE_ID.fullmatch(trace_id) or not _SPAN_ID.fullmatch(span_id):
        return None
    if has_parent and not _SPAN_ID.fullmatch(parent_id):
        return None
    name = span.name or ""
    is_root = not has_parent or name == CLAUDE_PROMPT
    return RawSpan(
        trace_id,
        span_id,
        parent_id if has_parent and parent_id != span_id else None,
        name,
        span.start_time_unix_nano or 0,
        span.end_time_unix_nano or 0,
        _attributes(span.attributes, _WANTED_ON_ROOT if is_root else WANTED),
        resource,
        is_root,
        _error(span) if is_root else None,
    )


def _error(span: Any) -> str | None:
    if not span.status or span.status.code not in (2, "STATUS_CODE_ERROR"):
        return None
    if span.status.message:
        return str(span.status.message)
    for event in reversed(span.events or ()):
        said = _attributes(event.attributes, frozenset({"exception.message"}))
        if message := said.get("exception.message"):
            return str(message)
    return "The root span ended with an error."


def _attributes(pairs: Iterable[Any] | None, wanted: frozenset[str]) -> dict[str, object]:
    return {
        name: _plain(pair.value)
        for pair in pairs or ()
        if (name := pair.key) in wanted or name.startswith(KEY_PREFIX)
    }


def _plain(value: Any, depth: int = 0) -> object:
    kind = value.WhichOneof("value") if value and depth < MAX_NESTING else None
    if kind in ("string_value", "int_value", "double_value", "bool_value"):
        return getattr(value, kind)
    if kind == "array_value":
        return [_plain(one, depth + 1) for one in value.array_value.values or ()]
    if kind == "kvlist_value":
        return {pair.key: _plain(pair.value, depth + 1) for pair in value.kvlist_value.values or ()}
    return None


def _protobuf_groups(body: bytes) -> Iterator[_Group]:
    """Spans are parsed one at a time, so that memory holds only what is read from them."""
    cutter, count = Cutter(), 0
    groups: list[tuple[bytearray, list[memoryview]]] = []
    for group in cutter.numbered(memoryview(body), _GROUP):
        resource, spans = bytearray(), list[memoryview]()
        for number, piece in cutter.pieces(group):
            if number == _RESOURCE:
                resource += piece
            elif number == _SCOPE:
                for span in cutter.numbered(piece, _SPAN):
                    _require_few_spans(count := count + 1)
                    spans.append(span)
        if spans:
            groups.append((resource, spans))
    parse_span = partial(cutter.parse, trace_pb2.Span)
    for resource, spans in groups:
        yield cutter.parse(Resource, memoryview(resource)), len(spans), map(parse_span, spans)


def _json_groups(body: bytes) -> list[_Group]:
    groups: list[_Group] = []
    for group in _decode_json(body).resource_spans or ():
        if spans := [span for scope in group.scope_spans or () for span in scope.spans or ()]:
            groups.append((group.resource, len(spans), spans))
    _require_few_spans(sum(count for _, count, _ in groups))
    return groups


def _require_few_spans(count: int) -> None:
    if count > MAX_SPANS:
        raise TooLarge(f"One call takes at most {MAX_SPANS:,} spans. Send smaller batches.")


def _decode_json(body: bytes) -> Any:
    require_few_values(body, MAX_JSON_VALUES)
    try:
        try:
            return msgspec.json.decode(body or b"{}", type=_Request, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # JavaScript cuts long attributes in the middle of a surrogate pair, which msgspec will not read.
            return msgspec.convert(json.loads(body), _Request, strict=False)
    except (msgspec.DecodeError, ValueError, RecursionError) as problem:
        raise Refusal(f"The body is not an OTLP trace request in JSON: {problem}.") from problem


# Protobuf's own JSON parser takes hex ids for base64.
# These have the shape of its messages, so that one reader serves both.


class _Message(Struct, rename="camel", gc=False):
    pass


class _Value(_Message):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None
    bool_value: bool | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None

    def WhichOneof(self, _group: str) -> str | None:
        for kind in self.__struct_fields__:
            if getattr(self, kind) is not None:
                return kind
        return None


class _Pair(_Message):
    key: str = ""
    value: _Value | None = None


class _Array(_Message):
    values: list[_Value] | None = None


class _Pairs(_Message):
    values: list[_Pair] | None = None


class _Attributed(_Message):
    attributes: list[_Pair] | None = None


class _Status(_Message):
    code: int | str | None = None
    message: str | None = None


class _Span(_Attributed):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: int | None = None
    end_time_unix_nano: int | None = None
    status: _Status | None = None
    events: list[_Attributed] | None = None


class _ScopeSpans(_Message):
    spans: list[_Span] | None = None


class _ResourceSpans(_Message):
    resource: _Attributed | None = None
    scope_spans: list[_ScopeSpans] | None = None


class _Request(_Message):
    resource_spans: list[_ResourceSpans] | None = None
