"""A stateful fake GitHub: an HTTP server on loopback, over real git repositories.

    with FakeGitHub() as github:                      # github.environment() points Upheld at it
        shop = github.repo("acme/shop")
        pull = shop.open_pull({"cart.py": "RETRIES = 5\\n"}).merge("squash")
        pull.press_revert_button().merge("rebase")

A person's verbs are on `Repo`, `Pull`, `Checkout` and `Installation`. Bad weather is on
`github.webhooks` and `github.faults`. Things happen at the process's time, or inside `github.at(when)`.
"""

from tests.fakes.github.accounts import Account, App, Installation
from tests.fakes.github.checkouts import Checkout
from tests.fakes.github.faults import GIT, REST
from tests.fakes.github.hub import FakeGitHub
from tests.fakes.github.objects import Conflict
from tests.fakes.github.pulls import METHODS, Pull
from tests.fakes.github.repos import Repo

__all__ = [
    "GIT",
    "METHODS",
    "REST",
    "Account",
    "App",
    "Checkout",
    "Conflict",
    "FakeGitHub",
    "Installation",
    "Pull",
    "Repo",
]
