"""GitHub's refusals are told apart, since each calls for something else."""

from datetime import timedelta

import pytest

from app.core.errors import Unauthorized, Unavailable
from app.github.errors import NoAccess, RateLimited
from app.github.rest import Rest
from tests.harness.clock import START

SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(START.timestamp()) + 600)}


def ask(github, status, message="No", headers=None):
    github.faults.fail("/app", status, message=message, headers=headers)
    Rest(github.api_url).call("GET", "/app", auth=None)


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [
        (403, "No", SPENT, 600),
        (429, "No", SPENT | {"Retry-After": "7"}, 7),
        (403, "You have exceeded a secondary rate limit", SPENT | {"x-ratelimit-remaining": "12"}, 60),
        (429, "No", {}, 60),
        (403, "No", SPENT | {"x-ratelimit-reset": "1"}, 1),
    ],
)
def test_a_rate_limit_says_until_when(github, clock, status, message, headers, seconds):
    with pytest.raises(RateLimited) as raised:
        ask(github, status, message, headers)
    assert raised.value.until == clock.now + timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("status", "error"),
    [(401, Unauthorized), (403, NoAccess), (404, NoAccess), (307, Unavailable), (502, Unavailable)],
)
def test_other_refusals(github, status, error):
    with pytest.raises(error) as raised:
        ask(github, status)
    assert type(raised.value) is error


def test_a_dropped_connection_is_an_outage(github):
    github.faults.hang_up("/app")
    with pytest.raises(Unavailable, match="cannot be reached"):
        Rest(github.api_url).call("GET", "/app", auth=None)
