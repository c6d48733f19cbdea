"""Ties the browser that comes back from GitHub to the one that was sent there."""

import hmac
import secrets
import time
from typing import Annotated

from pydantic import Field

from app.core.errors import Forbidden
from app.core.inputs import Input, Text
from app.web.pages.page import Visit

_LONGEST_TRIP_SECONDS = 3600


class Return(Input):
    code: Annotated[Text, Field(max_length=1024)] = ""
    state: Text = ""


def set_out(visit: Visit, purpose: str, **luggage: str) -> str:
    """The `state` to give GitHub. The luggage waits in the signed cookie."""
    state = secrets.token_urlsafe(32)
    until = time.time() + _LONGEST_TRIP_SECONDS
    visit.request.session[purpose] = {"state": state, "until": until, "luggage": luggage}
    return state


def come_back(visit: Visit, purpose: str, query: Return) -> dict[str, str]:
    trip = visit.request.session.get(purpose)
    if not (
        trip
        and time.time() < trip["until"]
        and hmac.compare_digest(trip["state"].encode(), query.state.encode())
    ):
        raise Forbidden(
            f"This {purpose} did not start in this browser, or started over an hour ago. Start it again."
        )
    del visit.request.session[purpose]
    if not query.code:
        raise Forbidden(f"The {purpose} was cancelled on GitHub. Start it again.")
    return dict(trip["luggage"])
