"""Finds by content the targets that no reference names."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter

from app.core.reverts.edits import inverse, undone_lines, weight
from app.proof.landings import Landing
from app.proof.store import Store, mirrored
from app.proof.targets import RECENT

# These bound the files that are read for one landing.
_MOST_LOOKALIKES = 20
_MOST_PATHS = 12
_MOST_VERSIONS = 15
_NEARBY = 100
_FILES_AT_ONCE = 100

_depth = attrgetter("depth")


class Unnamed:
    """The recent landings, indexed by the paths that they change."""

    def __init__(self, store: Store, landings: Sequence[Landing], searched: Sequence[Landing]) -> None:
        """`searched` holds the landings and the recent ones before them, newest first."""
        self._store = store
        self._changes = {each: store.changes(each.span) for each in searched}
        self._by_paths: dict[tuple[str, ...], list[Landing]] = defaultdict(list)
        self._by_path: dict[str, list[Landing]] = defaultdict(list)
        for landing, changes in self._changes.items():
            self._by_paths[tuple(changes)].append(landing)
            for path in changes:
                self._by_path[path].append(landing)
        self._lookalikes = {each: self._find_lookalikes(each) for each in landings if self._changes.get(each)}
        # One file is enough to rule out nearly every lookalike, so the others are not fetched.
        compared = {
            each for one, (_, others) in self._lookalikes.items() if others for each in (one, *others)
        }
        self._probes = {
            each: self._changes[each][min(self._changes[each], key=_is_generated)] for each in compared
        }
        store.load_blobs(self._probes.values())
        self._growth = {each: store.growth(record) for each, record in self._probes.items()}
        self._same_size = {each: self._of_opposite_size(each) for each in landings if each in compared}
        probed = (each for one, others in self._same_size.items() if others for each in (one, *others))
        self._prints = self._fingerprints([self._probes[each] for each in probed])

    def inverses(self, landing: Landing) -> Iterator[Landing]:
        """The landings whose every line this one takes back, newest first. A replay has the last word."""
        store = self._store
        mirror, _ = self._lookalikes[landing]
        for other in self._same_size.get(landing, ()):
            if self._prints[self._probes[landing]] == -self._prints[self._probes[other]]:
                ours, theirs = (self._changes[each].values() for each in (landing, other))
                store.load_blobs([*ours, *theirs])
                if all(map(self._opposite, ours, theirs)):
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
        paths = [path for path in changes if earlier[path]]
        paths = [path for path in paths if not _is_generated(path)] or paths
        # A file that changes seldom says most about the target.
        paths = sorted(paths, key=lambda path: len(earlier[path]))[:_MOST_PATHS]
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

    def _of_opposite_size(self, landing: Landing) -> list[Landing]:
        growth, (_, others) = self._growth[landing], self._lookalikes.get(landing, (None, []))
        others = [] if growth is None else [each for each in others if self._growth[each] == -growth]
        # With no growth size tells nothing, and version bumps alone would have every manifest read.
        return [each for each in others if growth or each.depth - landing.depth <= _NEARBY]

    def _fingerprints(self, records: list[str]) -> dict[str, int]:
        """Opposite edits get opposite numbers."""
        found = {}
        unique = list(dict.fromkeys(records))
        for start in range(0, len(unique), _FILES_AT_ONCE):
            self._store.load_edits(batch := unique[start : start + _FILES_AT_ONCE])
            for record in batch:
                found[record] = sum(hash(line) * count for line, count in self._store.edit(record).items())
        return found

    def _opposite(self, record: str, other: str) -> bool:
        return self._store.edit(record) == inverse(self._store.edit(other))

    def _find_lookalikes(self, landing: Landing) -> tuple[Landing | None, list[Landing]]:
        """The latest exact mirror, and the later landings that could be one but for edits made in between."""
        changes = self._changes[landing]
        earlier = _earlier(self._by_paths[tuple(changes)], landing)
        if not earlier:
            return None, []
        wanted = mirrored(changes)
        theirs = list(map(self._changes.__getitem__, earlier))
        mirror = theirs.index(wanted) if wanted in theirs else len(earlier)
        others = earlier[: min(mirror, _MOST_LOOKALIKES)]
        # The very last change to these files can only be undone by restoring them exactly.
        if others and all(theirs[0][path].split()[3] == record.split()[3] for path, record in wanted.items()):
            others = others[1:]
        return earlier[mirror] if mirror < len(earlier) else None, list(others)


def _earlier(landings: Sequence[Landing], landing: Landing) -> Sequence[Landing]:
    start = bisect_right(landings, landing.depth, key=_depth)
    return landings[start : bisect_right(landings, landing.depth + RECENT, key=_depth)]


def _is_generated(path: str) -> bool:
    """Lock files are long, change often, and say least about what was meant."""
    return "lock" in path or path.endswith(".sum")
