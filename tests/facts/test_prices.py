from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot

from app.facts.prices import price

AT = datetime(2026, 6, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("gpt-4o", None),
        (" GPT-4o ", "OpenAI"),
        ("gpt-4o-2024-08-06", "az.ai.openai"),
        ("openai/gpt-4o", None),
        ("openai:gpt-4o", None),
        ("openai/gpt-4o", "litellm"),
        ("gpt-4o", "our-gateway"),
        ("gpt-4o", "anthropic"),
    ],
)
def test_a_model_is_found_however_it_is_named(model, provider):
    assert price(model, 1000, 100, provider=provider, at=AT) == Decimal("0.0035")


@pytest.mark.parametrize(
    ("model", "provider"),
    [("house-model", None), ("", None), ("gpt-nonsense", "openai"), ("mistral-large", "ollama")],
)
def test_an_unknown_or_self_hosted_model_has_no_price(model, provider):
    assert price(model, 1000, 100, provider=provider, at=AT) is None


def test_an_input_count_that_leaves_out_the_cache_is_mended():
    assert price("claude-sonnet-4-5", 10, 0, cache_read_tokens=1000, at=AT) == Decimal("0.00033")


def test_every_bundled_model_costs_what_the_library_says():
    compared = 0
    for provider in get_snapshot().providers:
        for model in provider.models:
            if not model.is_match(model.id):
                continue
            for read in (5_000, 600_000):
                cache = {"cache_read_tokens": 700, "cache_write_tokens": 300}
                usage = Usage(input_tokens=read, output_tokens=90, **cache)
                expected = calc_price(usage, model.id, provider_id=provider.id, genai_request_timestamp=AT)
                ours = price(model.id, read, 90, provider=provider.id, at=AT, **cache)
                assert ours == pytest.approx(expected.total_price, abs=Decimal("1e-15")), model.id
                compared += 1
    assert compared > 1000
