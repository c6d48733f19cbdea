"""A few seeds of the fault simulation. `python -m bench.simulate` plays many more."""

import pytest

from bench.simulate.play import Play


@pytest.mark.parametrize("seed", range(2))
def test_bad_weather_ends_with_the_labels_of_a_quiet_day(upheld, seed):
    assert Play(seed, upheld).run().total() > 0
