"""Signs a person in through the GitHub App, and asks what GitHub lets people do."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TypeVar
from urllib.parse import quote, urlencode

import httpx2

from app.core.errors import Invalid, NotFound, Unauthorized, Unavailable
from app.core.github import Repository
from app.github.credentials import Credentials
from app.github.errors import NoAccess
from app.github.rest import PAGE_SIZE, Reply, Rest
from app.github.shapes import Author, Id, RepositoriesJson, RepositoryJson, Shape

T = TypeVar("T")


class User(Shape):
    id: Id
    login: str
    name: str | None = None


class UserInstallation(Shape):
    id: Id
    account: Author | None = None


@dataclass(frozen=True, slots=True)
class UserRepository:
    repository: Repository
    installation_id: int
    is_maintainer: bool


class _Installations(Shape):
    installations: list[UserInstallation]


class _Grant(Shape):
    access_token: str | None = None
    error: str | None = None
    error_description: str | None = None


def authorize_url(
    web_url: str, credentials: Credentials, redirect_uri: str, state: str, verifier: str
) -> str:
    """Where to send the browser. Keep `state` and `verifier`, each a `secrets.token_urlsafe(32)`."""
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    query = {
        "client_id": _client(credentials)["client_id"],
        "redirect_uri": redirect_uri,
        "state": state,
        "code_challenge": challenge.decode(),
        "code_challenge_method": "S256",
    }
    return f"{web_url.rstrip('/')}/login/oauth/authorize?{urlencode(query)}"


def exchange_code(web_url: str, credentials: Credentials, redirect_uri: str, code: str, verifier: str) -> str:
    """The person's token, which lasts 8 hours."""
    form = {**_client(credentials), "code": code, "redirect_uri": redirect_uri, "code_verifier": verifier}
    try:
        response = httpx2.post(
            f"{web_url.rstrip('/')}/login/oauth/access_token",
            data=form,
            headers={"Accept": "application/json"},
            timeout=15,
        ).raise_for_status()
    except httpx2.HTTPError as error:
        raise Unavailable(f"GitHub did not finish the sign-in ({type(error).__name__}). Try again.") from None
    # A refusal is a 200 too.
    grant = Reply(response.status_code, response.headers, response.text).as_(_Grant)
    if not grant.access_token:
        raise Unauthorized(
            f"GitHub refused the sign-in ({grant.error_description or grant.error}). Try again."
        )
    return grant.access_token


class Person:
    """GitHub as one signed-in person sees it."""

    def __init__(self, rest: Rest, token: str) -> None:
        self._rest = rest
        self._token = token

    def user(self) -> User:
        return self._get("/user").as_(User)

    def installations(self) -> list[UserInstallation]:
        return self._all("/user/installations", lambda reply: reply.as_(_Installations).installations)

    def repositories(self, installation_id: int) -> list[UserRepository]:
        """Raises NoAccess for an installation that is not this person's to see."""
        path = f"/user/installations/{installation_id}/repositories"
        return [
            UserRepository(
                repository.plain(),
                installation_id,
                is_maintainer=_is_maintained(repository),
            )
            for repository in self._all(path, lambda reply: reply.as_(RepositoriesJson).repositories)
        ]

    def maintained_ids(self) -> set[int]:
        """Of every repository that the token can see. This works with a personal token too."""
        listed = self._all("/user/repos", lambda reply: reply.as_(list[RepositoryJson]))
        return {repository.id for repository in listed if _is_maintained(repository)}

    def _all(self, path: str, items: Callable[[Reply], list[T]]) -> list[T]:
        found: list[T] = []
        for page in count(1):
            reply = self._get(path, per_page=PAGE_SIZE, page=page)
            listed = items(reply)
            found += listed
            if not reply.has_next_page(len(listed)):
                break
        return found

    def _get(self, path: str, **query: int) -> Reply:
        try:
            return self._rest.call("GET", path, auth=self._token, query=query)
        except Unauthorized:
            raise Unauthorized("Your GitHub sign-in has ended. Sign in again.") from None


def find_user(rest: Rest, login: str, token: str | None = None) -> User:
    """The account with this login, typed bare, with an @ or as its profile's URL.

    Without a person's or an installation's token, github.com allows 60 calls an hour.
    """
    name = login.strip().rstrip("/").rpartition("/")[2].removeprefix("@")
    missing = NotFound(f"GitHub has no account named {name!r}. Check the login's spelling.")
    if not name.strip("."):
        raise missing
    try:
        return rest.call("GET", f"/users/{quote(name, safe='')}", auth=token).as_(User)
    except NoAccess:
        raise missing from None


def _is_maintained(repository: RepositoryJson) -> bool:
    return bool((may := repository.permissions) and (may.admin or may.maintain))


def _client(credentials: Credentials) -> dict[str, str]:
    if not credentials.client_id or not credentials.client_secret:
        raise Invalid(
            "Signing in with GitHub needs UPHELD_GITHUB_CLIENT_ID and UPHELD_GITHUB_CLIENT_SECRET. "
            "Set them, or get a link from `upheld login`."
        )
    return {"client_id": credentials.client_id, "client_secret": credentials.client_secret}
