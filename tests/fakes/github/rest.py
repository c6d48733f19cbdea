"""What every REST call goes through: the version header, credentials, rate limits, ETags and paging."""

import hashlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from tests.fakes.github import credentials
from tests.fakes.github.accounts import Installation, Token
from tests.fakes.github.messages import Refusal, Request, Response, Routes, as_json

PREFIX = "/api/v3"
API_VERSION = "2022-11-28"

routes = Routes()


@dataclass
class Call:
    github: Any
    request: Request
    token: Token | None = None
    links: dict = field(default_factory=dict)
    path: str = ""
    """Where the next page is: GitHub names a repository there by its id."""

    def as_app(self):
        credentials.check_app(self.github, self.request)

    def as_holder(self, kind=object):
        """The installation or person whose token this is."""
        token = credentials.check_token(self.github, credentials.presented(self.request))
        self.token = token
        if not isinstance(token.holder, kind):
            raise Refusal(403, "Resource not accessible by integration")
        if installation := self.installation:
            installation.renew_rate_limit()
            if installation.used >= installation.hourly_limit:
                raise Refusal(403, f"API rate limit exceeded for installation ID {installation.id}.")
        return token.holder

    @property
    def installation(self):
        return self.token.holder if self.token and isinstance(self.token.holder, Installation) else None

    @property
    def per_page(self):
        return min(int(self.request.query.get("per_page", 30)), 100)

    def page(self, items):
        number = int(self.request.query.get("page", 1))
        last = -(-len(items) // self.per_page)
        if number > 1:
            self.links |= {"prev": {"page": number - 1}, "first": {"page": 1}}
        if number < last:
            self.links |= {"next": {"page": number + 1}, "last": {"page": last}}
        return items[(number - 1) * self.per_page : number * self.per_page]


def answer(github, request):
    version = request.headers.get("X-GitHub-Api-Version")
    assert version == API_VERSION, f"asked for API version {version}, where merge_commit_sha may be gone"
    call = Call(github, request, path=request.path.removeprefix(PREFIX))
    handler, groups = routes.find(request.method, call.path)
    try:
        response = _respond(call, handler(call, *groups))
    except Refusal as refusal:
        response = refusal.response
    response.headers |= {"X-GitHub-Api-Version-Selected": version} | github.extra_headers
    if call.installation:
        _charge(call.installation, response)
    return response


def _respond(call, result):
    if isinstance(result, Response):
        return result
    response = as_json(result)
    if call.github.strips_headers:
        return response
    if call.links:
        address, query = call.github.api_url + call.path, call.request.query
        links = (f'<{address}?{urlencode(query | to)}>; rel="{name}"' for name, to in call.links.items())
        response.headers["Link"] = ", ".join(links)
    varies = credentials.presented(call.request).encode() if call.github.etags_vary_by_token else b""
    etag = response.headers["ETag"] = f'W/"{hashlib.sha256(varies + response.body).hexdigest()}"'
    if call.request.headers.get("If-None-Match", "").removeprefix("W/") == etag.removeprefix("W/"):
        return Response(304, headers={"ETag": etag})
    return response


def _charge(installation, response):
    response.counted = response.status != 304 and installation.used < installation.hourly_limit
    installation.used += response.counted
    response.headers |= {
        "x-ratelimit-limit": installation.hourly_limit,
        "x-ratelimit-remaining": max(installation.hourly_limit - installation.used, 0),
        "x-ratelimit-used": installation.used,
        "x-ratelimit-reset": int(installation.resets_at.timestamp()),
        "x-ratelimit-resource": "core",
    }
