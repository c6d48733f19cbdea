from hypothesis import given
from hypothesis import strategies as st

from app.core.counting import buckets
from app.core.counting.buckets import DAY, HOUR, WEEK
from app.core.counting.counts import COUNTED, costing, one_with, unpacked

HOURS = st.integers(17_750_000, 17_752_000)


@given(st.lists(st.tuples(st.integers(0, 2**28), st.integers(-(10**7), 10**7), st.integers()), max_size=20))
def test_packed_counts_add_up_as_separate_ones_do(moves):
    packed = sum(times * one_with(found) + costing(cost) for found, times, cost in moves)

    counts = [sum(times for found, times, _ in moves if found & mask == mask) for mask in COUNTED.values()]
    assert unpacked(packed) == (*counts, sum(cost for *_, cost in moves))


@given(HOURS, HOURS, HOURS)
def test_an_hour_is_in_one_of_a_periods_buckets_if_it_is_in_the_period(first, end, hour):
    covering = [buckets.bucket(*part) for part in buckets.covering(range(first, end))]

    assert sum(covering.count(buckets.bucket(hour, size)) for size in (WEEK, DAY, HOUR)) == (
        first <= hour < end
    )
    assert len(covering) <= 2 * (23 + 6) + max(0, end - first) // WEEK


@given(st.lists(HOURS, min_size=3, max_size=3).map(sorted))
def test_a_stretch_is_found_by_any_hour_that_it_holds(hours):
    first, held, last = hours

    assert (buckets.fork_of(first, last) in buckets.forks_over(held)) == (first < last)
