"""Decides, for each landing, what it reverts. The service and `upheld scan` both ask here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.core.reverts import verdicts
from app.core.reverts.edits import inverse
from app.core.reverts.references import (
    Reference,
    Statement,
    announces_revert,
    is_cherry_picked,
    speaks_of_reverting,
    titles_of,
)
from app.core.reverts.verdicts import Replay, Verdict
from app.proof.history import History
from app.proof.landings import Landing
from app.proof.replay import MOST_TARGETS, replay_group
from app.proof.store import MISSING_FILE, CannotProve
from app.proof.targets import RECENT, Targets
from app.proof.trial import Trial
from app.proof.unnamed import Unnamed

# A title such as "Add an undo button" needs this much of its change to be undoing before it is flagged.
_MOSTLY_UNDOING = 0.4

Named = dict[Landing, list[Reference]]


@dataclass(frozen=True, slots=True)
class Revert:
    landing: Landing
    target: Landing | None
    verdict: Verdict
    names_target: bool


class Examiner:
    def __init__(self, history: History, targets: Targets, landings: Sequence[Landing]) -> None:
        """`landings` are consecutive, oldest first."""
        self._store = history.store
        self._targets = targets
        self._landings = landings
        stretch = history.landings[landings[-1].depth : landings[0].depth + 1 + RECENT]
        searched = [each for each in stretch if not each.opened]
        self._store.foresee_changes([each.span for each in searched])
        history.originals.load(pull for each in landings for pull in each.pulls)
        self._statements = {landing: targets.statements(landing) for landing in landings}
        targets.prepare(said for statements in self._statements.values() for said in statements)
        self._unnamed = Unnamed(self._store, landings, searched)

    def reverts(self) -> Iterator[list[Revert]]:
        """What each landing reverts, in turn."""
        position = 0
        while position < len(self._landings):
            found = self._examine(self._landings[position])
            taken = 1
            if found and all(each.verdict.kind for each in found) and (spread := self._spread(position)):
                found, taken = spread, len(spread[0].landing.commits)
            yield found
            yield from [[]] * (taken - 1)
            position += taken

    def _examine(self, landing: Landing) -> list[Revert]:
        if landing.opened or not self._store.changes(landing.span):
            return []
        trial = Trial(self._store, landing)
        named = self._named(trial, statements) if (statements := self._statements[landing]) else {}
        found = self._judge_named(trial, named) if named else []
        return found + self._judge_unnamed(trial, named, found)

    def _named(self, trial: Trial, statements: list[Statement]) -> Named:
        named: Named = defaultdict(list)
        choices = self._targets.named_by(trial.landing, statements)
        self._store.load_changes(each.span for _, landings in choices for each in landings)
        for reference, landings in sorted(choices, key=lambda choice: len(choice[1])):
            if target := self._choose(trial, landings, named):
                named[target].append(reference)
        return dict(named)

    def _choose(self, trial: Trial, landings: list[Landing], named: Named) -> Landing | None:
        """Titles repeat: the latest landing that replays is meant, or else the one that is most undone."""
        landings = [each for each in landings if self._store.changes(each.span)]
        if len(landings) < 2:
            return landings[0] if landings else None
        for each in landings:
            if any(other.by_tool for other in named.get(each, ())):
                return each
        replaying = (each for each in landings if trial.matches(each))
        return next(replaying, None) or max(landings, key=trial.undone)

    def _judge_named(self, trial: Trial, named: Named) -> list[Revert]:
        landing = trial.landing
        if len(named) > MOST_TARGETS:
            why = f"one replay takes at most {MOST_TARGETS} targets"
            judged = {target: verdicts.unprovable(references, why) for target, references in named.items()}
        else:
            whole = list(filter(trial.matches, named))
            group = [] if whole else self._group(trial, named)
            if whole or group:
                # The change is explained, so a loose reference adds nothing, except to a target's carrier.
                depths = {target.depth for target in (*whole, *group)}
                named = {
                    target: references
                    for target, references in named.items()
                    if target.depth in depths or verdicts.is_firm(references)
                }
            judged = {
                target: verdicts.replayed(references, others=max(0, len(group) - 1))
                if target in whole or target in group
                else self._judge_mismatch(trial, target, references)
                for target, references in named.items()
            }
        return [Revert(landing, target, verdict, True) for target, verdict in judged.items() if verdict]

    def _group(self, trial: Trial, named: Named) -> list[Landing]:
        """The named targets that, undone together, give the landing's tree."""
        changes = self._store.changes
        paths = changes(trial.landing.span).keys()
        members = [each for each in named if each.bounded and paths & changes(each.span).keys()]
        if len(members) < 2 or paths - {path for each in members for path in changes(each.span)}:
            return []
        members.sort(key=lambda each: each.depth)
        try:
            members = self._without_cancelling(members)
            undoing = [each for each in members if trial.undone(each)]
            for group in [members] if undoing == members else [members, undoing]:
                if replayed := replay_group(self._store, trial.landing.span, [each.span for each in group]):
                    return [each for each in group if each.span in replayed]
        except CannotProve as why:
            trial.replays |= dict.fromkeys(members, why)
        return []

    def _without_cancelling(self, newest_first: list[Landing]) -> list[Landing]:
        """A change and its own revert leave nothing to undo, though each changes the tree in its turn."""
        kept: list[Landing] = []
        edits = {each: self._store.edits(self._store.changes(each.span)) for each in newest_first}
        for each in reversed(newest_first):
            opposite = {path: inverse(edit) for path, edit in edits[each].items()}
            if cancelled := next((other for other in kept if edits[other] == opposite), None):
                kept.remove(cancelled)
            else:
                kept.insert(0, each)
        return kept

    def _judge_mismatch(self, trial: Trial, target: Landing, references: list[Reference]) -> Verdict | None:
        firm = verdicts.is_firm(references)
        try:
            if isinstance(failure := trial.replays.get(target), CannotProve):
                if firm or trial.undone(target):
                    return verdicts.unprovable(references, str(failure)) or self._measure(
                        trial, target, references
                    )
                return None
            if not firm and not trial.undone(target):
                return None
            return self._measure(trial, target, references)
        except CannotProve as why:
            return verdicts.unprovable(references, str(why)) if firm else None

    def _measure(self, trial: Trial, target: Landing, references: list[Reference]) -> Verdict | None:
        found = trial.overlap(target)
        records = [
            record for each in (trial.landing, target) for record in self._store.changes(each.span).values()
        ]
        if not found.undone and not self._store.load_blobs(records):
            raise CannotProve(MISSING_FILE)
        replayed = trial.replay(target) if references and verdicts.nearly_exact(found) else Replay.DIFFERS
        marked = not references and is_cherry_picked(trial.landing.tip.message)
        if replayed is Replay.MATCHES:
            return verdicts.replayed(references)
        outcome = replayed if isinstance(replayed, Replay) else Replay.DIFFERS
        return verdicts.not_replayed(references, found, outcome, cherry_picked=marked)

    def _judge_unnamed(self, trial: Trial, named: Named, found: list[Revert]) -> list[Revert]:
        landing = trial.landing
        # A revert may name a change that has since been reverted and landed again: the later copy goes too.
        whole = [
            each.target.depth
            for each in found
            if each.target and trial.replays.get(each.target) is Replay.MATCHES
        ]
        for target in self._unnamed.inverses(landing):
            if whole and target.depth >= min(whole):
                return []
            if target not in named and trial.replay(target) is Replay.MATCHES:
                verdict = verdicts.replayed([], cherry_picked=is_cherry_picked(landing.tip.message))
                return [Revert(landing, target, verdict, False)]
        titles = [*titles_of(landing.tip.message), *(pull.title for pull in landing.pulls)]
        if any(each.verdict.share_undone != 0 for each in found) or not any(map(speaks_of_reverting, titles)):
            return []
        announced = any(map(announces_revert, titles))
        fit = self._unnamed.best_fit(landing)
        if fit and fit[0] not in named and (fit[1] >= _MOSTLY_UNDOING or (announced and not found)):
            fitted = self._judge_mismatch(trial, fit[0], [])
            return [Revert(landing, fit[0], fitted, False)] if fitted else []
        only_adds = all(record[-1] == "A" for record in self._store.changes(landing.span).values())
        return (
            [Revert(landing, None, verdicts.NO_TARGET, False)]
            if announced and not named and not only_adds
            else []
        )

    def _spread(self, position: int) -> list[Revert]:
        """Consecutive pushed commits that each name one target, and together undo it."""
        first = self._landings[position]
        shared = self._tool_named(first)
        run = [first]
        for landing in self._landings[position + 1 : position + MOST_TARGETS]:
            named = self._tool_named(landing) if shared and landing.base == run[-1].tip.id else {}
            shared = {target: shared[target] + named[target] for target in shared if target in named}
            if not shared:
                break
            run.append(landing)
            together = Landing([each.tip for each in run], first.base, depth=landing.depth)
            trial = Trial(self._store, together)
            if whole := list(filter(trial.matches, shared)):
                return [Revert(together, target, verdicts.replayed(shared[target]), True) for target in whole]
        return []

    def _tool_named(self, landing: Landing) -> Named:
        if not landing.is_pushed_commit or not self._store.changes(landing.span):
            return {}
        named = self._named(Trial(self._store, landing), self._statements[landing])
        return {target: references for target, references in named.items() if verdicts.is_firm(references)}
