"""The server's one GitHub App: from the environment, or else as registered in the browser."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import msgspec
from pydantic import SecretStr

from app.core.errors import Forbidden, Unavailable
from app.db.sql import as_json
from app.db.tables.workspaces import Stored
from app.db.transactions import Database, Lock
from app.github.credentials import Credentials, clean_pem
from app.settings import GITHUB_COM, Settings

if TYPE_CHECKING:
    from app.github.client import GitHub

STORED_AS = "github_app"
_clients: "WeakKeyDictionary[Database, GitHub]" = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class GitHubApp:
    credentials: Credentials
    web_url: str
    api_url: str


def load_github_app(db: Database) -> GitHubApp | None:
    settings = db.settings
    if settings.github_app_id and settings.github_private_key:
        credentials = Credentials(
            settings.github_app_id,
            clean_pem(settings.github_private_key.get_secret_value()),
            _reveal(settings.github_webhook_secret),
            settings.github_client_id,
            _reveal(settings.github_client_secret),
        )
        return GitHubApp(credentials, *github_urls(settings))
    with db.read() as tx:
        row = tx.get(Stored, STORED_AS)
    if row is None:
        return None
    app = msgspec.json.decode(db.vault.decrypt(row.value), type=GitHubApp)
    if settings.github_client_id and settings.github_client_secret:
        # A stored App cannot be edited, so this is how it gains or changes its sign-in secret.
        secret = _reveal(settings.github_client_secret)
        credentials = replace(app.credentials, client_id=settings.github_client_id, client_secret=secret)
        return replace(app, credentials=credentials)
    return app


def github_client(db: Database) -> "GitHub":
    """The process's one client. It is made on first use, since the App may be registered at any time."""
    from app.github.client import GitHub

    if db not in _clients:
        if (app := load_github_app(db)) is None:
            raise Unavailable(
                "No GitHub App is set up. Connect GitHub on the main page, or set "
                "UPHELD_GITHUB_APP_ID and UPHELD_GITHUB_PRIVATE_KEY."
            )
        _clients.setdefault(db, GitHub(app.credentials, app.api_url, app.web_url))
    return _clients[db]


def webhook_secret(db: Database) -> str | None:
    if given := _reveal(db.settings.github_webhook_secret):
        return given
    app = load_github_app(db)
    return app.credentials.webhook_secret if app else None


def store_github_app(db: Database, app: GitHubApp) -> None:
    with db.write() as tx:
        tx.lock(Lock.SCHEMA, [0])
        if db.settings.github_app_id or tx.get(Stored, STORED_AS):
            raise Forbidden("A GitHub App is registered already. Install that one instead.")
        tx.add(Stored(name=STORED_AS, value=db.vault.encrypt(as_json(app))))


def github_urls(settings: Settings) -> tuple[str, str]:
    """The web and API addresses. One that is not set follows from the other, by the kind of host."""
    web, api = settings.github_url, settings.github_api_url
    if api and not web:
        web = api.removesuffix("/api/v3") if api.endswith("/api/v3") else api.replace("://api.", "://", 1)
    web = web or GITHUB_COM
    return web, api or api_url_of(web)


def api_url_of(web_url: str) -> str:
    host = urlsplit(web_url).hostname or ""
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{web_url}/api/v3"


def _reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
