from hypothesis import given
from hypothesis import strategies as st

from app.core.counting import buckets
from app.core.counting.buckets import DAY, WEEK
from app.core.counting.counts import COUNTED, costing, one_with, unpacked

HOURS = st.integers(17_750_000, 17_752_000)


@given(st.lists(st.tuples(st.integers(0, 2**28), st.integers(-(10**7), 10**7), st.integers()), max_size=20))
def test_packed_counts_add_up_as_separate_ones_do(moves):
    packed = sum(times * one_with(found) + costing(cost) for found, times, cost in moves)

    counts = [sum(times for found, times, _ in moves if found & mask == mask) for mask in COUNTED.values()]
    assert unpacked(packed) == (*counts, sum(cost for *_, cost in moves))


@given(st.lists(HOURS, min_size=2, max_size=2).map(sorted))
def test_a_periods_buckets_count_each_of_its_hours_once_and_no_other(ends):
    first, end = ends
    days, more, less = buckets.nearest_days(range(first, end))
    covering = buckets.covering(days)

    for hour in range(first - WEEK, end + WEEK):
        in_days = sum(map(covering.count, buckets.buckets_over(hour)))
        assert in_days + more.count(hour) - less.count(hour) == (first <= hour < end)
    assert len(more + less) <= DAY
    assert len(covering) <= 12 + len(days) // WEEK


@given(st.lists(HOURS, min_size=3, max_size=3).map(sorted))
def test_a_stretch_is_found_by_any_hour_that_it_holds(hours):
    first, held, last = hours

    assert (buckets.fork_of(first, last) in buckets.forks_over(held)) == (first < last)
