"""Fuzzes the reading of OTLP JSON: `python -m bench.fuzz.otlp_json -max_total_time=600`.

A body is either refused, or gives spans whose summary can be stored and read back.
"""

import sys
from datetime import UTC, datetime

import atheris
import msgspec

with atheris.instrument_imports(include=["app"]):
    from app.core.errors import Refusal
    from app.core.keys import read_key
    from app.core.text import MAX_NAME, storable
    from app.core.traces.span_attributes import KEY_PREFIX, ROOT_ONLY, WANTED
    from app.core.traces.spans import SpanTree, Summary
    from app.facts.traces.otlp import read_spans

from tests import otlp

NOW = datetime(2027, 1, 1, tzinfo=UTC)
NAMES = [
    *sorted(WANTED | ROOT_ONLY),
    *(KEY_PREFIX + name for name in ("github_pr", "github_branch", "a", "")),
]
WORDS = [
    "gpt-4o",
    "claude-code",
    "https://github.com/acme/shop",
    "acme/shop#1",
    "true",
    "12",
    "NaN",
    "1e999",
    "/",
]


def some_value(source, depth=0):
    makers = [
        lambda: source.PickValueInList(WORDS) + source.ConsumeUnicode(source.ConsumeIntInRange(0, 3)),
        lambda: source.ConsumeUnicode(source.ConsumeIntInRange(0, 40)),
        lambda: source.ConsumeInt(source.ConsumeIntInRange(1, 12)),
        source.ConsumeFloat,
        source.ConsumeBool,
        lambda: [some_value(source, depth + 1) for _ in range(2 * (depth < 3))],
        lambda: {source.ConsumeUnicode(2): some_value(source, depth + 1) for _ in range(depth < 3)},
    ]
    return source.PickValueInList(makers)()


def some_attributes(source):
    return {source.PickValueInList(NAMES): some_value(source) for _ in range(source.ConsumeIntInRange(0, 6))}


def some_body(source):
    """A well-formed request with wild attributes, and now and then some bytes of it overwritten."""
    spans = [
        otlp.span(source.ConsumeIntInRange(1, 4), source.ConsumeIntInRange(0, 4), some_attributes(source))
        for _ in range(source.ConsumeIntInRange(1, 4))
    ]
    body = bytearray(otlp.as_json(otlp.request(*spans, resource=some_attributes(source))))
    for _ in range(max(source.ConsumeIntInRange(-4, 3), 0)):
        at = source.ConsumeIntInRange(0, len(body))
        body[at : at + source.ConsumeIntInRange(0, 30)] = source.ConsumeBytes(source.ConsumeIntInRange(0, 8))
    return bytes(body)


def check(data):
    body = some_body(atheris.FuzzedDataProvider(data))
    try:
        reading = read_spans(body, is_json=True, github_hosts=frozenset({"github.com"}), now=NOW)
    except Refusal as refusal:
        str(refusal).encode()
        return
    tree = SpanTree()
    for span in reading.spans:
        tree.add(span)
        assert all(text == storable(text) for text in (span.input or "", span.output or ""))
    while tree.to_mark:
        tree.climb()
    summary = tree.gained
    assert msgspec.json.decode(msgspec.json.encode(summary), type=Summary) == summary
    assert all(text == storable(text) for text in [*reading.warnings, *map(summary.value, summary.claims)])
    assert summary.cost is None or 0 <= summary.cost < 2**63
    for name in filter(None, map(summary.value, ("run_id", "agent"))):
        assert "/" not in name and len(name) <= MAX_NAME
    assert all(time <= NOW.replace(minute=6) for time in map(summary.time, ("first", "ended")) if time)
    assert all(read_key(*record_key) == record_key for record_key in summary.all_record_keys())


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=600", *sys.argv[1:]], check)
    atheris.Fuzz()
