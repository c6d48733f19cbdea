"""Plays a real history, from a local clone, into a repository of the fake."""

import re
from datetime import UTC, datetime, timedelta

from tests.fakes.github.objects import git

MERGED = re.compile(r"Merge pull request #(?P<number>\d+) from [^/\s]+/(?P<branch>\S+)")
SQUASHED = re.compile(r"(?P<title>.*) \(#(?P<number>\d+)\)$")


def import_history(repo, clone, head="HEAD", *, landings=200, shift=timedelta(0)):
    """Lands the clone's last first-parent commits on the default branch, and returns the pull requests.

    A commit whose subject names a pull request becomes that pull request, with the clone's `refs/pull/N/head`
    as its commits if it has one. Any other is a push. Each happens at its committer's date plus `shift`.
    """
    log = git(clone, "log", "--first-parent", f"-{landings + 1}", "--reverse", "--format=%H %ct", head)
    (start, started_at), *history = (
        (sha, datetime.fromtimestamp(int(seconds), UTC) + shift)
        for sha, seconds in map(str.split, log.stdout.decode().splitlines())
    )
    refs = git(clone, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/pull/*/head")
    pull_heads = dict(map(str.split, refs.stdout.decode().splitlines()))
    repo.objects.borrow(clone, [head, "--glob=refs/pull/*/head"])
    repo.created_at = min(repo.created_at, started_at)
    repo.branches.clear()
    repo.activity.clear()
    with repo.github.at(started_at):
        repo.move(repo.default_branch, start, "branch_creation", "octocat")
    pulls = []
    for sha, landed_at in history:
        with repo.github.at(max(landed_at, repo.pushed_at)):
            pull = _pull_of(repo, repo.objects.commits[sha], pull_heads)
            merging = [pull] if pull else []
            repo.move(repo.default_branch, sha, "pr_merge" if pull else "push", "octocat", merging)
            pulls += merging
    return pulls


def _pull_of(repo, commit, pull_heads):
    named = MERGED.match(commit.title) or SQUASHED.match(commit.title)
    if not named or (number := int(named["number"])) in repo.pulls:
        return None
    parts = named.groupdict()
    repo.last_number = max(repo.last_number, number)
    return repo.add_pull(
        number=number,
        title=parts.get("title") or commit.body.partition("\n")[0],
        body=None,
        author=repo.github.user("octocat"),
        branch=parts.get("branch", f"change-{number}"),
        base=repo.default_branch,
        head=pull_heads.get(f"{number}/head", commit.parents[1] if commit.parents[1:] else commit.sha),
        landed=[commit.sha],
    )
