"""One landing tried against its targets: what each replay shows, and which lines are undone."""

from dataclasses import dataclass, field

from app.core.reverts.edits import Overlap, overlap, undone_lines, weight
from app.core.reverts.verdicts import Replay
from app.proof.landings import Landing
from app.proof.replay import may_match, replay
from app.proof.store import CannotProve, Store


@dataclass(slots=True)
class Trial:
    store: Store
    landing: Landing
    replays: dict[Landing, Replay | CannotProve] = field(default_factory=dict)

    def replay(self, target: Landing) -> Replay | CannotProve:
        if target not in self.replays:
            try:
                if not target.bounded:
                    raise CannotProve("its original commits are lost, so where it begins is unknown")
                self.replays[target] = replay(self.store, self.landing.span, target.span)
            except CannotProve as why:
                self.replays[target] = why
        return self.replays[target]

    def matches(self, target: Landing) -> bool:
        if not may_match(self.store, self.landing.span, target.span):
            return False
        return self.replay(target) is Replay.MATCHES

    def undone(self, target: Landing) -> int:
        """How many telling lines of the target are undone. Reads only the files that both change."""
        store = self.store
        ours, theirs = store.changes(self.landing.span), store.changes(target.span)
        shared = [(theirs[path], ours[path]) for path in ours.keys() & theirs.keys()]
        store.load_blobs(record for pair in shared for record in pair)
        return sum(weight(undone_lines(*map(store.edit, pair))) for pair in shared)

    def overlap(self, target: Landing) -> Overlap:
        store = self.store
        return overlap(store.edits(store.changes(target.span)), store.edits(store.changes(self.landing.span)))
