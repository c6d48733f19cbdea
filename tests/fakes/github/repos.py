"""A repository: its branches, pull requests and activity, and its life from creation to deletion."""

from dataclasses import dataclass
from datetime import datetime

from tests.fakes.github import payloads
from tests.fakes.github.checkouts import Checkout
from tests.fakes.github.imports import import_history
from tests.fakes.github.objects import EMPTY_TREE, NO_COMMIT, Objects, signature
from tests.fakes.github.pulls import WEB_FLOW, Pull
from tests.fakes.github.verbs import verb


@dataclass
class Activity:
    id: int
    branch: str
    before: str
    after: str
    kind: str
    actor: str
    at: datetime


class Repo:
    def __init__(self, github, owner, name, default_branch, empty):
        self.github = github
        self.id = github.next_id()
        self.owner = owner
        self.name = name
        self.default_branch = default_branch
        self.created_at = self.pushed_at = github.now()
        self.deleted = False
        self.objects = Objects(github.folder / f"{self.id}.git")
        self.branches = {}
        self.pulls = {}
        self.open_pulls = []
        self.last_number = 0
        self.activity = []
        self.roles = {}
        if not empty:
            founder = signature("octocat", self.created_at)
            tree = self.objects.edit(EMPTY_TREE, {"README.md": f"# {name}\n"})
            first = self.objects.commit(tree, [], "Initial commit", founder, founder)
            self.move(default_branch, first, "branch_creation", "octocat")

    def __repr__(self):
        return f"<Repo {self.full_name}>"

    @property
    def full_name(self):
        return f"{self.owner.login}/{self.name}"

    @property
    def head(self):
        return self.branches[self.default_branch]

    @property
    def installation(self):
        covering = (each for each in self.github.installations if self in each.repos and not each.removed)
        return next(covering, None)

    # Work

    def read(self, path):
        return self.objects.read(self.head, path)

    def checkout(self, branch=None, *, author="octocat", at=None):
        """A clone of the branch as it is now, or reset to the commit `at`."""
        return Checkout(self, branch or self.default_branch, author, at)

    @verb
    def push(self, files, message=None, *, branch=None, author="octocat"):
        """Commits straight to a branch, and returns the commit."""
        return self.checkout(branch, author=author).commit(files, message).push()

    @verb
    def push_revert(self, target, *, branch=None, **options):
        """`git revert` and `git push`. Takes `Checkout.revert`'s options, and returns the commit."""
        return self.checkout(branch).revert(target, **options).push()

    def force_push(self, sha, *, branch=None):
        return self.checkout(branch, at=sha).push(force=True)

    def create_branch(self, branch):
        self.checkout().push(branch)
        return branch

    @verb
    def delete_branch(self, branch):
        """Pull requests into it move to where it was merged, or else are closed."""
        merged = [pull for pull in self.pulls.values() if pull.branch == branch and pull.merged_at]
        for pull in list(self.open_pulls):
            if pull.base == branch and merged:
                pull.edit(base=merged[-1].base)
            elif pull.base == branch or (pull.branch == branch and not pull.fork):
                pull.close()
        self.move(branch, NO_COMMIT, "branch_deletion", "octocat")

    @verb
    def open_pull(
        self, *commits, title=None, body=None, author="octocat", branch=None, base=None, fork=None, head=None
    ):
        """Each of `commits` maps paths to contents; with none, the pull request adds a file of its own.

        `base` is a branch, or a pull request to stack on. `fork` names the fork's owner. An `author` of None
        is a deleted account. `head` offers commits that exist already.
        """
        self.last_number += 1
        number = self.last_number
        base = base.branch if isinstance(base, Pull) else base or self.default_branch
        branch = branch or f"change-{number}"
        work = self.checkout(base, author=author or "ghost", at=head)
        if head is None:
            title = title or f"Change {number}"
            own_file = {f"changes/{number // 50}/change_{number}.py": f"CHANGE_{number} = {number}\n"}
            for index, files in enumerate(commits or [own_file]):
                work.commit(files, f"{title}, part {index + 1}" if index else title)
        if not fork:
            work.push(branch, force=True)
        pull = self.add_pull(
            number=number,
            title=title or self.objects.commits[work.head].title,
            body=body,
            author=author and self.github.user(author),
            branch=branch,
            base=base,
            head=work.head,
            fork=fork and self.github.user(fork),
        )
        pull.announce("opened")
        return pull

    @verb
    def merge_queue(self, *pulls, method="squash"):
        """Lands the pull requests in one push, after a trial on a branch of the queue's own."""
        base = pulls[0].base
        work = self.checkout(base, author=WEB_FLOW)
        trial = f"gh-readonly-queue/{base}/pr-{pulls[-1].number}-{work.head}"
        for pull in pulls:
            pull.land_on(work, method)
        work.push(trial)
        self.move(base, work.head, "merge_queue_merge", "github-merge-queue[bot]", merging=pulls)
        self.delete_branch(trial)

    @verb
    def open_stack(self, *changes, **options):
        """GitHub's own stacked pull requests, the lowest first, one for each mapping of files."""
        stack = []
        for files in changes:
            stack.append(self.open_pull(files, base=stack[-1] if stack else None, **options))
            stack[-1].stack_base = self.default_branch
            stack[-1].announce("stacked")
        return stack

    @verb
    def merge_stack(self, stack, method="squash"):
        """Squash and rebase land each pull request in turn; a merge commit is one for the whole stack."""
        work = self.checkout(stack[0].stack_base, author=WEB_FLOW)
        for pull in stack[-1:] if method == "merge" else stack:
            pull.land_on(work, method)
        if method == "merge":
            for pull in stack:
                pull.landed = [work.head]
        self.move(work.branch, work.head, "pr_merge", "octocat", merging=stack)

    def merge_many(self, count, *, method="squash", **options):
        """Opens and merges that many pull requests. Drop the webhooks first to make it cheap."""
        return [self.open_pull(**options).merge(method) for _ in range(count)]

    import_history = verb(import_history)

    # The repository's life

    def grant(self, login, role):
        """Gives a person `read`, `triage`, `write`, `maintain` or `admin`, or with None no access."""
        self.roles[self.github.user(login)] = role

    def role_of(self, account):
        return "admin" if account is self.owner else self.roles.get(account)

    @verb
    def rename(self, name):
        self.github.former_names[self.full_name.lower()] = self
        old, self.name = self.name, name
        self._announce("renamed", {"repository": {"name": {"from": old}}})

    @verb
    def transfer(self, owner, *, install=True):
        """Only the new owner's installation hears of it, and only if there is one."""
        self.github.former_names[self.full_name.lower()] = self
        if self.installation:
            self.installation.withdraw(self)
        old, self.owner = self.owner, self.github.organization(owner)
        if install:
            self.github.cover(self)
        self._announce(
            "transferred", {"owner": {"from": {old.type.lower(): payloads.account(self.github, old)}}}
        )

    @verb
    def delete(self):
        """No webhook tells an App of this."""
        self.deleted = True
        if self.installation:
            self.installation.repos.remove(self)

    @verb
    def change_default_branch(self, branch):
        if branch not in self.branches:
            self.create_branch(branch)
        old, self.default_branch = self.default_branch, branch
        self._announce("edited", {"default_branch": {"from": old}})

    # What GitHub does behind the verbs

    def add_pull(self, **fields):
        now = self.github.now()
        base_sha = self.branches[fields["base"]]
        pull = Pull(self, self.github.next_id(), base_sha=base_sha, created_at=now, updated_at=now, **fields)
        self.pulls[pull.number] = pull
        self.open_pulls.append(pull)
        return pull

    def move(self, branch, after, kind, actor, merging=()):
        """Every change of a branch is listed, announced, and followed by the pull requests concerned."""
        before = self.branches.pop(branch, NO_COMMIT)
        if after != NO_COMMIT:
            self.branches[branch] = after
        if before == after and not merging:
            return
        self.pushed_at = self.github.now()
        activity = Activity(self.github.next_id(), branch, before, after, kind, actor, self.pushed_at)
        self.activity.append(activity)
        arrived = [] if NO_COMMIT in (before, after) else self.objects.between(before, after)
        self.emit("push", lambda: payloads.push(self, activity, arrived), actor)
        for pull in list(self.open_pulls):
            if pull in merging or (pull.base == branch and pull.head in arrived):
                pull.landed = pull.landed or [pull.head]
                pull.merged_at = self.pushed_at
                pull.close()
            elif pull.branch == branch and not pull.fork:
                pull.follow(after)

    def emit(self, event, fields, sender):
        """`fields` is a function, so that a webhook that nobody gets costs nothing."""
        installation = self.installation
        if installation is None or installation.suspended_at or not self.github.webhooks.wants(event):
            return
        common = {
            "repository": payloads.repository(self),
            "sender": payloads.account(self.github, self.github.user(sender)),
            "installation": {"id": installation.id, "node_id": f"MDIz{installation.id}"},
        }
        self.github.webhooks.emit(event, common | fields())

    def save(self):
        refs = {f"refs/heads/{branch}": sha for branch, sha in self.branches.items()}
        refs |= {f"refs/pull/{number}/head": pull.head for number, pull in self.pulls.items()}
        self.objects.save(refs, self.default_branch)

    def _announce(self, action, changes):
        self.emit("repository", lambda: {"action": action, "changes": changes}, "octocat")
