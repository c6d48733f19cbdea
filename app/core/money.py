"""Money is stored as whole billionths of a dollar, so that sums are exact."""

from decimal import Decimal

BILLION = 10**9
MAX_COST_USD = 1_000_000


def to_billionths(usd: Decimal) -> int:
    return round(min(usd, Decimal(MAX_COST_USD)) * BILLION)


def to_usd(billionths: int) -> Decimal:
    return Decimal(billionths) / BILLION
