"""The server's one GitHub App: from the environment, or else as registered in the browser."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import msgspec
from pydantic import SecretStr

from app.core.errors import Forbidden
from app.db.sql import as_json
from app.db.tables.workspaces import Stored
from app.db.transactions import Database, Lock
from app.github.credentials import Credentials, clean_pem
from app.settings import GITHUB_COM, Settings

STORED_AS = "github_app"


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
    return msgspec.json.decode(db.vault.decrypt(row.value), type=GitHubApp) if row else None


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
