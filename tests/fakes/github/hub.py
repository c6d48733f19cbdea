"""The fake GitHub as a whole: its address, its clock, and all that lives on it."""

import itertools
import tempfile
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.fakes.github import rest
from tests.fakes.github.accounts import Account, App, Installation
from tests.fakes.github.faults import Faults
from tests.fakes.github.repos import Repo
from tests.fakes.github.server import Server
from tests.fakes.github.webhooks import Webhooks


class FakeGitHub:
    """Serves at once. With `registered=False` there is no App until a browser makes one."""

    def __init__(self, *, registered=True, port=0):
        self._temporary = tempfile.TemporaryDirectory(prefix="fake-github-", ignore_cleanup_errors=True)
        self._ids = itertools.count(5_000_000_001)
        self._when = None
        self._depth = 0
        self.folder = Path(self._temporary.name)
        self.lock = threading.RLock()
        self.accounts = {}
        self.repos = {}
        self.former_names = {}
        self.installations = []
        self.tokens = {}
        self.codes = {}
        self.app = App(self.next_id(), self.organization("acme")) if registered else None
        self.visitor = self.user("octocat")
        """Who is signed in to GitHub in the browser."""
        self.token_lifetime = timedelta(hours=1)
        self.etags_vary_by_token = False
        self.strips_headers = False
        """As behind a proxy that drops Link and ETag."""
        self.extra_headers = {}
        self.webhooks = Webhooks(self)
        self.faults = Faults()
        self.calls = []
        self.surprises = []
        """Requests that the fake does not know. Leaving the `with` block fails if there are any."""
        self._server = Server(self, port)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.api_url = self.url + rest.PREFIX

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.faults.clear()
        self._server.shutdown()
        self._server.server_close()
        self._temporary.cleanup()
        assert not self.surprises, "\n".join(self.surprises)

    def environment(self):
        """The settings that point Upheld here."""
        settings = {"URL": self.url, "API_URL": self.api_url}
        if app := self.app:
            settings |= {"APP_ID": str(app.id), "PRIVATE_KEY": app.pem, "WEBHOOK_SECRET": app.webhook_secret}
            settings |= {"CLIENT_ID": app.client_id, "CLIENT_SECRET": app.client_secret}
        return {f"UPHELD_GITHUB_{name}": value for name, value in settings.items() if value}

    # Time

    def now(self):
        return (self._when or datetime.now(UTC)).replace(microsecond=0)

    @contextmanager
    def at(self, when):
        """What is done inside happens at `when`. Tokens and rate limits keep to the process's clock."""
        outer, self._when = self._when, when
        try:
            yield
        finally:
            self._when = outer

    # Who and what is here

    def user(self, login):
        return self._account(login, "Bot" if login.endswith("[bot]") else "User")

    def organization(self, login):
        return self._account(login, "Organization")

    def sign_in(self, login):
        self.visitor = self.user(login)
        return self.visitor

    def repo(self, full_name, *, install=True, default_branch="main", empty=False):
        """The repository of that name. A new one has a first commit, and joins its owner's installation.

        A name that another repository has left is taken by a newcomer.
        """
        with self.acting():
            if (found := self.find(full_name)) and found.full_name.lower() == full_name.lower():
                return found
            self.former_names.pop(full_name.lower(), None)
            owner, name = full_name.split("/")
            repo = Repo(self, self.organization(owner), name, default_branch, empty)
            self.repos[repo.id] = repo
            if install and self.app:
                self.cover(repo)
            return repo

    def find(self, full_name):
        """The repository that answers to a name, be it a former one."""
        named = (repo for repo in self.repos.values() if repo.full_name.lower() == full_name.lower())
        return next((repo for repo in named if not repo.deleted), self.former_names.get(full_name.lower()))

    def install(self, owner, repos=None):
        """Installs the App on an account: on the repositories given, or on all that it has."""
        with self.acting():
            account = self.organization(owner)
            owned = [repo for repo in self.repos.values() if repo.owner is account and not repo.deleted]
            installation = Installation(self, account, owned if repos is None else repos)
            self.installations.append(installation)
            installation.announce("created")
            return installation

    def installation_of(self, owner):
        account = self.organization(owner)
        return next(
            (each for each in self.installations if each.account is account and not each.removed), None
        )

    def cover(self, repo):
        if installation := self.installation_of(repo.owner.login):
            installation.add(repo)
        else:
            self.install(repo.owner.login, [repo])

    # Weather and bookkeeping

    def drop_webhooks(self):
        self.webhooks.drop()

    def expire_tokens(self):
        """Every token so far gives 401 from now on, whatever its expiry said."""
        self.tokens.clear()

    def deprecate_api_version(self):
        self.extra_headers |= {
            "Deprecation": "Tue, 10 Mar 2026 00:00:00 GMT",
            "Sunset": "Fri, 10 Mar 2028 00:00:00 GMT",
        }

    @property
    def counted_calls(self):
        """The requests that counted against an installation's hourly limit."""
        return [call.request for call in self.calls if call.counted]

    def next_id(self):
        return next(self._ids)

    @contextmanager
    def acting(self):
        """Holds the lock for one act. Its webhooks leave afterwards, as their receiver may call back."""
        with self.lock:
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
            outbox = [] if self._depth else self.webhooks.take_outbox()
        for delivery in outbox:
            self.webhooks.send(delivery)

    def _account(self, login, kind):
        if login.lower() not in self.accounts:
            self.accounts[login.lower()] = Account(self.next_id(), login, kind)
        return self.accounts[login.lower()]
