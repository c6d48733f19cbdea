"""Made-up repositories on the fake GitHub, proved through a real git cache or scanned as a clone."""

from datetime import timedelta

import pytest

from app.core.github import Pull
from app.core.reverts.references import telling_lines
from app.proof.branch import prove_branch
from app.proof.cache import GitCache
from app.proof.report import rows_of
from app.proof.scan import scan
from app.proof.values import Branch
from tests.fakes.github import FakeGitHub, credentials


class Pulls:
    """What a sync would have stored of a repository's pull requests."""

    def __init__(self, repo, unknown=()):
        self.all = [plain(pull) for pull in repo.pulls.values() if pull not in unknown]
        self.merged = [pull for pull in self.all if pull.merged_at]

    def numbered(self, numbers):
        return [pull for pull in self.all if pull.number in numbers]

    def merged_as(self, commits):
        wanted = set(commits)
        return [pull for pull in self.merged if pull.merge_commit_sha in wanted]

    def merged_into(self, branches):
        return [pull for pull in self.merged if pull.base_ref in branches]

    def titled(self, start):
        return [pull for pull in self.merged if pull.title.startswith(start)]


def plain(pull):
    return Pull(
        number=pull.number,
        title=pull.title,
        body=telling_lines(pull.body or ""),
        author=pull.login,
        head_ref=pull.branch,
        head_sha=pull.head,
        from_fork=bool(pull.fork),
        base_ref=pull.base,
        base_sha=pull.base_sha,
        created_at=pull.created_at,
        updated_at=pull.updated_at,
        closed_at=pull.closed_at,
        merged_at=pull.merged_at,
        merge_commit_sha=pull.merge_commit_sha if pull.merged_at else None,
        stack_base_ref=pull.stack_base,
    )


class Prover:
    def __init__(self, repo, root):
        self.repo = repo
        self.root = root

    def token(self):
        return credentials.issue(self.repo.github, self.repo.installation, timedelta(hours=1))[0]

    def cache(self, **options):
        url = f"{self.repo.github.url}/{self.repo.full_name}.git"
        return GitCache(self.root, self.repo.id, url, self.token, **options)

    def pulls(self, unknown=()):
        return Pulls(self.repo, unknown)

    def prove(self, name="main", unknown=(), **options):
        with self.cache() as cache:
            branch = Branch(name, cache.fetch([name])[name], "main", [self.repo.full_name], **options)
            return prove_branch(cache, branch, self.pulls(unknown))

    def verdicts(self, name="main", **options):
        """For each pull request that looks reverted, how."""
        findings = self.prove(name, **options).findings
        pairs = [
            (pull, each.kind or "verified") for each in findings if each.target for pull in each.target.pulls
        ]
        assert len(dict(pairs)) == len(pairs), f"a pull request has two findings: {pairs}"
        return dict(pairs)

    def rows(self):
        self.repo.save()
        return rows_of(scan(self.repo.objects.path, "main", 4000), window_days=7)

    def scanned(self):
        """The same from a plain clone, by the target's number or else its commit."""
        rows = self.rows()
        pairs = [(row.target_pr or row.target_commit, row.kind or "verified") for row in rows]
        assert len(dict(pairs)) == len(pairs), f"a target has two findings: {pairs}"
        return dict(pairs)


@pytest.fixture(scope="package")
def shared_github():
    with FakeGitHub() as github:
        github.drop_webhooks()
        yield github


@pytest.fixture
def shop(shared_github):
    yield shared_github.repo(f"acme/shop-{shared_github.next_id()}")
    shared_github.faults.clear()


@pytest.fixture
def prover(shop, tmp_path):
    return Prover(shop, tmp_path / "git")
