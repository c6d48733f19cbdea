"""Keeps a bare repository without blobs for each GitHub repository. Any can be deleted at any time."""

import base64
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from filelock import FileLock, Timeout

from app.core.errors import Unavailable
from app.core.github import Pull
from app.proof.git import Git, GitFailed, GitTimedOut, require_git
from app.proof.store import Remote

MOST_BYTES = 20 * 10**9
_LOCK_SECONDS = 5
_LIST_SECONDS = 60
_FETCH_SECONDS = 3600
_TIDY_SECONDS = 600
_PULLS_AT_ONCE = 1000
_MOST_PACKS = 50
_TRIAL = "gh-readonly-queue/"
_PARTIAL = {"remote.origin.promisor": "true", "remote.origin.partialCloneFilter": "blob:none"}

_WHOLE_ID = re.compile(r"[0-9a-f]{40}")
_NOT_THERE = re.compile(r"not our ref ([0-9a-f]{40,64})|unadvertised object ([0-9a-f]{40,64})")
_OUTAGE = re.compile(
    r"unable to access|RPC failed|could not read Username|Authentication failed|not found|early EOF|hung up"
    r"|unexpected disconnect|remote error|couldn't find remote ref|expected |protocol error|No space left"
    r"|from remote repository|is this a git repository|^remote: ",
    re.M,
)

# Adding up thousands of caches costs more than a fetch, so it waits for them to grow by a part of the limit.
_STEPS = 1000
_grown: dict[Path, int] = {}
"""The bytes that this process has fetched into each folder of caches since it added them up."""


class GitCache(Remote):
    """Use it as a context manager: it holds the repository's lock.

    The server is known only to the commands that fetch. No other command can reach for a missing file,
    so files come in batches, and a network failure is never taken for the result of a replay.
    """

    def __init__(
        self, root: Path, repository_id: int, url: str, token: Callable[[], str], most_bytes: int = MOST_BYTES
    ) -> None:
        self._root = root
        self._url = url
        self._token = token
        self._most_bytes = most_bytes
        self._lock = _lock_of(root / f"{repository_id}.git")
        self._fetched = False
        self.git = Git(root / f"{repository_id}.git")

    def __enter__(self) -> Self:
        require_git()
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A stalled worker keeps its lock, and must not hold up the one that took over its work.
        own = self.git.folder
        for folder in (own, own.with_stem(f"{own.stem}-spare")):
            with suppress(Timeout):
                self._lock, self.git = _lock_of(folder), Git(folder)
                self._lock.acquire(timeout=_LOCK_SECONDS)
                return self
        raise Unavailable("Other workers are using this repository's git caches.")

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if isinstance(error, GitFailed):
                self._discard()
                raise Unavailable(f"The git cache was damaged, and will be fetched again: {error}") from error
            if self._fetched:
                self._tidy()
        finally:
            self._lock.release()

    def remote_heads(self) -> dict[str, str]:
        """Each branch's newest commit, but for the merge queue's trial branches."""
        try:
            listing = self._call_server("ls-remote", "--heads", "origin", seconds=_LIST_SECONDS)
        except GitFailed:
            # Even a listing reads the repository's config file.
            self._discard()
            try:
                listing = self._call_server("ls-remote", "--heads", "origin", seconds=_LIST_SECONDS)
            except GitFailed as failure:
                raise Unavailable(f"git cannot list the branches: {failure}") from None
        found = re.findall(r"^([0-9a-f]+)\trefs/heads/(.+)$", listing, re.M)
        return {name: head for head, name in found if not name.startswith(_TRIAL)}

    def fetch(
        self, branches: Iterable[str], listed: Mapping[str, str] | None = None, pulls: Collection[int] = ()
    ) -> dict[str, str]:
        """Gives the head now held of each of these branches that still exists.

        `listed` has their heads, if the server has just been asked. The original commits of `pulls` come
        along if a branch has moved, which spares the proof a fetch of its own.
        """
        heads = listed or self.remote_heads()
        wanted = {name: heads[name] for name in branches if name in heads and not name.startswith(_TRIAL)}
        try:
            return self._fetch_branches(wanted, pulls)
        except GitFailed:
            self._discard()
            return self._fetch_branches(wanted, pulls)

    def fetch_blobs(self, ids: Collection[str]) -> set[str]:
        # Without this the server would take files for held because their commits are.
        return self._fetch_objects(ids, "{0}", {"fetch.negotiationAlgorithm": "noop"})

    def fetch_commits(self, ids: Collection[str]) -> None:
        # git would read anything but a whole id as the name of a ref, and fail the fetch for it.
        self._fetch_objects(list(filter(_WHOLE_ID.fullmatch, ids)), "{0}:refs/kept/{0}", {})

    def fetch_pulls(self, pulls: Collection[Pull]) -> None:
        refspecs = [_refspec_of(pull.number) for pull in pulls]
        for start in range(0, len(refspecs), _PULLS_AT_ONCE):
            self._fetch(refspecs[start : start + _PULLS_AT_ONCE], {})

    def open(self) -> Git:
        """The repository, made anew if it is gone, and marked as used."""
        if not (self.git.folder / "HEAD").exists():
            self._discard()
            self.git.create()
        os.utime(self.git.folder)
        return self.git

    def _fetch_branches(self, wanted: dict[str, str], pulls: Collection[int]) -> dict[str, str]:
        # Hashed, because `a` may give way to `a/b`, and a disk may not tell `A` from `a`.
        refs = {name: f"refs/held/{hashlib.sha256(name.encode()).hexdigest()[:32]}" for name in wanted}
        held = self._held()
        if stale := [name for name, head in wanted.items() if held.get(refs[name]) != head]:
            self._fetch(
                [f"+refs/heads/{name}:{refs[name]}" for name in stale] + [*map(_refspec_of, pulls)], {}
            )
            held = self._held()
        return {name: held[ref] for name, ref in refs.items() if ref in held}

    def _held(self) -> dict[str, str]:
        # Asking for the tree makes git read each commit, which shows up most damage.
        listing = self.open().run("for-each-ref", "--format=%(refname) %(objectname) %(tree)", "refs/held")
        return {ref: head for ref, head, _ in map(str.split, listing.splitlines())}

    def _fetch_objects(self, ids: Collection[str], refspec: str, config: dict[str, str]) -> set[str]:
        """Fetches all that the server has, and gives the ids that it says it lacks."""
        wanted = set(ids)
        while wanted:
            try:
                self._fetch([refspec.format(each) for each in sorted(wanted)], config)
                break
            except Unavailable as failure:
                lacking = wanted & {one or other for one, other in _NOT_THERE.findall(str(failure))}
                if not lacking:
                    raise
                wanted -= lacking
        return set(ids) - wanted

    def _fetch(self, refspecs: Sequence[str], config: dict[str, str]) -> None:
        self._fetched = True
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no")
        arguments = ("fetch", *options, "--filter=blob:none", "--stdin", "origin")
        self._call_server(*arguments, lines=refspecs, config=config, seconds=_FETCH_SECONDS)

    def _call_server(
        self, *arguments: str, seconds: int, lines: Sequence[str] = (), config: dict[str, str] | None = None
    ) -> str:
        credentials = base64.b64encode(f"x-access-token:{self._token()}".encode()).decode()
        settings = {
            **_PARTIAL,
            "remote.origin.url": self._url,
            "http.extraHeader": f"Authorization: Basic {credentials}",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "60",
            **(config or {}),
        }
        try:
            return self.open().attempt(
                *arguments, lines=lines, config=settings, allowed=(0,), timeout=seconds
            )[1]
        except GitFailed as failure:
            if _OUTAGE.search(str(failure)) or _NOT_THERE.search(str(failure)):
                raise Unavailable(f"git {arguments[0]} failed: {failure}") from None
            raise

    def _discard(self) -> None:
        shutil.rmtree(self.git.folder, ignore_errors=True)

    def _tidy(self) -> None:
        """Joins the packs that each fetch leaves, and keeps all caches together under their limit."""
        if len(list(self.git.folder.glob("objects/pack/*.pack"))) > _MOST_PACKS:
            try:
                self.git.attempt("gc", "--quiet", "--prune=now", config=_PARTIAL, timeout=_TIDY_SECONDS)
            except (GitFailed, GitTimedOut):
                self._discard()
        noted, size = 0, 0
        with suppress(OSError, ValueError):
            noted = int(self._size_file(self.git.folder).read_text())
        with suppress(OSError):
            self._size_file(self.git.folder).write_text(str(size := _disk_use(self.git.folder)))
        _grown[self._root] = _grown.get(self._root, self._most_bytes) + max(0, size - noted)
        if _grown[self._root] >= self._most_bytes / _STEPS:
            _grown[self._root] = 0
            self._drop_least_used()

    def _drop_least_used(self) -> None:
        caches = []
        for folder in self._root.glob("*.git"):
            with suppress(OSError, ValueError):
                caches.append((folder.stat().st_mtime, int(self._size_file(folder).read_text()), folder))
        total = sum(size for _, size, _ in caches)
        for _, size, folder in sorted(caches):
            if total <= self._most_bytes:
                break
            lock = self._lock if folder == self.git.folder else _lock_of(folder)
            with suppress(Timeout), lock.acquire(blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
                total -= size

    @staticmethod
    def _size_file(folder: Path) -> Path:
        """Each cache notes its size, so that none has to walk the others."""
        return folder / "upheld-size"


def _refspec_of(pull: int) -> str:
    """A pattern, because one missing ref that is named outright fails the whole fetch."""
    return f"+refs/pull/{pull}/head*:refs/pull/{pull}/head*"


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"))


def _disk_use(folder: Path | os.DirEntry[str]) -> int:
    with os.scandir(folder) as entries:
        return sum(each.stat().st_size + (_disk_use(each) if each.is_dir() else 0) for each in entries)
