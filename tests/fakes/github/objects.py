"""A bare git repository that is written from Python, so that making history starts no process."""

import hashlib
import heapq
import os
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
NO_COMMIT = "0" * 40
FOLDER = "40000"
CONFIG = "[core]\nbare = true\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class Conflict(Exception):
    """Git could not merge the two sides."""


class _BothChanged(Exception):
    """One path changed on both sides, which only git can settle."""


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: str
    message: str
    depth: int
    """Greater than that of every ancestor."""

    @property
    def title(self):
        return self.message.partition("\n")[0]

    @property
    def body(self):
        return self.message.partition("\n")[2].strip()


def signature(login, when):
    return f"{login} <{login}@users.noreply.example.com> {int(when.timestamp())} +0000"


def git(folder, *arguments, check=True):
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, env=GIT_ENVIRONMENT, capture_output=True, check=check)


class Objects:
    def __init__(self, path: Path):
        self.path = path
        self.commits = {}
        self._trees = {EMPTY_TREE: {}}
        self._unsaved = {}
        for folder in ("objects/info", "refs"):
            (path / folder).mkdir(parents=True)
        (path / "config").write_text(CONFIG)
        (path / "HEAD").write_text("ref: refs/heads/main\n")

    def commit(self, tree, parents, message, author, committer):
        message = message.strip() + "\n"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {author}", f"committer {committer}", "", message]
        sha = self._store("commit", "\n".join(lines).replace("\0", "").encode())
        self._remember(sha, tree, parents, author, message)
        return sha

    def tree_of(self, sha):
        return self.commits[sha].tree

    def read(self, sha, path):
        """The text of a file that was written through `edit`."""
        found = self.tree_of(sha)
        for name in path.split("/"):
            found = self._entries(found)[name][1]
        data = self._unsaved.get(found) or zlib.decompress(self._file(found).read_bytes())
        return data.partition(b"\0")[2].decode()

    def edit(self, tree, files):
        """`files` maps a path to text, bytes, a pair of git mode and content, or None to delete it."""
        entries = dict(self._entries(tree))
        folders = {}
        for path, content in files.items():
            name, slash, rest = path.partition("/")
            if slash:
                folders.setdefault(name, {})[rest] = content
            elif content is None:
                del entries[name]
            else:
                mode, data = content if isinstance(content, tuple) else ("100644", content)
                entries[name] = (mode, self._store("blob", data.encode() if isinstance(data, str) else data))
        for name, inside in folders.items():
            entries[name] = (FOLDER, self.edit(entries.get(name, (FOLDER, EMPTY_TREE))[1], inside))
        return self._store_tree(entries)

    def merge(self, base, ours, theirs):
        """The three-way merge of three trees."""
        try:
            return self._merge_disjoint(base, ours, theirs)
        except _BothChanged:
            return self._merge_in_git(base, ours, theirs)

    def between(self, old, new):
        """The commits that `new` reaches and `old` does not, oldest first."""
        return self._walk(old, new)[0]

    def merge_base(self, one, other):
        return self._walk(one, other)[1]

    def save(self, refs, default_branch):
        """Brings the disk up to date, for git to serve."""
        self._save_objects()
        packed = "".join(f"{sha} {ref}\n" for ref, sha in sorted(refs.items()))
        for name, text in (("packed-refs", packed), ("HEAD", f"ref: refs/heads/{default_branch}\n")):
            draft = self.path / "draft"
            draft.write_text(text)
            draft.replace(self.path / name)

    def borrow(self, clone, heads):
        """Uses a local clone's objects where they lie, and learns the commits that `heads` reach."""
        store = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects").stdout
        (self.path / "objects/info/alternates").write_bytes(store)
        layout = "--format=%H%n%T%n%P%n%an <%ae> %at +0000%n%B"
        log = git(clone, "log", "-z", "--topo-order", "--reverse", layout, *heads).stdout
        for record in log.decode(errors="replace").split("\0")[:-1]:
            sha, tree, parents, author, message = record.split("\n", 4)
            self._remember(sha, tree, parents.split(), author, message)

    def _remember(self, sha, tree, parents, author, message):
        depth = 1 + max((self.commits[parent].depth for parent in parents), default=0)
        self.commits[sha] = Commit(sha, tree, tuple(parents), author, message, depth)

    def _walk(self, old, new):
        """Goes down from both commits, deepest first, until nothing is left that only `new` reaches."""
        from_old, from_new = 1, 2
        marks = {old: from_old}
        marks[new] = marks.get(new, 0) | from_new
        queue = sorted((-self.commits[sha].depth, sha) for sha in marks)
        only_new, common = [], None
        while queue and (common is None or any(marks[sha] == from_new for _, sha in queue)):
            _, sha = heapq.heappop(queue)
            if marks[sha] == from_new:
                only_new.append(sha)
            elif marks[sha] != from_old:
                common = common or sha
            for parent in self.commits[sha].parents:
                if parent not in marks:
                    heapq.heappush(queue, (-self.commits[parent].depth, parent))
                marks[parent] = marks.get(parent, 0) | marks[sha]
        return only_new[::-1], common

    def _merge_disjoint(self, base, ours, theirs):
        sides = [self._entries(tree) for tree in (base, ours, theirs)]
        merged = {}
        for name in set().union(*sides):
            was, mine, yours = (side.get(name) for side in sides)
            if was == yours or mine == yours:
                entry = mine
            elif was == mine:
                entry = yours
            elif all(each is None or each[0] == FOLDER for each in (was, mine, yours)):
                inside = (each[1] if each else EMPTY_TREE for each in (was, mine, yours))
                entry = (FOLDER, self._merge_disjoint(*inside))
            else:
                raise _BothChanged
            if entry:
                merged[name] = entry
        return self._store_tree(merged)

    def _merge_in_git(self, base, ours, theirs):
        nobody = "nobody <nobody@example.com> 0 +0000"
        root = self.commit(base, [], "base", nobody, nobody)
        sides = [self.commit(tree, [root], "side", nobody, nobody) for tree in (ours, theirs)]
        self._save_objects()
        result = git(self.path, "merge-tree", "--write-tree", *sides, check=False)
        if result.returncode == 1:
            raise Conflict(result.stdout.decode())
        result.check_returncode()
        return result.stdout.decode().strip()

    def _entries(self, tree):
        if tree not in self._trees:
            listing = os.fsdecode(git(self.path, "ls-tree", "-z", tree).stdout)
            entries = {}
            for line in listing.split("\0")[:-1]:
                details, name = line.split("\t", 1)
                mode, _, sha = details.split()
                entries[name] = (mode.lstrip("0"), sha)
            self._trees[tree] = entries
        return self._trees[tree]

    def _store_tree(self, entries):
        entries = {name: entry for name, entry in entries.items() if entry[1] != EMPTY_TREE}
        # Git sorts a folder as if its name ended with a slash.
        names = sorted(entries, key=lambda name: os.fsencode(name + "/" * (entries[name][0] == FOLDER)))
        rows = (
            os.fsencode(f"{entries[name][0]} {name}\0") + bytes.fromhex(entries[name][1]) for name in names
        )
        sha = self._store("tree", b"".join(rows))
        self._trees[sha] = entries
        return sha

    def _store(self, kind, content):
        data = f"{kind} {len(content)}\0".encode() + content
        sha = hashlib.sha1(data).hexdigest()
        self._unsaved[sha] = data
        return sha

    def _file(self, sha):
        return self.path / "objects" / sha[:2] / sha[2:]

    def _save_objects(self):
        for sha, data in self._unsaved.items():
            file = self._file(sha)
            if not file.exists():
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(zlib.compress(data, 1))
        self._unsaved.clear()
