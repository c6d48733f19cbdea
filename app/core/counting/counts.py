"""What is counted, and how a great many small counts are added up quickly."""

import struct
from collections.abc import Sequence
from functools import cache

from app.core.counting import traits

COSTED = traits.SUCCEEDED | traits.HAS_PRICE
COUNTED = {
    "runs": traits.RUN,
    "reported": traits.REPORTED,
    "rule": traits.RULE,
    "inferred": traits.INFERRED,
    "eval": traits.EVAL,
    "provisional": traits.PROVISIONAL,
    "priced": traits.PRICED,
    "no_key": traits.NO_KEY,
    "unread": traits.UNREAD,
    "no_outcome": traits.NO_OUTCOME,
    "overruled": traits.OVERRULED,
    "judge_agreed": traits.JUDGE_AGREED,
    "judge_disagreed": traits.JUDGE_DISAGREED,
    "succeeded": traits.SUCCEEDED,
    "succeeded_settled": traits.SUCCEEDED | traits.SETTLED,
    "failed": traits.FAILED,
    "estimated_successes": traits.ESTIMATED_SUCCESS,
    "estimated_failures": traits.ESTIMATED_FAILURE,
    "with_price": traits.HAS_PRICE,
    "costed": COSTED,
    "costed_settled": COSTED | traits.SETTLED,
    "open": traits.OPEN,
    "closed": traits.CLOSED,
    "merged": traits.MERGED,
    "reverted": traits.REVERTED,
    "flagged": traits.FLAGGED,
    "stranded": traits.STRANDED,
}
"""Each count's name, and the traits that a run or a record must all have to be in it."""
SUMS = (*COUNTED, "cost")

Packed = int
"""All the `SUMS` side by side in one integer, so that one addition moves them all. Any may be negative."""
_FIELDS = struct.Struct(f"<{len(COUNTED)}i")
_COST_BIT = 8 * _FIELDS.size
_SIGNS = int.from_bytes(_FIELDS.pack(*[-(2**31)] * len(COUNTED)), "little")
_COUNTS = (1 << _COST_BIT) - 1


class Counts:
    """For each trait, how many have it; and what the runs cost."""

    def __init__(self, sums: Sequence[int] = (0,) * len(SUMS)) -> None:
        self.having = dict(zip(COUNTED.values(), sums, strict=False))
        self.cost = int(sums[-1])


@cache
def one_with(found: int) -> Packed:
    return int.from_bytes(_FIELDS.pack(*(found & needed == needed for needed in COUNTED.values())), "little")


def costing(cost: int) -> Packed:
    return cost << _COST_BIT


def unpacked(packed: Packed) -> tuple[int, ...]:
    # Raised by half its range, no count borrows from the next. Flipping that bit back gives its sign.
    raised = packed + _SIGNS
    counts = ((raised ^ _SIGNS) & _COUNTS).to_bytes(_FIELDS.size, "little")
    return *_FIELDS.unpack(counts), raised >> _COST_BIT
