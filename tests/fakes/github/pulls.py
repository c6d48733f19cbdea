"""A pull request, and what a person can do with one."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tests.fakes.github import payloads
from tests.fakes.github.accounts import Account
from tests.fakes.github.checkouts import Checkout
from tests.fakes.github.objects import signature
from tests.fakes.github.verbs import verb

METHODS = ("merge", "squash", "rebase")
WEB_FLOW = "web-flow"
"""The committer of all that GitHub's buttons make."""


@dataclass(eq=False, repr=False)
class Pull:
    repo: Any
    id: int
    number: int
    title: str
    body: str | None
    author: Account | None
    branch: str
    base: str
    head: str
    base_sha: str
    created_at: datetime
    updated_at: datetime
    fork: Account | None = None
    fork_deleted: bool = False
    stack_base: str | None = None
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    landed: list[str] = field(default_factory=list)
    """The first-parent commits that the merge put on the branch, oldest first."""

    def __repr__(self):
        return f"<Pull {self.key}>"

    @property
    def github(self):
        return self.repo.github

    @property
    def key(self):
        return f"{self.repo.full_name}#{self.number}"

    @property
    def html_url(self):
        return f"{self.github.url}/{self.repo.full_name}/pull/{self.number}"

    @property
    def merge_commit_sha(self):
        return self.landed[-1]

    @property
    def login(self):
        return self.author.login if self.author else "ghost"

    @property
    def commits(self):
        return self.repo.objects.between(self.base_sha, self.head)

    def checkout(self):
        return Checkout(self.repo, self.branch, self.login, self.head)

    @verb
    def push(self, files, message=None):
        """Adds a commit."""
        work = self.checkout().commit(files, message)
        if self.fork:
            self.follow(work.head)
        else:
            work.push()
        return self

    @verb
    def edit(self, **changes):
        """Changes `title`, `body` or `base`."""
        before = {name: getattr(self, name) for name in changes}
        for name, value in changes.items():
            setattr(self, name, value)
        told = {
            name: {"ref": {"from": old}} if name == "base" else {"from": old} for name, old in before.items()
        }
        self.announce("edited", changes=told)
        return self

    @verb
    def merge(self, method="squash", *, title=None, body=None, delete_branch=False):
        """The green button. `title` and `body` edit the message that GitHub offers."""
        work = Checkout(self.repo, self.base, WEB_FLOW)
        self.land_on(work, method, title, body)
        self.repo.move(self.base, work.head, "pr_merge", self.login, merging=[self])
        if delete_branch:
            self.repo.delete_branch(self.branch)
        return self

    @verb
    def close(self):
        assert self.closed_at is None, f"{self.key} is closed already"
        self.closed_at = self.github.now()
        self.repo.open_pulls.remove(self)
        self.announce("closed")
        return self

    @verb
    def reopen(self):
        assert self.closed_at and not self.merged_at, f"{self.key} cannot be reopened"
        self.closed_at = None
        self.repo.open_pulls.append(self)
        self.announce("reopened")
        return self

    @verb
    def press_revert_button(self, *, author="octocat", **options):
        """Opens the reverting pull request, and returns it. Takes `Repo.open_pull`'s options."""
        offered = {
            "title": f'Revert "{self.title}"',
            "body": f"Reverts {self.key}",
            "branch": f"revert-{self.number}-{self.branch}",
        }
        work = self.repo.checkout(self.stack_base or self.base, author=author)
        return work.revert(self).open_pull(**offered | options)

    @verb
    def land_by_bot(self, message=None, *, bot="merge-bot[bot]"):
        """A merge queue of the kind that pushes the work itself, and closes the pull request unmerged."""
        message = message or f"{self.title} (#{self.number})\n\nPull Request resolved: {self.html_url}"
        self.landed = [self.repo.checkout(self.base, author=bot).squash(self.head, message).push()]
        return self.close()

    def land_on(self, work, method, title=None, body=None):
        """Makes the merge's commits in `work`, without moving the branch."""
        assert self.closed_at is None, f"{self.key} is closed"
        before = work.head
        if method == "merge":
            owner = (self.fork or self.repo.owner).login
            title = title or f"Merge pull request #{self.number} from {owner}/{self.branch}"
            work.merge(self.head, f"{title}\n\n{self.title if body is None else body}")
        elif method == "squash":
            title = title or f"{self.title} (#{self.number})"
            message = f"{title}\n\n{self._commit_messages(before) if body is None else body}"
            work.squash(self.head, message, signature(self.login, self.github.now()))
        else:
            assert method == "rebase", f"GitHub merges by {METHODS}"
            work.replay(self.head)
        self.base_sha = before
        self.landed = self.repo.objects.between(before, work.head) if method == "rebase" else [work.head]
        self.landed = self.landed or [before]

    def follow(self, head):
        """The branch moved."""
        before, self.head = self.head, head
        self.announce("synchronize", before=before, after=head)

    def announce(self, action, **fields):
        self.updated_at = self.github.now()
        self.repo.emit(
            "pull_request",
            lambda: {"action": action, "number": self.number, "pull_request": payloads.pull(self), **fields},
            self.login,
        )

    def _commit_messages(self, onto):
        commits = [self.repo.objects.commits[sha] for sha in self.repo.objects.between(onto, self.head)]
        if len(commits) == 1:
            return commits[0].body
        return "\n".join(f"* {commit.message}" for commit in commits if len(commit.parents) == 1)
