import json
import random
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from google.protobuf.wrappers_pb2 import BytesValue

from app.core.errors import Refusal, TooLarge
from app.core.money import BILLION
from app.core.traces.spans import SpanTree, Summary
from app.facts.traces.otlp import read_spans
from tests.otlp import GPT_4O, START, as_json, as_protobuf, pairs, request, span, trace_id

NOW = datetime(2027, 1, 1, tzinfo=UTC)
CALL = Decimal("0.0035")
SHOP = {"vcs.repository.url.full": "https://github.com/Acme/shop"}


def read_body(body, is_json=True):
    return read_spans(body, is_json=is_json, github_hosts=frozenset({"github.com"}), now=NOW)


def read(*spans, resource=None):
    message = request(*spans, resource=resource)
    reading = read_body(as_json(message))
    assert read_body(as_protobuf(message), is_json=False) == reading
    return reading


def fold(*batches):
    """As the store does it: each batch sees only the stored nodes that it asks for."""
    stored, summary = {}, Summary()
    for batch in batches:
        tree = SpanTree()
        tree.nodes.update({one.id: stored[one.id] for one in batch if one.id in stored})
        for one in batch:
            tree.add(one)
        while tree.to_mark:
            tree.nodes.update({span_id: stored[span_id] for span_id in tree.to_mark & stored.keys()})
            tree.climb()
        stored.update({span_id: tree.nodes[span_id] for span_id in tree.changed})
        summary.absorb(tree.gained)
    return summary


def summary_of(*spans, resource=None):
    return fold(read(*spans, resource=resource).spans)


@pytest.mark.parametrize(
    ("spans", "cost"),
    [
        ([span(1)], None),
        ([span(1, None, GPT_4O)], CALL),
        ([span(1, None, GPT_4O), span(2, 1), span(3, 2, GPT_4O), span(4, 1, GPT_4O)], 2 * CALL),
        ([span(2, 1, GPT_4O), span(2, 1, GPT_4O)], CALL),
        ([span(1, None, GPT_4O), span(2, 1, {"gen_ai.usage.input_tokens": 0})], CALL),
        ([span(1, None, {**GPT_4O, "gen_ai.request.model": "house-model"})], None),
        ([span(1, None, {**GPT_4O, "gen_ai.response.model": "our-deployment"})], CALL),
        ([span(1, None, {**GPT_4O, "gen_ai.usage.input_tokens": "1000"})], CALL),
        ([span(1, None, {**GPT_4O, "gen_ai.usage.cache_read.input_tokens": 400})], Decimal("0.003")),
        ([span(1, None, {"llm.model_name": "gpt-4o", "llm.token_count.prompt": 1000})], Decimal("0.0025")),
        ([span(1, None, {"llm.cost.total": 0.5}), span(2, 1, {"llm.cost.total": 0.5})], Decimal("0.5")),
        ([span(1, None, {"model": "gpt-4o", "codex.turn.token_usage.output_tokens": 100})], Decimal("0.001")),
        ([span(1, None, {"gen_ai.request.model": "gpt-4o", "input_tokens": 5})], None),
        ([span(1, None, {"upheld.cost_usd": 0.1}), span(2, 1, {"upheld.cost_usd": "0.2"})], Decimal("0.3")),
        ([span(2, 1, {**GPT_4O, "upheld.cost_usd": 1}), span(3, 1, GPT_4O)], 1 + CALL),
        ([span(1, None, {"upheld.cost_usd": 2}), span(2, 1, GPT_4O)], 2),
        ([span(1, None, {"upheld.cost_usd": 0})], 0),
        ([span(1, 2, GPT_4O), span(2, 1), span(3, 3, GPT_4O)], CALL),
    ],
)
def test_cost(spans, cost):
    assert summary_of(*spans).cost == (cost and cost * BILLION)


def test_a_cost_on_the_resource_counts_once():
    assert summary_of(span(1), span(2, 1, GPT_4O), resource={"upheld.cost_usd": "1.5"}).cost == 1.5 * BILLION


def test_any_order_any_split_and_any_repeats_give_the_same_run():
    dice = random.Random(1)
    for _ in range(100):
        parents = {1: None} | {number: dice.randrange(1, number) for number in range(2, 15)}
        using = {number for number in parents if dice.random() < 0.5}
        spans = read(
            *(
                span(
                    number,
                    parent,
                    {"gen_ai.agent.name": f"a{number}", "upheld.run_id": f"r{dice.random()}"}
                    | {"upheld.outcome.success": dice.random() < 0.5, "upheld.record_key.n": number}
                    | (GPT_4O if number in using else {}),
                    start=dice.randrange(3),
                    end=dice.randrange(3, 6),
                )
                for number, parent in parents.items()
            )
        ).spans
        ancestors = set()
        for number in using:
            while number := parents[number]:
                ancestors.add(number)
        mixed = spans + dice.choices(spans, k=5)
        dice.shuffle(mixed)
        size = dice.randrange(1, 6)

        summary = fold(*(mixed[at : at + size] for at in range(0, len(mixed), size)))

        assert summary == fold(spans)
        assert (summary.cost or 0) == len(using - ancestors) * CALL * BILLION
        assert summary.value("agent") == "a1"


@pytest.mark.parametrize(
    ("spans", "record_keys"),
    [
        ([span(1, None, {"upheld.record_key.ticket": [7, "8"]})], ["7", "8"]),
        ([span(1, None, {**SHOP, "vcs.change.id": "12", "vcs.ref.head.name": "fix"})], ["acme/shop#12"]),
        ([span(1, None, {**SHOP, "vcs.repository.change.id": 12})], ["acme/shop#12"]),
        ([span(1, None, {**SHOP, "vcs.ref.head.name": "refs/heads/a/fix"})], ["acme/shop:a/fix"]),
        ([span(1, None, SHOP), span(2, 1, {"vcs.change.id": "12"})], ["acme/shop#12"]),
        ([span(1, None, {"vcs.change.id": "12"})], []),
        ([span(1, None, {**SHOP, "vcs.change.id": "I8473b"})], []),
    ],
)
def test_record_keys(spans, record_keys):
    assert [record_key.value for record_key in summary_of(*spans).all_record_keys()] == record_keys


@pytest.mark.parametrize(
    ("url", "ours"),
    [
        ("https://github.com/acme/shop.git/", True),
        ("git@github.com:acme/shop.git", True),
        ("ssh://git@github.com:22/acme/shop", True),
        ("https://token:secret@www.GitHub.com/acme/shop", True),
        ("https://gitlab.com/acme/shop", False),
        ("https://github.com/acme", False),
    ],
)
def test_only_a_repository_on_github_gives_a_key(url, ours):
    summary = summary_of(span(1, None, {"vcs.change.id": "12"}), resource={"vcs.repository.url.full": url})
    assert summary.all_record_keys() == [("github_pr", "acme/shop#12")] * ours


@pytest.mark.parametrize(
    ("spans", "outcome"),
    [
        ([span(1, status={"code": 1})], None),
        ([span(1, status={"code": 2})], None),
        ([span(1, None, {"upheld.outcome.success": " False "})], (False, None)),
        ([span(1, None, {"upheld.outcome.success": True, "upheld.outcome.label": "ok"})], (True, "ok")),
        (
            [span(1, None, {"upheld.outcome.success": 1}), span(2, 1, {"upheld.outcome.success": 0})],
            (False, None),
        ),
        ([span(1, None, {"upheld.outcome.label": "ok"})], None),
    ],
)
def test_outcome(spans, outcome):
    assert summary_of(*spans).outcome == outcome


def test_a_session_id_names_the_run_only_for_claude_code():
    chat = span(1, None, {"session.id": "s"})
    assert summary_of(chat).value("run_id") is None
    assert summary_of(chat, resource={"service.name": "claude-code-desktop"}).value("run_id") == "s"


def test_the_roots_text_and_error():
    said = {"gen_ai.input.messages": [{"role": "user"}], "output.value": "a\x00b"}
    events = [{"attributes": pairs({"exception.message": "Out of stock"})}]
    reading = read(span(1, None, said, status={"code": 2}, events=events), span(2, 1, said))
    assert [(one.input, one.output) for one in reading.spans] == [
        ('[{"role": "user"}]', "a\ufffdb"),
        (None, None),
    ]
    assert fold(reading.spans).value("ended") == "Out of stock"


@pytest.mark.parametrize(
    "attribute",
    [
        {"upheld.cost_usd": -1},
        {"upheld.cost_usd": "NaN"},
        {"upheld.cost_usd": True},
        {"gen_ai.usage.input_tokens": 2**62},
        {"upheld.outcome.success": "maybe"},
        {"upheld.run_id": "a/b"},
        {"upheld.record_key.github_pr": "12"},
    ],
)
def test_a_meaningless_attribute_is_left_out_with_a_warning(attribute):
    reading = read(span(1, None, attribute))
    [warning] = reading.warnings
    assert warning.startswith(*attribute)
    assert reading.spans == read(span(1)).spans


@pytest.mark.parametrize(
    "fault",
    [{"traceId": "00" * 16}, {"traceId": "ab"}, {"spanId": ""}, {"endTimeUnixNano": str(2**64 - 1)}],
)
def test_a_bad_span_costs_no_other(fault):
    reading = read({**span(1), **fault}, span(2))
    assert (reading.rejected, [one.id for one in reading.spans]) == (1, ["0000000000000002"])


def test_json_is_read_in_each_spelling_that_senders_use():
    respelled = {
        **span(1),
        "traceId": trace_id(1).upper(),
        "parentSpanId": None,
        "startTimeUnixNano": START,
        "attributes": [{"key": "upheld.cost_usd", "value": {"intValue": 2}}, {"key": "agent.name"}],
        "status": {"code": "STATUS_CODE_UNSET"},
        "unheardOf": [1],
    }
    assert read_body(as_json(request(respelled))) == read(span(1, None, {"upheld.cost_usd": 2}))


def test_half_a_surrogate_pair_is_replaced():
    [root] = read_body(as_json(request(span(1, None, {"input.value": "cut \ud83d"})))).spans
    assert root.input == "cut \ufffd"


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b'{"resourceSpans": 1}', b'{"a":' + b"[" * 100_000])
def test_unreadable_json_is_refused(body):
    with pytest.raises(Refusal, match="not an OTLP trace request"):
        read_body(body)


def test_too_many_spans_are_refused():
    assert read_body(json.dumps(request(*[{}] * 20_000)).encode()).rejected == 20_000
    with pytest.raises(TooLarge, match="20,000 spans"):
        read_body(json.dumps(request(*[{}] * 20_001)).encode())


def inside(body, *path):
    for number in reversed(path):
        body = bytes([number << 3 | 2]) + BytesValue(value=body).SerializeToString()[1:]
    return body


@pytest.mark.parametrize(("path", "field"), [((1,), b"\n"), ((2, 2), b"J"), ((2, 2, 9, 2, 5), b"\n")])
def test_a_flood_of_empty_values_is_refused_in_a_resource_a_span_or_an_array(path, field):
    flood, one_empty_span = inside((field + b"\x00") * 600_000, *path), b"\x12\x02\x12\x00"
    with pytest.raises(TooLarge, match="protobuf fields"):
        read_body(inside(flood + one_empty_span, 1), is_json=False)


def test_a_protobuf_that_is_cut_short_anywhere_is_refused():
    whole = as_protobuf(request(span(1, None, GPT_4O)))
    for length in range(1, len(whole)):
        with pytest.raises(Refusal, match="not an OTLP trace request"):
            read_body(whole[:length], is_json=False)


def test_a_large_resource_is_not_read_again_for_each_of_many_spans():
    resource = {"upheld.record_key.ticket": list(range(1000))}
    assert len(read(span(1), resource=resource).spans[0].summary.record_keys) == 1000
    with pytest.raises(TooLarge, match="once for each of its spans"):
        read_body(as_json(request(*[{}] * 20_000, resource=resource)))


def test_a_large_body_is_counted_before_it_is_parsed():
    large = as_protobuf(request(span(1, None, {"input.value": "x" * 2**20})))
    one_empty_span, unknown_fields = b"\n\x04\x12\x02\x12\x00", b"\x78\x01\x7d1234\x7912345678"
    assert read_body(large + unknown_fields + one_empty_span * 19_999, is_json=False).rejected == 19_999
    for many, limit in ((one_empty_span * 20_000, "20,000 spans"), (b"\n\x00" * 500_001, "protobuf fields")):
        # The last byte would make the parser refuse it as unreadable.
        with pytest.raises(TooLarge, match=limit):
            read_body(large + many + b"\xff", is_json=False)
    with pytest.raises(Refusal, match="not an OTLP trace request"):
        read_body(large + b"\xff", is_json=False)
    with pytest.raises(TooLarge, match="JSON values"):
        read_body(b"[" + b"0," * 4_000_001)
