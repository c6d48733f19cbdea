"""Requests and responses, and the table that leads from one to the other."""

import json
import re
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    def __str__(self):
        return f"{self.method} {self.target}"

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def fields(self):
        """The body, whether it is JSON or a form."""
        if self.headers.get_content_type() == "application/json":
            return json.loads(self.body or "null") or {}
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    counted: bool = False
    """Whether it spent one call of an installation's hourly limit."""


class Refusal(Exception):
    """Ends a request with GitHub's kind of error."""

    def __init__(self, status, message, headers=None):
        body = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }
        self.response = as_json(body, status, headers)


def as_json(data, status=200, headers=None):
    content_type = {"Content-Type": "application/json; charset=utf-8"}
    return Response(status, json.dumps(data).encode(), content_type | (headers or {}))


class Routes:
    def __init__(self):
        self._table = []

    def __call__(self, pattern):
        """Registers a handler for a pattern such as `GET /users/([^/]+)`."""

        def register(handler):
            self._table.append((re.compile(pattern), handler))
            return handler

        return register

    def find(self, method, path):
        """The handler and the pattern's groups."""
        for pattern, handler in self._table:
            if match := pattern.fullmatch(f"{method} {path}"):
                return handler, match.groups()
        raise LookupError("the fake GitHub has no such route")
