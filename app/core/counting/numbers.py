"""Coverage, rates and costs, from how many runs and records have which traits."""

from decimal import Decimal

from msgspec import Struct

from app.core.counting import traits
from app.core.counting.counts import COSTED, Counts
from app.core.counting.rates import Interval, Rate
from app.core.money import to_usd


class PullCounts(Struct):
    open: int
    merged: int
    """The reverted are among them."""
    closed: int
    reverted: int

    @property
    def kept(self) -> Rate:
        return Rate(self.merged - self.reverted, self.merged + self.closed)


class Numbers(Struct, kw_only=True):
    runs: int
    labeled: int
    reported: int
    rule: int
    inferred: int
    eval: int
    unlabeled: int
    provisional: int
    mature: int
    summary: str
    confirmed_outcomes: int
    """Records with a Reported success."""
    mature_confirmed_outcomes: int
    reported_outcomes: int
    """Records with a Reported label."""
    success_rate: float | None
    success_rate_interval: Interval | None
    estimated_successes: int
    estimated_outcomes: int
    estimated_success_rate: float | None
    estimated_success_rate_interval: Interval | None
    pull_requests: PullCounts
    kept_rate: float | None
    kept_rate_interval: Interval | None
    reverts_awaiting: int
    """Pull requests that an admin's confirmation would turn into failures."""
    reported_successes_reverted: int
    cost_usd: Decimal | None
    unpriced_runs: int
    cost_per_confirmed_outcome: Decimal | None
    cost_per_confirmed_outcome_interval: tuple[Decimal, Decimal] | None
    """The same cost, spread over the ends of the interval of the share of priced records that succeed."""
    cost_per_mature_outcome: Decimal | None
    judge_agreed: int
    judge_compared: int
    judge_agreement: float | None
    judge_agreement_interval: Interval | None

    @property
    def has_pull_requests(self) -> bool:
        return bool(self.pull_requests.open or self.pull_requests.kept.total)

    @property
    def success(self) -> Rate:
        return Rate(self.confirmed_outcomes, self.reported_outcomes)

    @property
    def estimate(self) -> Rate:
        return Rate(self.estimated_successes, self.estimated_outcomes)

    @property
    def headline(self) -> Rate:
        """The kept rate where there are pull requests, and otherwise the success rate."""
        return self.pull_requests.kept if self.has_pull_requests else self.success


def numbers_of(counts: Counts) -> Numbers:
    n = counts.having
    labeled = n[traits.REPORTED] + n[traits.RULE] + n[traits.INFERRED] + n[traits.EVAL]
    success = _of_both(n[traits.SUCCEEDED], n[traits.FAILED])
    estimate = _of_both(n[traits.ESTIMATED_SUCCESS], n[traits.ESTIMATED_FAILURE])
    agreement = _of_both(n[traits.JUDGE_AGREED], n[traits.JUDGE_DISAGREED])
    pulls = PullCounts(n[traits.OPEN], n[traits.MERGED], n[traits.CLOSED], n[traits.REVERTED])
    cost = to_usd(counts.cost) if n[traits.PRICED] else None
    return Numbers(
        runs=n[traits.RUN],
        labeled=labeled,
        reported=n[traits.REPORTED],
        rule=n[traits.RULE],
        inferred=n[traits.INFERRED],
        eval=n[traits.EVAL],
        unlabeled=n[traits.RUN] - labeled,
        provisional=n[traits.PROVISIONAL],
        mature=labeled - n[traits.PROVISIONAL],
        summary=_summary(labeled, n[traits.RUN]),
        confirmed_outcomes=success.hits,
        mature_confirmed_outcomes=n[traits.SUCCEEDED | traits.SETTLED],
        reported_outcomes=success.total,
        success_rate=success.value,
        success_rate_interval=success.interval,
        estimated_successes=estimate.hits,
        estimated_outcomes=estimate.total,
        estimated_success_rate=estimate.value,
        estimated_success_rate_interval=estimate.interval,
        pull_requests=pulls,
        kept_rate=pulls.kept.value,
        kept_rate_interval=pulls.kept.interval,
        reverts_awaiting=n[traits.FLAGGED],
        reported_successes_reverted=n[traits.OVERRULED],
        cost_usd=cost,
        unpriced_runs=n[traits.RUN] - n[traits.PRICED],
        cost_per_confirmed_outcome=_each(cost, n[COSTED]),
        cost_per_confirmed_outcome_interval=_cost_interval(cost, Rate(n[COSTED], n[traits.HAS_PRICE])),
        cost_per_mature_outcome=_each(cost, n[COSTED | traits.SETTLED]),
        judge_agreed=agreement.hits,
        judge_compared=agreement.total,
        judge_agreement=agreement.value,
        judge_agreement_interval=agreement.interval,
    )


def _of_both(hits: int, misses: int) -> Rate:
    return Rate(hits, hits + misses)


def _summary(labeled: int, runs: int) -> str:
    if not runs:
        return "No runs to measure yet"
    return f"Outcome coverage: {labeled:,} of {runs:,} runs have an outcome ({round(100 * labeled / runs)}%)."


def _each(cost: Decimal | None, outcomes: int) -> Decimal | None:
    return _spread(cost, outcomes) if cost is not None and outcomes else None


def _cost_interval(cost: Decimal | None, succeeded: Rate) -> tuple[Decimal, Decimal] | None:
    if cost is None or not succeeded.hits or (ends := succeeded.interval) is None:
        return None
    return _spread(cost, ends[1] * succeeded.total), _spread(cost, ends[0] * succeeded.total)


def _spread(cost: Decimal, outcomes: float) -> Decimal:
    return to_usd(round(cost.scaleb(9) / Decimal(outcomes)))
