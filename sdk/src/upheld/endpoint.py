"""One call to `POST /api/v1/runs`, and what its answer means."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple
from urllib import request
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 15
MAX_ANSWER_BYTES = 1_000_000


class Answer(NamedTuple):
    status: int | None
    problem: str | None = None
    warnings: Sequence[str] = ()
    retry_after: float = 0

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in (408, 429) or self.status >= 500


class Endpoint:
    def __init__(self, url: str, api_key: str) -> None:
        self.given = (url, api_key)
        base = url.strip().rstrip("/").removesuffix("/api/v1").removesuffix("/api")
        if urlsplit(base).scheme not in ("http", "https") or not urlsplit(base).hostname:
            raise ValueError("set UPHELD_URL to the service's address, starting with https:// or http://.")
        api_key = api_key.strip()
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise ValueError("set UPHELD_API_KEY to a key from `upheld key create --role ingest`.")
        self._url = f"{base}/api/v1/runs"
        self._headers = {
            "Authorization": f"Bearer {api_key}",
            "Content-Type": "application/json",
            "User-Agent": "upheld-sdk",
        }
        # Without urllib's redirect handler, which would drop the body and hand the key to another host.
        self._opener = request.OpenerDirector()
        for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
            self._opener.add_handler(handler)

    def post(self, body: bytes) -> Answer:
        try:
            call = request.Request(self._url, body, self._headers)
            with self._opener.open(call, timeout=TIMEOUT_SECONDS) as response:
                status, headers, content = response.status, response.headers, response.read(MAX_ANSWER_BYTES)
        except Exception as problem:
            return Answer(None, str(problem))
        try:
            said = dict(json.loads(content))
        except (TypeError, ValueError):
            said = {}
        if status < 300 and "accepted" in said:
            return Answer(status, warnings=said.get("warnings") or ())
        detail = said.get("detail") or "Check that UPHELD_URL is the service's address, and that it is up."
        wait = headers.get("Retry-After", "")
        return Answer(status, f"HTTP {status}. {detail}", retry_after=float(wait) if wait.isdecimal() else 0)
