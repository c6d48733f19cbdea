"""Gives the server its GitHub App: a new one from the manifest, or one that exists."""

import re
from typing import Annotated
from urllib.parse import quote, urlsplit

import msgspec
from pydantic import AfterValidator, Field

from app.core.actors import Actor, Role
from app.core.errors import Forbidden, Invalid, NotFound, Refusal
from app.core.inputs import BigId, Input, Name, Text, parse
from app.db.transactions import Database
from app.github.credentials import Credentials, clean_pem
from app.settings import HttpUrl, Settings
from app.workspaces.github_app import (
    GitHubApp,
    api_url_of,
    github_client,
    github_urls,
    load_github_app,
    store_github_app,
)

_ACCOUNT = re.compile(r"(?:\S+?\.\S+?/(?:orgs/|organizations/)?|@)?([\w-]+)(?:/\S*)?", re.ASCII)


def _account(typed: str) -> str:
    if match := _ACCOUNT.fullmatch(typed):
        return match[1]
    raise ValueError("must be the name in its GitHub address, such as acme in github.com/acme")


class NewApp(Input):
    organization: Annotated[Name, AfterValidator(_account)] | None = None
    host: Name | None = None
    manifest: str | None = None
    """The browser carries it on to GitHub."""


class ExistingApp(Input):
    app_id: BigId
    private_key: Annotated[Text, Field(max_length=20_000)]
    webhook_secret: Name | None = None
    client_id: Name | None = None
    client_secret: Name | None = None
    host: Name | None = None


class Connection(msgspec.Struct):
    connected: bool
    github_url: str
    app_id: str | None = None
    from_environment: bool = False
    takes_webhooks: bool = False
    signs_people_in: bool = False


def connection_of(db: Database, actor: Actor) -> Connection:
    actor.require(Role.MEMBER, "read the GitHub connection")
    if (app := load_github_app(db)) is None:
        return Connection(False, github_urls(db.settings)[0])
    return Connection(
        connected=True,
        github_url=app.web_url,
        app_id=str(app.credentials.app_id),
        from_environment=bool(db.settings.github_app_id),
        takes_webhooks=bool(db.settings.github_webhook_secret or app.credentials.webhook_secret),
        signs_people_in=signs_people_in(app),
    )


def signs_people_in(app: GitHubApp | None) -> bool:
    return bool(app and app.credentials.client_id and app.credentials.client_secret)


def require_may_register(db: Database, actor: Actor) -> None:
    if not actor.operator:
        raise Forbidden(
            "Only the operator may register the GitHub App. Sign in by a link from `upheld login`."
        )
    if load_github_app(db):
        raise Forbidden("A GitHub App is registered already. Install that one instead.")


def urls_of(settings: Settings, host: str | None) -> tuple[str, str]:
    """The web and API addresses of the GitHub that was typed, or else of the one in the settings."""
    configured = github_urls(settings)
    if host is None:
        return configured
    typed = urlsplit(parse(HttpUrl, host, "host"))
    if not re.fullmatch(r"[a-z0-9.:\[\]_-]+", typed.netloc):
        raise Invalid("host: must be an address such as github.example.com.")
    if typed.netloc == urlsplit(configured[0]).netloc:
        return configured
    web_url = f"{typed.scheme}://{typed.netloc}"
    return web_url, api_url_of(web_url)


def register_new(db: Database, actor: Actor, web_url: str, api_url: str, code: str) -> None:
    from app.github.manifest import convert

    require_may_register(db, actor)
    store_github_app(db, GitHubApp(convert(api_url, code), web_url, api_url))


def register_existing(db: Database, actor: Actor, given: ExistingApp) -> None:
    """A registration is for good, so GitHub must first accept the key and show the permissions."""
    from app.github.client import GitHub
    from app.github.manifest import template

    require_may_register(db, actor)
    if bool(given.client_id) != bool(given.client_secret):
        raise Invalid("client_secret: goes together with the client ID. Give both, or neither.")
    try:
        pem = clean_pem(given.private_key)
    except Invalid as error:
        raise Invalid(f"private_key: {error}") from None
    credentials = Credentials(given.app_id, pem, given.webhook_secret, given.client_id, given.client_secret)
    app = GitHubApp(credentials, *urls_of(db.settings, given.host))
    try:
        granted = GitHub(credentials, app.api_url, app.web_url).status().permissions
    except Refusal as error:
        cause = str(error).partition(". ")[0]
        raise Invalid(
            f"The App was not saved, as {cause}. Check that the App ID, the private key and the host "
            "belong to the same App."
        ) from None
    if lacking := [name for name in template()["default_permissions"] if name not in granted]:
        raise Invalid(
            f"The App cannot read {' or '.join(lacking).replace('_', ' ')}. "
            "Give it read access under Permissions in its settings on GitHub, then save it here again."
        )
    store_github_app(db, app)


def install_url(db: Database) -> str:
    """GitHub's page for installing the App, and for choosing the repositories that it may read."""
    if (app := load_github_app(db)) is None:
        raise NotFound("There is no GitHub App to install yet. Connect GitHub first.")
    slug = app.credentials.slug
    try:
        status = github_client(db).status()
    except Refusal:
        if not slug:
            raise
    else:
        # Enterprise Server keeps Apps under another path, so GitHub's own word comes first.
        if status.html_url and status.html_url.startswith(f"{app.web_url}/"):
            return f"{status.html_url}/installations/new"
        slug = status.slug or slug
    return f"{app.web_url}/apps/{quote(slug or '', safe='')}/installations/new"
