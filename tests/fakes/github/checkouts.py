"""A person's own clone: commit, revert, cherry-pick, pull and push as git would."""

from tests.fakes.github.objects import signature
from tests.fakes.github.verbs import verb


class Checkout:
    """Each verb returns the checkout, so they chain. `head` is the commit last made."""

    def __init__(self, repo, branch, author, head=None):
        self.repo = repo
        self.github = repo.github
        self.objects = repo.objects
        self.branch = branch
        self.author = author
        self.head = head or repo.branches[branch]

    @property
    def tree(self):
        return self.objects.tree_of(self.head)

    @verb
    def commit(self, files, message=None):
        return self.record(self.objects.edit(self.tree, files), message or f"Update {', '.join(files)}")

    @verb
    def amend(self, files=None, message=None):
        """`git commit --amend`."""
        old = self.objects.commits[self.head]
        tree = self.objects.edit(old.tree, files or {})
        return self.record(tree, message or old.message, parents=old.parents, author=old.author)

    @verb
    def revert(self, target, *, title=None, message=None, resolved=None):
        """`git revert` of a commit, or of each commit that a pull request landed, newest first.

        `title` replaces git's first line, and `message` all that it wrote. `resolved` gives the files as a
        person left them after a conflict.
        """
        for sha in [target] if isinstance(target, str) else reversed(target.landed):
            commit = self.objects.commits[sha]
            before = self.objects.tree_of(commit.parents[0])
            if resolved is None:
                tree = self.objects.merge(commit.tree, self.tree, before)
            else:
                tree = self.objects.edit(self.tree, resolved)
            mainline = f", reversing\nchanges made to {commit.parents[0]}" if commit.parents[1:] else ""
            first_line = title or f'Revert "{commit.title}"'
            self.record(tree, message or f"{first_line}\n\nThis reverts commit {sha}{mainline}.")
        return self

    @verb
    def cherry_pick(self, sha, *, marked=True):
        """`git cherry-pick`, with `-x` if `marked`."""
        commit = self.objects.commits[sha]
        mark = f"\n(cherry picked from commit {sha})" if marked else ""
        return self.record(self._with_change_of(commit), commit.message + mark, author=commit.author)

    @verb
    def merge(self, sha, message):
        """`git merge --no-ff`."""
        return self.record(self._merged_with(sha), message, parents=[self.head, sha])

    @verb
    def squash(self, sha, message, author=None):
        """`git merge --squash`, and a commit."""
        return self.record(self._merged_with(sha), message, author=author)

    @verb
    def replay(self, sha):
        """Rebases the commits of `sha` onto this head. Merges and commits that end up empty drop out."""
        for commit in map(self.objects.commits.get, self.objects.between(self.head, sha)):
            if len(commit.parents) == 1 and (tree := self._with_change_of(commit)) != self.tree:
                self.record(tree, commit.message, author=commit.author)
        return self

    def pull(self):
        """`git pull`: what landed meanwhile ends up on the second parent."""
        message = f"Merge branch '{self.branch}' of {self.github.url}/{self.repo.full_name}"
        return self.merge(self.repo.branches[self.branch], message)

    @verb
    def push(self, branch=None, *, force=False):
        """Returns the pushed commit."""
        branch = branch or self.branch
        old = self.repo.branches.get(branch)
        rewrites = old is not None and self.objects.merge_base(old, self.head) != old
        assert force or not rewrites, "git refuses this push: pull first, or force it"
        kind = "branch_creation" if old is None else "force_push" if rewrites else "push"
        self.repo.move(branch, self.head, kind, self.author)
        return self.head

    def open_pull(self, **options):
        """Offers this work to the branch that it started from. Takes `Repo.open_pull`'s options."""
        return self.repo.open_pull(
            **{"head": self.head, "base": self.branch, "author": self.author} | options
        )

    def record(self, tree, message, parents=None, author=None):
        committer = signature(self.author, self.github.now())
        self.head = self.objects.commit(tree, parents or [self.head], message, author or committer, committer)
        return self

    def _with_change_of(self, commit):
        return self.objects.merge(self.objects.tree_of(commit.parents[0]), self.tree, commit.tree)

    def _merged_with(self, sha):
        base = self.objects.merge_base(self.head, sha)
        return self.objects.merge(self.objects.tree_of(base), self.tree, self.objects.tree_of(sha))
