"""Finds by content the targets that no reference names."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from app.core.edits import inverse, undone_lines, weight
from app.proof.history import History
from app.proof.landings import Landing
from app.proof.store import Changes, Store, mirrored
from app.proof.targets import RECENT

# These bound the files that are read for one landing.
_MOST_LOOKALIKES = 8
_MOST_PATHS = 12
_MOST_VERSIONS = 25


class Unnamed:
    """The recent landings, indexed by the paths that they change."""

    def __init__(self, history: History, landings: Sequence[Landing]) -> None:
        self._store = store = history.store
        oldest = max(landings, key=lambda landing: landing.depth)
        newest = min(landing.depth for landing in landings)
        history.before(oldest, RECENT)
        known = [each for each in history.landings[newest : oldest.depth + 1 + RECENT] if not each.opened]
        store.load_changes(each.span for each in known)
        self._by_paths: dict[tuple[str, ...], list[Landing]] = defaultdict(list)
        self._by_path: dict[str, list[Landing]] = defaultdict(list)
        for landing in known:
            changes = store.changes(landing.span)
            self._by_paths[tuple(changes)].append(landing)
            for path in changes:
                self._by_path[path].append(landing)
        self._lookalikes = {landing: self._find_lookalikes(landing) for landing in landings}
        store.load_blobs(
            record
            for landing, (_, others) in self._lookalikes.items()
            if others
            for each in (landing, *others)
            for record in _probe(store.changes(each.span))
        )

    def inverses(self, landing: Landing) -> Iterator[Landing]:
        """The landings whose every line this one takes back, newest first. A replay has the last word."""
        store = self._store
        mirror, others = self._lookalikes[landing]
        changes = store.changes(landing.span)
        for other in others:
            theirs = store.changes(other.span)
            if _undoes(store, _probe(changes), _probe(theirs)):
                store.load_blobs([*changes.values(), *theirs.values()])
                if _undoes(store, list(changes.values()), list(theirs.values())):
                    yield other
        if mirror:
            yield mirror

    def best_fit(self, landing: Landing) -> tuple[Landing, float] | None:
        """The recent landing of which this one undoes most, and the share of its own lines that do so."""
        store = self._store
        changes = store.changes(landing.span)
        earlier = {
            path: list(islice(_earlier(self._by_path[path], landing), _MOST_VERSIONS)) for path in changes
        }
        # A file that changes seldom says most about the target, and a lock file least.
        paths = sorted((path for path in changes if earlier[path]), key=lambda path: len(earlier[path]))
        paths = paths[:_MOST_PATHS]
        records = [store.changes(each.span)[path] for path in paths for each in (landing, *earlier[path])]
        store.load_blobs(records)
        undone: Counter[Landing] = Counter()
        own_lines = 0
        for path in paths:
            left = dict(store.edit(changes[path]))
            own_lines += weight(left)
            for other in earlier[path]:
                lines = undone_lines(store.edit(store.changes(other.span)[path]), left)
                undone[other] += weight(lines)
                # A line is undone once: older landings that also touched it are not its source.
                left = {line: count for line, count in left.items() if lines.get(line) != abs(count)}
                if not weight(left):
                    break
        best = max(undone, key=lambda each: (undone[each], -each.depth), default=None)
        return (best, undone[best] / own_lines) if best and undone[best] else None

    def _find_lookalikes(self, landing: Landing) -> tuple[Landing | None, list[Landing]]:
        """The latest exact mirror, and the later landings that could be one but for edits made in between."""
        changes = self._store.changes(landing.span)
        same_paths = self._by_paths.get(tuple(changes), ())
        if not changes or landing.opened or len(same_paths) < 2:
            return None, []
        wanted = mirrored(changes)
        others: list[Landing] = []
        for other in _earlier(same_paths, landing):
            theirs = self._store.changes(other.span)
            if theirs == wanted:
                return other, others
            if len(others) < _MOST_LOOKALIKES and all(map(_may_mirror, theirs.values(), wanted.values())):
                others.append(other)
        return None, others


def _earlier(landings: Sequence[Landing], landing: Landing) -> Sequence[Landing]:
    start = bisect_right(landings, landing.depth, key=_depth)
    return landings[start : bisect_right(landings, landing.depth + RECENT, key=_depth)]


def _depth(landing: Landing) -> int:
    return landing.depth


def _may_mirror(record: str, wanted: str) -> bool:
    """A file that nothing touched in between can only be undone by restoring it exactly."""
    _, _, old, new, status = record.split()
    _, _, wanted_old, wanted_new, wanted_status = wanted.split()
    return status == wanted_status and (new == wanted_new) == (old == wanted_old)


def _probe(changes: Changes) -> list[str]:
    """One file is enough to rule out nearly every lookalike, so the others are not fetched."""
    return list(islice(reversed(changes.values()), 1))


def _undoes(store: Store, records: list[str], others: list[str]) -> bool:
    pairs = list(zip(records, others, strict=True))
    for record, other in pairs:
        growth, theirs = store.growth(record), store.growth(other)
        if growth is None or theirs is None or growth != -theirs:
            return False
    return all(store.edit(record) == inverse(store.edit(other)) for record, other in pairs)
