"""Finds the reverts in a local clone, which it only reads."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from app.core.errors import Invalid, NotFound
from app.core.reverts.references import IsOurs
from app.proof.examine import Examiner, Revert
from app.proof.git import Git, GitFailed, require_git
from app.proof.history import History
from app.proof.landings import Landing
from app.proof.scratch import borrowing
from app.proof.store import Remote, Span, Store
from app.proof.targets import RECENT, Targets

# The oldest landings that are scanned may revert yet older ones.
_BEYOND_LIMIT = 200
_HOSTED = re.compile(r"(?:://[^/\s]+/|@[^/:\s]+:)([\w.-]+)/([\w.-]+?)(?:\.git)?/?$", re.M)


@dataclass(frozen=True, slots=True)
class Scan:
    landings: list[Landing]
    reverts: list[Revert]
    """Newest first."""


def scan(path: Path, ref: str, limit: int, on_progress: Callable[[int, int], None] | None = None) -> Scan:
    """`on_progress` is told how many landings are done, and of how many."""
    require_git()
    clone = _Clone(path)
    with borrowing(Path(clone.objects), clone.object_format) as git, closing(Store(git, Remote())) as store:
        try:
            return _scan(store, clone, ref, limit, on_progress)
        except GitFailed as failure:
            raise Invalid(
                f"{path} lacks commits or folders that the scan needs, or is damaged. "
                f"Scan a fresh `git clone` of it. Git said: {failure}"
            ) from None


def _scan(
    store: Store, clone: "_Clone", ref: str, limit: int, on_progress: Callable[[int, int], None] | None
) -> Scan:
    named = clone.resolve(ref)
    head = store.held_commits([named]).get(named)
    if head is None:
        raise NotFound(f"{ref} is not a commit in {clone.path}. Give --branch a branch, a tag or a commit.")
    count = max(limit + _BEYOND_LIMIT, RECENT)
    store.foresee_changes(_first_parent_spans(store.git, head, count))
    history = History(store, head, clone.is_ours())
    history.extend_to(count)
    landings = history.landings[:limit]
    reverts: list[Revert] = []
    examiner = Examiner(history, Targets(history, counts_other_branches=False), landings[::-1])
    for done, found in enumerate(examiner.reverts(), 1):
        reverts += found
        if on_progress:
            on_progress(done, len(landings))
    return Scan(landings, sorted(reverts, key=lambda revert: revert.landing.depth))


def _first_parent_spans(git: Git, head: str, count: int) -> Iterator[Span]:
    """Listing them takes a fraction of the time of reading their messages and all that they merged."""
    for line in git.run("rev-list", "--first-parent", "--parents", f"--max-count={count}", head).splitlines():
        tip, *parents = line.split()
        yield parents[0] if parents else tip, tip


class _Clone:
    """Asks the user's repository only what no setting of it can turn into running a program."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_dir():
            raise NotFound(f"{path} is not a folder. Give the path of a git clone.")
        questions = ("--is-shallow-repository", "--show-object-format", "--path-format=absolute")
        answer = self._ask("rev-parse", *questions, "--git-path", "objects")
        if answer.returncode:
            if "not a git repository" in answer.stderr:
                raise NotFound(
                    f"{path} is not a git repository. Run this in a clone, or give the path of one."
                )
            raise Invalid(f"git cannot read {path}: {answer.stderr.strip()}")
        shallow, self.object_format, self.objects = answer.stdout.removesuffix("\n").split("\n", 2)
        if shallow == "true":
            raise Invalid(
                f"{path} is a shallow clone, which lacks the history that a proof needs. "
                "Run `git fetch --unshallow` there first."
            )

    def resolve(self, ref: str) -> str:
        answer = self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", ref)
        if re.fullmatch(r"[0-9a-f]+\n", answer.stdout):
            return answer.stdout.strip()
        if not self._ask("for-each-ref", "--count=1", "--format=%(refname)").stdout:
            raise Invalid(f"{self.path} is an empty repository: it has no commits to scan yet.")
        raise NotFound(
            f"{self.path} has no branch or commit {ref}. Give --branch one that `git branch -a` lists."
        )

    def is_ours(self) -> IsOurs:
        """A fork keeps the name, and a renamed repository the owner. With no remote, any name may be it."""
        urls = self._ask("config", "--get-regexp", r"^remote\..*\.url$").stdout.lower()
        remotes = _HOSTED.findall(urls)
        return lambda name: (
            not remotes
            or any(
                name.startswith(f"{owner}/") or name.endswith(f"/{repository}")
                for owner, repository in remotes
            )
        )

    def _ask(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        # The user's own settings stay, for `safe.directory`. No protocol is allowed, so nothing is fetched.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or "CONFIG" in name
        }
        return subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=self.path,
            env={**inherited, "GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=60,
        )
