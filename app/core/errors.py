"""Refusals. Each message names the cause and the mend, and is shown as it is by API, page and command."""


class Refusal(Exception):
    status = 400


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429


class Unavailable(Refusal):
    """Something that Upheld depends on is down. The same call can work later."""

    status = 503
