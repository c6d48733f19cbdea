"""Finds the landings that a landing's references name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from app.core.github import Pull
from app.core.reverts.references import (
    Names,
    Reference,
    Statement,
    own_number,
    read_commit,
    read_pull,
    split_numbers,
    titles_of,
)
from app.proof.history import History
from app.proof.landings import Landing, lands_on, same_change
from app.proof.store import Commit

RECENT = 1000
"""How many landings back a target is looked for when no commit id or pull request leads to it."""

_MOST_NAMESAKES = 20
# Titles are indexed by their first letters, since one may be cut short or have gained a number.
_TITLE_KEY = 4

Choice = tuple[Reference, list[Landing]]
"""A reference and what it may mean, newest first. Only a title can mean more than one landing."""


class Targets:
    def __init__(self, history: History, counts_other_branches: bool) -> None:
        self._history = history
        self._store = history.store
        self._counts_other_branches = counts_other_branches
        self._full_ids: dict[str, str | None] = {}
        self._by_title: dict[str, list[tuple[str, Landing]]] = defaultdict(list)
        self._by_number: dict[int, list[Landing]] = defaultdict(list)
        self._indexed = 0
        self._elsewhere: dict[int, Landing | None] = {}

    def statements(self, landing: Landing) -> list[Statement]:
        is_ours = self._history.is_ours
        if landing.opened:
            return []
        found = [said for commit in landing.commits for said in read_commit(commit.message, is_ours)]
        inner = list(landing.merged)
        for pull in landing.pulls:
            found += read_pull(pull.title, pull.body, pull.head_ref, is_ours)
            inner += self._history.originals.of(pull) or ()
        return found + [said for commit in inner for said in read_commit(commit.message, is_ours, inner=True)]

    def prepare(self, statements: Iterable[Statement]) -> None:
        """Looks up all the commit ids at once."""
        references = [reference for statement in statements for reference in statement]
        names = {each.value for each in references if each.names is Names.COMMIT} - self._full_ids.keys()
        held = self._store.held_commits(names)
        self._full_ids |= {name: held.get(name) for name in names}
        self._history.reach(held.values())
        if references:
            self._index()

    def named_by(self, landing: Landing, statements: list[Statement]) -> list[Choice]:
        choices: list[Choice] = []
        weaker: list[Reference] = []
        for statement in statements:
            settled = False
            for reference in statement:
                if reference.by_tool and reference.names is not Names.TITLE:
                    found = self._resolve(landing, reference)
                    settled |= bool(found)
                    choices += [(reference, [each]) for each in found if each is not landing]
            weaker += [
                reference
                for reference in statement
                if (not settled if reference.names is Names.TITLE else not reference.by_tool)
            ]
        settled = bool(choices)
        for reference in dict.fromkeys(weaker):
            if reference.names is not Names.TITLE:
                choices += [
                    (reference, [each]) for each in self._resolve(landing, reference) if each is not landing
                ]
            elif found := self._titled(landing, reference):
                # Beside a commit id, a title no longer raises a flag by itself.
                choices.append((replace(reference, inner=True) if settled else reference, found))
        return choices + [inside for choice in choices for inside in self._inside_pushed_merge(choice)]

    def counted(self, landing: Landing) -> list[Pull]:
        """The pull requests for which a revert of this landing counts on this branch."""
        branch = self._history.branch
        pulls = landing.pulls or self._rewritten(landing)
        return [pull for pull in pulls if self._counts_other_branches or lands_on(pull) == branch]

    def landing_of(self, pull: Pull) -> Landing | None:
        """A merged pull request's landing, be it on this branch, inside one of its merges or on another."""
        commit = pull.merge_commit_sha
        if commit is None:
            return None
        if pull.number not in self._elsewhere:
            self._elsewhere[pull.number] = self._find_landing(pull, commit)
        return self._elsewhere[pull.number]

    def _find_landing(self, pull: Pull, commit: str) -> Landing | None:
        history = self._history
        if commit not in history.holding:
            if not self._store.obtain_commits([commit]):
                return None
            history.reach([commit])
        holder = history.holding.get(commit)
        if holder and pull.number in {each.number for each in holder.pulls}:
            return holder
        own = History(self._store, commit, history.is_ours, history.pulls, lands_on(pull))
        own.extend(16)
        landing = own.landings[0]
        landing.depth = holder.depth if holder else self._depth_at(pull)
        return landing

    def _depth_at(self, pull: Pull) -> int:
        """Where a landing on another branch stands in time among this branch's."""
        merged = pull.merged_at.timestamp() if pull.merged_at else 0
        landings = self._history.landings
        return next((each.depth + 1 for each in landings if each.tip.committed <= merged), len(landings))

    def _resolve(self, landing: Landing, reference: Reference) -> list[Landing]:
        """The landing itself stands for one of its own commits."""
        if reference.names is Names.COMMIT:
            found = self._with_commit(landing, reference.value)
        else:
            found = self._numbered(landing, int(reference.value))
        return [each for each in found if each is landing or each.depth > landing.depth]

    def _with_commit(self, landing: Landing, name: str) -> list[Landing]:
        history = self._history
        commit = self._full_ids.get(name)
        holder = history.holding.get(commit or "")
        if holder is landing or self._has_original(landing, name):
            return [landing]
        if history.pulls is None:
            return [holder] if holder else []
        if holder is None:
            recent = [each for each in history.before(landing, RECENT) if each.pulls]
            history.originals.load(pull for each in recent for pull in each.pulls)
            # A stack's upper pull requests repeat the commits of the one that landed first.
            holder = next((each for each in reversed(recent) if self._has_original(each, name)), None)
        found = [holder] if holder else []
        if self._counts_other_branches and not (holder and holder.tip.id == commit):
            # It may belong to a pull request that was merged into another branch.
            inner = (*holder.merged, *self._originals(holder)) if holder else ()
            for pull in history.pulls.merged_as([commit or name, *(each.id for each in inner)]):
                if (other := self.landing_of(pull)) and other is not holder and _holds(other, commit or name):
                    found.append(other)
        return found

    def _originals(self, landing: Landing) -> list[Commit]:
        return [commit for pull in landing.pulls for commit in self._history.originals.of(pull) or ()]

    def _has_original(self, landing: Landing, name: str) -> bool:
        return any(commit.id.startswith(name) for commit in self._originals(landing))

    def _numbered(self, landing: Landing, number: int) -> list[Landing]:
        if self._history.pulls is not None:
            for pull in self._history.pulls.numbered([number]):
                if not self._counts_other_branches and lands_on(pull) != self._history.branch:
                    return []
                found = self.landing_of(pull)
                if found and (
                    found.tip.id in self._history.holding or lands_on(pull) != self._history.branch
                ):
                    return [found]
        self._index()
        found_all = [each for each in self._by_number.get(number, ()) if self._in_reach(each, landing)]
        # A later subject may end in the same number, as in "revert: round prices (#12)".
        return found_all[-1:]

    def _titled(self, landing: Landing, reference: Reference) -> list[Landing]:
        self._index()
        title, numbers = (reference.value, []) if reference.cut_short else split_numbers(reference.value)
        if reference.cut_short:
            title = re.sub(r" \((#[0-9]*)?$", "", title)
        own = [
            text for commit in (*landing.merged, *landing.commits[:-1]) for text in titles_of(commit.message)
        ]
        if reference.value in own or f"* {reference.value}\n" in landing.tip.message:
            return []
        found = set()
        # A title shorter than the key is followed there by the start of its number.
        for key in {title[:_TITLE_KEY], f"{title} (#"[:_TITLE_KEY]}:
            for text, each in self._by_title.get(key, ()):
                if text.startswith(title) and self._in_reach(each, landing):
                    its_title, its_numbers = split_numbers(text)
                    its_numbers += _numbers(each)
                    same_pull = not numbers or not its_numbers or set(numbers) & set(its_numbers)
                    if same_pull and (reference.cut_short or its_title == title):
                        found.add(each)
        if self._history.pulls is not None:
            for pull in self._history.pulls.titled(title):
                fits = pull.title.startswith(title) if reference.cut_short else pull.title.strip() == title
                if not fits or (numbers and pull.number not in numbers) or len(found) >= _MOST_NAMESAKES:
                    continue
                if lands_on(pull) == self._history.branch and (other := self.landing_of(pull)):
                    found.add(other)
        earlier = [each for each in found if each.depth > landing.depth]
        return sorted(earlier, key=lambda each: (each.depth, each.tip.id))[:_MOST_NAMESAKES]

    def _in_reach(self, target: Landing, landing: Landing) -> bool:
        """The service reads only so far back, and must answer alike however much it happens to have read."""
        distance = target.depth - landing.depth
        return distance > 0 and (self._history.pulls is None or distance <= RECENT)

    def _index(self) -> None:
        for each in self._history.landings[self._indexed :]:
            for number in _numbers(each):
                self._by_number[number].append(each)
            for commit in (*each.commits, *(() if each.opened else each.merged)):
                for text in titles_of(commit.message):
                    self._by_title[text[:_TITLE_KEY]].append((text, each))
        self._indexed = len(self._history.landings)

    def _inside_pushed_merge(self, choice: Choice) -> Iterator[Choice]:
        """Undoing a pushed merge takes out the pull requests that it brought, though no tool named them."""
        reference, landings = choice
        if landings[0].opened:
            inside = dict.fromkeys(self._history.holding[commit.id] for commit in landings[0].merged)
            hand = replace(reference, by_tool=False)
            yield from ((hand, [each]) for each in inside if each.pulls)

    def _rewritten(self, landing: Landing) -> list[Pull]:
        """The pull request whose landing a force push wrote again as this one."""
        number, pulls = own_number(landing.subject), self._history.pulls
        if number is None or pulls is None:
            return []
        return [
            pull
            for pull in pulls.numbered([number])
            if lands_on(pull) == self._history.branch
            and (first := self.landing_of(pull))
            and first.tip.id not in self._history.holding
            and same_change(self._store, first.span, landing.span)
        ]


def _numbers(landing: Landing) -> list[int]:
    number = own_number(landing.subject)
    return [pull.number for pull in landing.pulls] or ([] if number is None else [number])


def _holds(landing: Landing, commit: str) -> bool:
    return any(each.id.startswith(commit) for each in (*landing.commits, *landing.merged))
