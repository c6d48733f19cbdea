"""Reads GitHub as the App and its installations. Keep one per process: it holds tokens and ETags."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, TypeVar, cast
from urllib.parse import parse_qsl, quote, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from github import Auth
from requests import Session
from requests.utils import parse_header_links

from app.core.errors import Unauthorized, Unavailable
from app.core.github import Pull, Repository
from app.github.connections import Connections
from app.github.credentials import Credentials
from app.github.errors import InstallationGone, InstallationSuspended, NoAccess, RateLimited
from app.github.heads import list_heads
from app.github.rest import PAGE_SIZE, Reply, Rest, guessed_limit
from app.github.shapes import Id, PullJson, RepositoriesJson, RepositoryJson, Shape, Time
from app.settings import GITHUB_COM

T = TypeVar("T")

_TOKEN_MARGIN = timedelta(minutes=5)
_CHECK = "Check the App's installation on GitHub, and any IP allow list."
_REMEMBERED_REPLIES = 20_000


class Activity(Shape):
    timestamp: Time
    before: str | None = None
    after: str | None = None
    ref: str | None = None


class _Pushed(Shape):
    pushed_at: Time | None = None


class _Token(Shape):
    token: str
    expires_at: Time | None = None


class _Installation(Shape):
    id: Id


class _App(Shape):
    slug: str | None = None
    html_url: str | None = None
    permissions: dict[str, str] = {}  # noqa: RUF012  (msgspec copies empty defaults)
    events: list[str] = []  # noqa: RUF012


@dataclass(frozen=True, slots=True)
class AppStatus:
    slug: str | None
    html_url: str | None
    permissions: dict[str, str]
    events: list[str]
    github_time: datetime | None
    deprecation: str | None
    sunset: str | None


@dataclass(frozen=True, slots=True)
class PullsPage:
    pulls: list[Pull]
    etag: str | None
    has_next: bool


class GitHub:
    def __init__(self, credentials: Credentials, api_url: str, web_url: str) -> None:
        self.rest = Rest(api_url)
        self.git_sessions = Connections(Session)
        self.web_url = web_url.rstrip("/")
        self._auth = Auth.AppAuth(credentials.app_id, sign_func=_signer(credentials.private_key))
        self._installations: dict[int, Installation] = {}
        self._replies: OrderedDict[object, tuple[str, Any]] = OrderedDict()
        self._lock = threading.Lock()

    def installation(self, installation_id: int) -> "Installation":
        return self._installations.setdefault(installation_id, Installation(self, installation_id))

    def status(self) -> AppStatus:
        """How GitHub sees the App, and what it says of its clock and of our API version."""
        reply = self.call_as_app("GET", "/app")
        app, headers = reply.as_(_App), reply.headers
        return AppStatus(
            slug=app.slug,
            html_url=app.html_url,
            permissions=app.permissions,
            events=app.events,
            github_time=parsedate_to_datetime(headers["date"]) if "date" in headers else None,
            deprecation=headers.get("deprecation"),
            sunset=headers.get("sunset"),
        )

    def installation_ids(self) -> Iterator[int]:
        for page in count(1):
            reply = self.call_as_app("GET", "/app/installations", {"per_page": PAGE_SIZE, "page": page})
            listed = reply.as_(list[_Installation])
            yield from (installation.id for installation in listed)
            if not reply.has_next_page(len(listed)):
                return

    def call_as_app(self, verb: str, path: str, query: Mapping[str, str | int] | None = None) -> Reply:
        try:
            return self.rest.call(verb, path, auth=self._auth, query=query)
        except Unauthorized as error:
            raise Unavailable(
                f"{error} to the App's key. Check that UPHELD_GITHUB_APP_ID and UPHELD_GITHUB_PRIVATE_KEY "
                "belong to the same App, and that this machine's clock is right."
            ) from None

    def git_url(self, repository: RepositoryJson) -> str:
        """Where to fetch from. The token goes there, so it is always on a host that the operator set."""
        offered = urlsplit(repository.clone_url or "")
        web, api = urlsplit(self.web_url), urlsplit(self.rest.api_url)
        web_is_set = self.web_url != GITHUB_COM or api.hostname == "api.github.com"
        trusted = {(url.scheme, url.hostname) for url in ([web, api] if web_is_set else [api])}
        if (offered.scheme, offered.hostname) in trusted and "@" not in offered.netloc:
            return offered.geturl()
        if not web_is_set:
            raise Unavailable(
                "UPHELD_GITHUB_API_URL is not github.com's. Set UPHELD_GITHUB_URL to the same GitHub."
            )
        return f"{self.web_url}/{quote(repository.full_name)}.git"

    def remembered(self, key: object, ask: Callable[[str | None], Reply], parse: Callable[[Reply], T]) -> T:
        """Asks with the last ETag, since GitHub does not count a 304 against the rate limit."""
        with self._lock:
            etag, value = self._replies.get(key, (None, None))
        reply = ask(etag)
        if not reply.is_unchanged:
            etag, value = reply.headers.get("etag"), parse(reply)
        if etag:
            with self._lock:
                self._replies[key] = etag, value
                self._replies.move_to_end(key)
                if len(self._replies) > _REMEMBERED_REPLIES:
                    self._replies.popitem(last=False)
        return cast(T, value)


class Installation:
    """What one installation lets the App read."""

    def __init__(self, github: GitHub, installation_id: int) -> None:
        self.id = installation_id
        self.calls_left: int | None = None
        self._github = github
        self._token: tuple[str, datetime] | None = None
        self._guessed_waits = 0
        self._lock = threading.Lock()

    def token(self) -> str:
        with self._lock:
            if self._token is None or self._token[1] <= datetime.now(UTC):
                self._token = self._new_token()
            return self._token[0]

    def forget_token(self) -> None:
        with self._lock:
            self._token = None

    def get(self, path: str, query: Mapping[str, str | int] | None = None, etag: str | None = None) -> Reply:
        def ask() -> Reply:
            return self._github.rest.call("GET", path, auth=self.token(), query=query, etag=etag)

        try:
            try:
                reply = ask()
            except Unauthorized:
                self.forget_token()
                reply = ask()
        except Unauthorized as error:
            raise Unavailable(f"{error} to a new token. Upheld tries again by itself.") from None
        except RateLimited as limit:
            if not limit.guessed:
                raise
            self._guessed_waits += 1
            raise guessed_limit(self._guessed_waits - 1) from None
        self._guessed_waits = 0
        if (left := reply.headers.get("x-ratelimit-remaining", "")).isdecimal():
            self.calls_left = int(left)
        return reply

    def repositories(self) -> list[Repository]:
        def parse(reply: Reply) -> tuple[list[Repository], bool]:
            listed = reply.as_(RepositoriesJson).repositories
            return [repository.plain() for repository in listed], reply.has_next_page(len(listed))

        found: dict[int, Repository] = {}
        for page in count(1):
            try:
                listed, has_next = self._read(
                    "/installation/repositories", parse, per_page=PAGE_SIZE, page=page
                )
            except NoAccess as error:
                # A token outlives a suspension or an uninstall. Asking for a new one tells which it was.
                self.forget_token()
                self.token()
                raise NoAccess(f"{error} when asked for the repositories. {_CHECK}") from None
            found.update((repository.id, repository) for repository in listed)
            if not has_next:
                break
        return list(found.values())

    def repository(self, full_name: str) -> tuple[Repository, str]:
        """The repository that answers to this name today, and its git URL."""
        found = self._read(f"/repos/{quote(full_name)}", lambda reply: reply.as_(RepositoryJson))
        return found.plain(), self._github.git_url(found)

    def heads(self, git_url: str, branches: Collection[str]) -> dict[str, str] | None:
        """Where these branches stand, or None if git has to ask. This is no REST call."""
        token = self.token()
        with self._github.git_sessions.borrowed() as session:
            return list_heads(session, git_url, token, branches)

    def pulls(self, repository: Repository, page: int, etag: str | None = None) -> PullsPage | None:
        """One page of all pull requests, the last changed first. None if `etag` still holds."""
        order = {"state": "all", "sort": "updated", "direction": "desc"}
        path = f"/repos/{quote(repository.full_name)}/pulls"
        reply = self.get(path, {**order, "per_page": PAGE_SIZE, "page": page}, etag)
        if reply.is_unchanged:
            return None
        pulls = [_own_pull(pull, repository) for pull in reply.as_(list[PullJson])]
        return PullsPage(pulls, reply.headers.get("etag"), reply.has_next_page(len(pulls)))

    def pull(self, repository: Repository, number: int) -> Pull | None:
        try:
            reply = self.get(f"/repos/{quote(repository.full_name)}/pulls/{number}")
        except NoAccess as error:
            if error.answer in (404, 410):
                return None
            raise
        return _own_pull(reply.as_(PullJson), repository)

    def activity(self, repository: Repository, branch: str) -> Iterator[Activity]:
        """The pushes to a branch, newest first, read only as far as they are used."""
        ref = f"refs/heads/{branch}"
        query: dict[str, str | int] | None = {"ref": ref, "per_page": PAGE_SIZE}
        while query:
            try:
                reply = self.get(f"/repos/{quote(repository.full_name)}/activity", query)
            except NoAccess as error:
                if error.answer == 404:
                    return  # Older Enterprise Servers have no activity list.
                raise
            yield from (push for push in reply.as_(list[Activity]) if push.ref in (None, ref, branch))
            links = {
                link.get("rel"): link["url"] for link in parse_header_links(reply.headers.get("link", ""))
            }
            query = dict(parse_qsl(urlsplit(links.get("next", "")).query))

    def last_push(self, repository: Repository) -> datetime | None:
        """When anything was last pushed, to any branch."""
        return self.get(f"/repos/{quote(repository.full_name)}").as_(_Pushed).pushed_at

    def _read(self, path: str, parse: Callable[[Reply], T], **query: str | int) -> T:
        key = (self.id, path, *query.items())
        return self._github.remembered(key, lambda etag: self.get(path, query, etag), parse)

    def _new_token(self) -> tuple[str, datetime]:
        try:
            reply = self._github.call_as_app("POST", f"/app/installations/{self.id}/access_tokens")
        except NoAccess as error:
            if error.answer == 404:
                raise InstallationGone(self.id) from None
            if "suspend" in str(error).lower():
                raise InstallationSuspended(self.id) from None
            raise NoAccess(f"{error} when asked for a token. {_CHECK}") from None
        made, now = reply.as_(_Token), datetime.now(UTC)
        life = made.expires_at - now if made.expires_at else timedelta(hours=1)
        return made.token, now + max(life - _TOKEN_MARGIN, life / 2)


def _signer(pem: str) -> Callable[[dict[str, Any]], str]:
    """Given the PEM, PyGithub would load and check it for each token, at far more cost than signing."""
    key = load_pem_private_key(pem.encode(), password=None, unsafe_skip_rsa_key_validation=True)
    loaded = jwt.Key.load(cast(RSAPrivateKey, key), "RS256")
    return lambda claims: jwt.encode(claims, loaded, "RS256")


def _own_pull(pull: PullJson, repository: Repository) -> Pull:
    if pull.base.is_outside(repository.id):
        raise Unavailable(f"Another repository has just taken the name {repository.full_name}.")
    return pull.plain(repository.id)
