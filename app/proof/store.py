"""Reads commits, changed files and their lines from a repository that may lack some of its files."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from app.core.github import Pull
from app.core.reverts.edits import Edit, edit_between
from app.proof.git import Git, GitFailed
from app.proof.objects import Objects

MOST_FILES = 50_000
TOO_MANY_FILES = f"it takes more than {MOST_FILES:,} files to replay"
MISSING_FILE = "a file that the replay needs is missing"
_LARGEST_TEXT = 8 * 2**20
_MOST_LINES_KEPT = 300_000
_COMMITS_AT_ONCE = 5
_ABSENT, _SUBMODULE = "000000", "160000"
_OPPOSITE = {"A": "D", "D": "A"}
_LAST_SECOND = 253_402_300_799
_FORMAT = "--format=%H%x00%P%x00%T%x00%ct%x00%at%x00%an%x00%ce%x00%B"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    tree: str
    committed: int
    authored: str
    author: str
    committer: str
    message: str


Span = tuple[str, str]
"""The commits before and after a change."""

Changes = dict[str, str]
"""For each changed path, git's raw record: `:old-mode new-mode old-id new-id status`."""


class CannotProve(Exception):
    """The proof can never be carried out. The message completes "Names the target, but ..."."""


class Remote:
    """Where missing objects come from. This one, for a local clone, has none to give."""

    def fetch_blobs(self, ids: Collection[str]) -> set[str]:
        """Gives the ids that can never be had."""
        return set(ids)

    def fetch_commits(self, ids: Collection[str]) -> None:
        pass

    def fetch_pulls(self, pulls: Collection[Pull]) -> None:
        pass


class Store:
    def __init__(self, git: Git, remote: Remote, compared: Mapping[Span, Changes] | None = None) -> None:
        self.git = git
        self._remote = remote
        self._commits: dict[str, Commit] = {}
        self._changes = dict(compared or {})
        self._sizes: dict[str, int | None] = {}
        self._objects = Objects(git)
        self._edits: dict[str, Edit] = {}
        self._lines_kept = 0
        self._background = ThreadPoolExecutor(1)
        self._foreseen: list[Future[None]] = []

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)
        self._objects.close()

    def log(self, tips: Iterable[str], hidden: Iterable[str] = (), *options: str) -> dict[str, Commit]:
        revisions = [*tips, *(f"^{commit}" for commit in hidden)]
        if not revisions:
            return {}
        found = read_log(self.git.run("log", "-z", _FORMAT, *options, "--stdin", lines=revisions))
        self._commits |= found
        return found

    def commit(self, commit_id: str) -> Commit:
        if commit_id not in self._commits:
            self.log([commit_id], (), "--no-walk")
        return self._commits[commit_id]

    def tree(self, commit_id: str) -> str:
        return self.commit(commit_id).tree

    def held_commits(self, ids: Iterable[str]) -> dict[str, str]:
        """The full id of each whole or abbreviated one that names exactly one commit here."""
        asked = list(ids)
        answers = self._objects.describe([f"{commit}^{{commit}}" for commit in asked])
        return {name: said.id for name, said in zip(asked, answers, strict=True) if said}

    def obtain_commits(self, ids: Collection[str]) -> set[str]:
        """Fetches those that are missing, and gives those that are now held."""
        held = set(self.held_commits(ids))
        if missing := set(ids) - held:
            self._remote.fetch_commits(missing)
            held |= set(self.held_commits(missing))
        return held

    def obtain_doubtful(self, ids: Sequence[str]) -> set[str]:
        """A fetch tells of just one commit that the server lacks, so this stops once it lacks a whole lot."""
        held = set(self.held_commits(ids))
        missing = [commit for commit in ids if commit not in held]
        for start in range(0, len(missing), _COMMITS_AT_ONCE):
            if not (got := self.obtain_commits(missing[start : start + _COMMITS_AT_ONCE])):
                break
            held |= got
        return held

    def obtain_heads(self, pulls: Collection[Pull]) -> set[str]:
        """Pull requests' original commits: through their refs, and by id where the server has no such ref."""
        held = set(self.held_commits({pull.head_sha for pull in pulls}))
        if missing := [pull for pull in pulls if pull.head_sha not in held]:
            self._remote.fetch_pulls(missing)
            held |= self.obtain_doubtful([pull.head_sha for pull in missing])
        return held

    def files_at(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """The id of each of these files that the commit has and that is held."""
        asked = [path for path in paths if path.isprintable() and not path.startswith(("./", "../"))]
        answers = self._objects.describe([f"{commit}:{path}" for path in asked])
        return {path: said.id for path, said in zip(asked, answers, strict=True) if said}

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", older, newer)[0] == 0

    def changes(self, span: Span) -> Changes:
        if span not in self._changes:
            self.load_changes([span])
        return self._changes[span]

    def compared(self, spans: Iterable[Span]) -> dict[Span, Changes]:
        """The changes of those that are loaded."""
        return {span: self._changes[span] for span in spans if span in self._changes}

    def load_changes(self, spans: Iterable[Span]) -> None:
        """Compares trees alone, all in one call."""
        while self._foreseen:
            self._foreseen.pop().result()
        self._compare(spans)

    def foresee_changes(self, spans: Iterable[Span]) -> None:
        """Has git compare these while the caller does something else. They are iterated in another thread."""
        self._foreseen.append(self._background.submit(self._compare, spans))

    def _compare(self, spans: Iterable[Span]) -> None:
        wanted = [span for span in dict.fromkeys(spans) if span not in self._changes]
        if not wanted:
            return
        options = ("--stdin", "--always", "-r", "-z", "--no-renames")
        output = self.git.run("diff-tree", *options, lines=(f"{tip} {base}" for base, tip in wanted))
        found = read_changes(output)
        if len(found) != len(wanted):
            raise GitFailed("A commit could not be read.")
        self._changes.update(zip(wanted, found, strict=True))

    def load_blobs(self, records: Iterable[str]) -> bool:
        """Fetches, in one batch, both versions of these changed files. Tells whether all are held."""
        ids = {blob for record in records for blob in _blobs(record)}
        if missing := self._measure(ids):
            self._sizes |= dict.fromkeys(self._remote.fetch_blobs(missing))
            if self._measure(missing):
                raise GitFailed("A file that was fetched cannot be read.")
        return all(self._sizes[blob] is not None for blob in ids)

    def growth(self, record: str) -> int | None:
        """How many bytes longer a loaded file became, or None if a version of it is missing."""
        _, _, old, new, _ = record.split()
        before, after = self._sizes.get(old, 0), self._sizes.get(new, 0)
        return None if before is None or after is None else after - before

    def edits(self, changes: Changes) -> dict[str, Edit]:
        if len(changes) > MOST_FILES:
            raise CannotProve(TOO_MANY_FILES)
        self.load_blobs(changes.values())
        self.load_edits(changes.values())
        return {path: self._edits[record] for path, record in changes.items()}

    def edit(self, record: str) -> Edit:
        """The edit of one file whose blobs are loaded."""
        if record not in self._edits:
            self.load_edits([record])
        return self._edits[record]

    def load_edits(self, records: Iterable[str]) -> None:
        """In one batch git unpacks the next files while the lines of the last are counted."""
        if self._lines_kept > _MOST_LINES_KEPT:
            self._edits, self._lines_kept = {}, 0
        wanted = {record: _blobs(record) for record in records if record not in self._edits}
        readable = {record: blobs for record, blobs in wanted.items() if all(map(self._is_readable, blobs))}
        contents = self._objects.read([blob for blobs in readable.values() for blob in blobs])
        for record in wanted:
            edit = _edit(record, {blob: next(contents) for blob in readable.get(record, ())})
            self._edits[record] = edit
            self._lines_kept += len(edit)

    def _is_readable(self, blob: str) -> bool:
        length = self._sizes[blob]
        return length is not None and length <= _LARGEST_TEXT

    def _measure(self, ids: Collection[str]) -> list[str]:
        """Gives those that are not held."""
        unknown = [blob for blob in ids if blob not in self._sizes]
        self._sizes |= {said.id: said.size for said in self._objects.describe(unknown) if said}
        return [blob for blob in unknown if blob not in self._sizes]


def read_log(output: str) -> dict[str, Commit]:
    rows = zip(*[iter(output.split("\0"))] * len(Commit._fields), strict=False)
    return {row[0]: Commit(row[0], row[1].split(), row[2], _time(row[3]), *row[4:]) for row in rows}


def read_changes(output: str) -> list[Changes]:
    """Each comparison is a commit id, and then a record and a path for each file."""
    found: list[Changes] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if found and field.startswith(":"):
            found[-1][next(fields, "")] = field
        else:
            found.append({})
    return found


def mirrored(changes: Changes) -> Changes:
    """The records of the change that exactly undoes this one."""
    mirror = {}
    for path, record in changes.items():
        old_mode, new_mode, old, new, status = record[1:].split()
        mirror[path] = f":{new_mode} {old_mode} {new} {old} {_OPPOSITE.get(status, status)}"
    return mirror


def _edit(record: str, contents: dict[str, bytes]) -> Edit:
    """A change with no lines (binary, empty, missing, reordered) is one id giving way to another."""
    old_mode, new_mode, old, new, _ = record[1:].split()
    sides = [side for side in ((old_mode, old, -1), (new_mode, new, 1)) if side[0] != _ABSENT]
    edit: dict[bytes, int] = {}
    if all(blob in contents and b"\0" not in contents[blob][:8000] for _, blob, _ in sides):
        edit = edit_between(contents.get(old, b""), contents.get(new, b""))
    if old != new and not edit:
        edit = {b"\0" + blob.encode(): count for _, blob, count in sides}
    if old_mode != new_mode and len(sides) == 2:
        edit |= {b"\0" + mode.encode(): count for mode, _, count in sides}
    return edit


def _blobs(record: str) -> list[str]:
    old_mode, new_mode, old, new, _ = record[1:].split()
    return [blob for mode, blob in ((old_mode, old), (new_mode, new)) if mode not in (_ABSENT, _SUBMODULE)]


def _time(text: str) -> int:
    """A commit may carry any date at all, or none."""
    return min(int(text), _LAST_SECOND) if text.isdecimal() and len(text) < 20 else 0
