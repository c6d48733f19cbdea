"""People, organisations, the App and its installations."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fakes.github import payloads
from tests.fakes.github.verbs import verb


@cache
def app_key():
    """One for the process: making a key takes longer than most tests."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass(eq=False)
class Account:
    id: int
    login: str
    type: str


@dataclass
class App:
    id: int
    owner: Account
    name: str = "Upheld"
    client_id: str = "Iv23liFakeClient0001"
    client_secret: str = "fake-client-secret"
    webhook_secret: str | None = "fake-webhook-secret"
    webhook_url: str | None = "https://upheld.example.com/webhooks/github"
    """What GitHub reports. Deliveries go to `Webhooks.receiver` alone."""
    callback_urls: list[str] = field(default_factory=list)
    setup_url: str | None = None
    events: list[str] = field(default_factory=lambda: ["pull_request", "push", "repository"])
    permissions: dict[str, str] = field(
        default_factory=lambda: {"contents": "read", "metadata": "read", "pull_requests": "read"}
    )

    @property
    def slug(self):
        return "-".join(self.name.lower().split())

    @property
    def pem(self):
        layout = serialization.PrivateFormat.TraditionalOpenSSL
        return (
            app_key().private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption()).decode()
        )


@dataclass
class Token:
    holder: "Installation | Account"
    expires_at: datetime
    repository_ids: list[int] | None = None


class Installation:
    def __init__(self, github, account, repos):
        self.github = github
        self.id = github.next_id()
        self.account = account
        self.repos = list(repos)
        self.created_at = github.now()
        self.suspended_at = None
        self.removed = False
        self.hourly_limit = 5000
        self.used = 0
        self.resets_at = datetime.now(UTC)

    @verb
    def add(self, *repos):
        self.repos += repos
        self._announce_repos("added", repos)

    @verb
    def withdraw(self, *repos):
        """Takes repositories out of the installation."""
        self.repos = [repo for repo in self.repos if repo not in repos]
        self._announce_repos("removed", repos)

    @verb
    def suspend(self):
        self.suspended_at = self.github.now()
        self.announce("suspend")

    @verb
    def unsuspend(self):
        self.suspended_at = None
        self.announce("unsuspend")

    @verb
    def remove(self):
        self.removed = True
        self.announce("deleted")

    @verb
    def reinstall(self):
        """The same repositories under a new installation id."""
        if not self.removed:
            self.remove()
        return self.github.install(self.account.login, self.repos)

    def exhaust_rate_limit(self):
        """Spends what is left of this hour's calls."""
        self.renew_rate_limit()
        self.used = self.hourly_limit

    def renew_rate_limit(self):
        now = datetime.now(UTC)
        if now >= self.resets_at:
            self.used, self.resets_at = 0, now.replace(microsecond=0) + timedelta(hours=1)

    def announce(self, action):
        repositories = [payloads.repository_stub(repo) for repo in self.repos]
        self._emit("installation", {"action": action, "repositories": repositories})

    def _announce_repos(self, action, repos):
        fields = {"action": action, "repository_selection": "selected"}
        fields |= {"repositories_added": [], "repositories_removed": []}
        fields[f"repositories_{action}"] = [payloads.repository_stub(repo) for repo in repos]
        self._emit("installation_repositories", fields)

    def _emit(self, event, fields):
        sender = payloads.account(self.github, self.account)
        self.github.webhooks.emit(
            event, fields | {"installation": payloads.installation(self), "sender": sender}
        )
