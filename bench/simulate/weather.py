"""What goes wrong: with webhooks, with GitHub, with git and with the workers."""

import itertools
import math
import shutil
import threading
from contextlib import contextmanager

import sqlalchemy as sa

from tests.fakes.github import GIT, REST


class Killed(BaseException):
    """The worker dies. No handler of the service's may catch it."""


class Weather:
    def __init__(self, random, upheld, people):
        self.random = random
        self.upheld = upheld
        self.github = upheld.github
        self.people = people

    def change(self):
        chosen = self.random.choice(
            [
                self.drop_webhooks,
                self.hold_webhooks,
                self.jumble_webhooks,
                self.fail_a_call,
                self.fail_a_call,
                self.limit_the_rate,
                self.act_during_a_call,
                self.act_during_a_call,
                self.expire_tokens,
                self.delete_git_caches,
                self.change_the_installation,
            ]
        )
        self.people.note(chosen.__name__.replace("_", " "))
        chosen()

    def calm(self):
        self.github.faults.clear()
        if (installation := self.github.installation_of("acme")).suspended_at:
            installation.unsuspend()
        self.jumble_webhooks()

    def drop_webhooks(self):
        self.github.webhooks.drop()

    def hold_webhooks(self):
        self.github.webhooks.hold()

    def jumble_webhooks(self):
        """Sends those held in any order: some twice, and some never."""
        self.github.webhooks.release(lambda held: self.random.choices(held, k=len(held)))

    def fail_a_call(self):
        if self.random.random() < 0.3:
            self.github.faults.hang_up(self._some_call())
        else:
            self.github.faults.fail(self._some_call(), self.random.choice([500, 502, 503]), times=3)

    def limit_the_rate(self):
        if self.random.random() < 0.3:
            self.github.installation_of("acme").exhaust_rate_limit()
        else:
            self.github.faults.rate_limit(self._some_call([REST]), status=self.random.choice([403, 429]))

    def act_during_a_call(self):
        self.github.faults.before(self._some_call(), self.people.act)

    def expire_tokens(self):
        self.github.faults.before(self._some_call(), self.github.expire_tokens)

    def delete_git_caches(self):
        shutil.rmtree(self.upheld.db.settings.data_dir / "git", ignore_errors=True)

    def change_the_installation(self):
        installation = self.github.installation_of("acme")
        if installation.suspended_at:
            installation.unsuspend()
        else:
            self.random.choice([installation.suspend, installation.reinstall])()

    def work(self):
        """Lets the workers at what is due. Often they die, between any two of their SQL statements."""
        lifetime = self.random.randint(1, 200) if self.random.random() < 0.4 else math.inf
        try:
            with self._dying_after(lifetime):
                errors = self.upheld.work_until_idle(outage=True)
            self.people.note(f"worked; {len(errors)} jobs failed")
        except Killed:
            self.people.note("worked, and was killed")
            self.upheld.restart()

    @contextmanager
    def _dying_after(self, lifetime):
        statements, worker = itertools.count(), threading.current_thread()

        def count(*_):
            if threading.current_thread() is worker and next(statements) >= lifetime:
                raise Killed

        engine = self.upheld.db.engine
        sa.event.listen(engine, "before_cursor_execute", count)
        try:
            yield
        finally:
            sa.event.remove(engine, "before_cursor_execute", count)

    def _some_call(self, kinds=(REST, GIT)):
        """Matches the calls of one kind, from one of the next few on."""
        kind, spared = self.random.choice(kinds), iter(range(self.random.randint(0, 7)))
        return lambda request: kind in str(request) and next(spared, None) is None
