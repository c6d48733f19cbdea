"""A branch as a list of landings, read from its head backwards only as far as is needed."""

from collections.abc import Iterable

from app.core.reverts.references import IsOurs
from app.proof.bounds import Stretch
from app.proof.git import GitFailed
from app.proof.landings import Landing, Originals
from app.proof.store import Store
from app.proof.values import KnownPulls


class History:
    """Without `pulls`, as in a plain clone, each first-parent commit is a landing."""

    def __init__(
        self, store: Store, head: str, is_ours: IsOurs, pulls: KnownPulls | None = None, branch: str = ""
    ) -> None:
        self.store = store
        self.head = head
        self.is_ours = is_ours
        self.pulls = pulls
        self.branch = branch
        self.originals = Originals(store, head)
        self.landings: list[Landing] = []
        """Newest first: each stands at its `depth`."""
        self.holding: dict[str, Landing] = {}
        """The landing that brought each commit."""
        self._landed_by_bot: dict[int, Landing] = {}
        self._next: str | None = head

    def extend_to(self, count: int) -> None:
        """Reads until there are this many landings, or no more."""
        commits_each = 1
        while len(self.landings) < count and self.extend((count - len(self.landings)) * commits_each):
            commits_each *= 2

    def extend(self, count: int = 0) -> bool:
        """Reads about this many more first-parent commits, or as many again. False at the root."""
        if self._next is None:
            return False
        count = count or len(self.landings) or 1
        while not (landings := self._read(self._next, count)):
            count *= 4
        for landing in landings:
            landing.depth = len(self.landings)
            self.landings.append(landing)
            for commit in (*landing.commits, *(() if landing.opened else landing.merged)):
                self.holding[commit.id] = landing
            self._disown_relands(landing)
        return True

    def reach(self, commits: Iterable[str]) -> None:
        """Reads back to each of these held commits that is on the branch."""
        unread = {commit for commit in commits if commit not in self.holding}
        if unread and self._next:
            off_branch = self.store.git.run("rev-list", "--stdin", lines=[*unread, f"^{self._next}"])
            unread.difference_update(off_branch.split())
            while not unread <= self.holding.keys() and self.extend():
                pass

    def before(self, landing: Landing, count: int) -> list[Landing]:
        """The landings that came just before this one, newest first, as far as they have been read."""
        return self.landings[landing.depth + 1 : landing.depth + 1 + count]

    def _disown_relands(self, landing: Landing) -> None:
        """A closed pull request lands once. A reland names it and repeats its change too, but comes later."""
        for pull in landing.pulls:
            if not pull.merged_at:
                if reland := self._landed_by_bot.get(pull.number):
                    reland.pulls = [other for other in reland.pulls if other.number != pull.number]
                self._landed_by_bot[pull.number] = landing

    def _read(self, top: str, count: int) -> list[Landing]:
        # With fewer commits than that to go, there is nothing to hide and all the rest is read.
        commits = self.store.log([top], [f"{top}~{count}"], "--ignore-missing")
        if top not in commits:
            raise GitFailed(f"The commit {top} cannot be read.")
        stretch = Stretch(self.store, commits, self.originals, self.is_ours, self.pulls, self.branch)
        landings, self._next = stretch.landings(top)
        return landings
