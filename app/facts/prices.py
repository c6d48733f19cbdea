"""What a model call cost, from the price list that genai-prices bundles."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# These serve open models on the team's own machines, where a hosted price for the same model would be wrong.
SELF_HOSTED = frozenset({"llama.cpp", "llamacpp", "lmstudio", "ollama", "vllm"})

Tariff = Callable[[int, int, int, int, datetime], Decimal]


def price(
    model: str,
    input_tokens: int,
    output_tokens: int,
    *,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
    provider: str | None = None,
    at: datetime,
) -> Decimal | None:
    """The cost in US dollars, or None for an unknown model. `input_tokens` includes the cached ones."""
    tariff = _tariff(model, provider)
    if tariff is None:
        return None
    cached = cache_read_tokens + cache_write_tokens
    if cached > input_tokens:
        # Anthropic's API leaves cached tokens out of its input count, and some senders pass that on.
        input_tokens += cached
    return tariff(input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, at)


@lru_cache(maxsize=1024)
def _tariff(name: str, provider: str | None) -> Tariff | None:
    """`calc_price` validates the model's price list on every call, which takes longer than storing a span."""
    from genai_prices.types import calc_unit_price

    model = _find_model(name.strip().lower(), (provider or "").strip().lower())
    if model is None:
        return None

    def tariff(read: int, written: int, cache_read: int, cache_write: int, at: datetime) -> Decimal:
        rates = vars(model.get_prices(at))
        total = calc_unit_price(rates.get("requests_kcount"), 1, read, 1000)
        uncached = read
        for rate, count in (("cache_read_mtok", cache_read), ("cache_write_mtok", cache_write)):
            if count and rates.get(rate) is not None:
                total += calc_unit_price(rates[rate], count, read, 1_000_000)
                uncached -= count
        total += calc_unit_price(rates.get("input_mtok"), uncached, read, 1_000_000)
        return total + calc_unit_price(rates.get("output_mtok"), written, read, 1_000_000)

    return tariff


def _find_model(name: str, provider: str) -> ModelInfo | None:
    """Asks the provider named, then the one in `provider/model`, then the model's maker.

    The provider named is often only the client library that spoke to a gateway.
    """
    from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

    providers = get_snapshot().providers
    prefix, bare = "", name
    for separator in "/:":
        first, found, rest = name.partition(separator)
        if found and (first in SELF_HOSTED or find_provider_by_id(providers, first)):
            prefix, bare = first, rest
            break
    if {provider, prefix} & SELF_HOSTED:
        return None
    sellers = [
        (find_provider_by_id(providers, provider), name),
        (find_provider_by_id(providers, prefix), bare),
        *((maker, bare) for maker in providers if maker.model_match and maker.model_match.is_match(bare)),
    ]
    for seller, reference in sellers:
        if seller and (model := seller.find_model(reference, all_providers=providers)):
            return model
    return None
