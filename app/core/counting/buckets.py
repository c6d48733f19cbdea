"""The weeks, days and hours that counts are kept for. Any period of whole hours is a few of them."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

HOUR, DAY, WEEK = 1, 24, 168
ALL_TIME = 0
"""The one bucket that is not a stretch of hours."""
YEAR_ONE = datetime.min.replace(tzinfo=UTC)
"""Hour 0 began a Monday, so weeks and days begin at multiples of their size."""
_HOUR = timedelta(hours=1)
_SIZES = (WEEK, DAY, HOUR)
EVER = range((datetime.max.replace(tzinfo=UTC) - YEAR_ONE) // _HOUR + 1)


def hour_of(time: datetime) -> int:
    return (time - YEAR_ONE) // _HOUR


def start_of(hour: int) -> datetime:
    return YEAR_ONE + hour * _HOUR


def rounded_down(hour: int, size: int) -> int:
    return hour - hour % size


def rounded_up(hour: int, size: int) -> int:
    return hour + -hour % size


def whole(since: datetime, until: datetime, size: int) -> range:
    """The hours of the whole buckets of this size between two times. Empty if there is none."""
    first = rounded_up(-((YEAR_ONE - since) // _HOUR), size)
    return range(first, max(first, rounded_down(hour_of(until), size)))


def outside(since: datetime, until: datetime, hours: range) -> list[tuple[datetime, datetime]]:
    """What is left between two times once these whole hours are taken out."""
    ends = [(since, start_of(hours.start)), (start_of(hours.stop), until)] if hours else [(since, until)]
    return [(start, stop) for start, stop in ends if start < stop]


def bucket(hour: int, size: int) -> int:
    """The number of the bucket of this size that holds the hour. These numbers are stored."""
    return rounded_down(hour, size) * 4 + _SIZES.index(size) + 1


@lru_cache(maxsize=4096)
def buckets_over(hour: int) -> tuple[int, ...]:
    """The larger buckets that hold it."""
    return ALL_TIME, bucket(hour, WEEK), bucket(hour, DAY)


def covering(days: range) -> list[int]:
    """The fewest buckets that make up these hours, which are whole days."""
    found, hour = [], days.start
    while hour < days.stop:
        size = WEEK if hour % WEEK == 0 and hour + WEEK <= days.stop else DAY
        found.append(bucket(hour, size))
        hour += size
    return found


def nearest_days(hours: range) -> tuple[range, list[int], list[int]]:
    """Whole days, and the hours to add to them and to take from them, to make up these hours."""
    first, end = (rounded_down(hour + DAY // 2, DAY) for hour in (hours.start, hours.stop))
    more = [*range(hours.start, first), *range(end, hours.stop)]
    return range(first, end), more, [*range(first, hours.start), *range(hours.stop, end)]


@lru_cache(maxsize=4096)
def week_of(hour: int) -> str:
    """The date of its Monday."""
    return start_of(rounded_down(hour, WEEK)).date().isoformat()


def first_hour_of(week: str) -> int:
    return hour_of(datetime.fromisoformat(week).replace(tzinfo=UTC))


def fork_of(first: int, last: int) -> int:
    """The roundest hour, in binary, after `first` and up to `last`; 0 if there is none.

    An index on it finds the stretches that hold a given hour, as each has one of that hour's `forks_over`.
    """
    zeros = (first ^ last).bit_length() - 1
    return last >> zeros << zeros if first < last else 0


def forks_over(hour: int) -> list[int]:
    return [(hour >> zeros | 1) << zeros for zeros in range(EVER.stop.bit_length())]
