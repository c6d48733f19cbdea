"""Reads what a commit message or a pull request says about reverting."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum


class Names(StrEnum):
    COMMIT = "commit"
    PULL = "pull"
    TITLE = "title"


@dataclass(frozen=True, slots=True)
class Reference:
    """One naming of a target."""

    names: Names
    value: str
    by_tool: bool
    """Written by `git revert` or GitHub's Revert button, not by hand."""
    cut_short: bool = False
    """The title is only the start of the target's."""
    inner: bool = False
    """Found among a pull request's original commits, where it often concerns something else."""
    cherry_picked: bool = False


Statement = tuple[Reference, ...]
"""The references of one message. Its commit ids and numbers outrank its titles."""

IsOurs = Callable[[str], bool]
"""Whether an `owner/name`, in lower case, is the repository under proof."""

_LINE_LIMIT = 1000
_LINES_KEPT = 400
_SHORTEST_CUT_TITLE = 8

_HINTS = ("revert", "reappl", "undo", "back")
_VERB = r"(?:revert(?:s|ed|ing)?|undo(?:es|ing)?|back(?:s|ed|ing)?[ -]?out|roll(?:s|ed|ing)?[ -]?back)"
_ID = r"[0-9a-f]{7,64}"
_NUMBER = r"[0-9]{1,9}(?![0-9])"
_REPOSITORY = r"[\w.-]{1,100}/[\w.-]{1,100}"
# "revert: ", "fix(cart)!: ", "[2.x] " and the like.
_PREFIX = r"(?:\[[^\]]{1,40}\] ?|(?!revert)[\w/-]{1,20}(?:\([^)]{0,40}\))?!?: ?){0,2}"

_TELLING = re.compile(rf"\b(?:{_VERB}|reapply|cherry picked from)\b", re.I)
_TRAILER = re.compile(rf"This reverts commit\s+({_ID})\b")
_BUTTON_BODY = re.compile(rf"^Reverts ({_REPOSITORY})#({_NUMBER})", re.M)
_BUTTON_BRANCH = re.compile(rf"revert-({_NUMBER})(-?)")
_CHERRY_PICKED = re.compile(rf"\(cherry picked from commit {_ID}\)")
_TOOL_TITLE = re.compile(rf'{_PREFIX}(Revert|Reapply) "(.+)')
_HAND_TITLE = re.compile(rf"{_PREFIX}{_VERB}\b(?:\([^)]{{0,40}}\))?[!:,]* *(.*)", re.I)
_MERGE_TITLE = re.compile(rf"Merge pull request #({_NUMBER}) from [^/\s]+/?(\S*)")
_OWN_NUMBERS = re.compile(rf"(?: ?\(#{_NUMBER}\)){{1,5}}$")
_MENTION = re.compile(
    rf"https?://[\w.:-]{{1,100}}/(?P<site>{_REPOSITORY})/"
    rf"(?:pull/(?P<linked>{_NUMBER})|commit/(?P<linked_id>{_ID}))[\w/#-]*"
    rf"|(?<![\w/.-])(?P<repository>{_REPOSITORY})?(?:PR)?#(?P<number>{_NUMBER})"
    rf"|\b(?:PR |pull request |(?i:gh-))(?P<spelled>{_NUMBER})"
    rf"|(?<![\w/#.-])(?P<id>(?=[a-f]{{0,63}}[0-9]){_ID})\b"
)
_CLAIM = re.compile(rf"\b{_VERB}\b", re.I)
_HEDGE = re.compile(
    r"(?:\b(?:if|not|to|be|was|were|been|can|could|should|may|might|would|will|than|of|without|the|after)|n't)"
    r"(?: (?:we|i|you|just|also|later|probably))* $",
    re.I,
)
_SENTENCE_END = re.compile(
    r"[.;!?]\s|\n\s*\n|\b(?:fix|fixes|closes?|resolves?|see|because|since|due)\b", re.I
)
_JOINER = re.compile(r"(?:[\s,/&*+`()\[\]-]|and\b|commit\b|PR\b)*")
_LIST_OPENER = re.compile(r"\w*:?\s*[-*]\s+")
_WORDS_TO_TARGET = 6
_BULLET = re.compile(r"^[*-] (?:\*\*)?", re.M)


def telling_lines(body: str) -> str:
    """The lines of a pull request's body that could matter to a proof."""
    if not _may_tell(body):
        return ""
    kept: list[str] = []
    runs_on = False
    for line in body.splitlines():
        line = line[:_LINE_LIMIT]
        # What a line says is reverted may follow it, wrapped or as a list.
        runs_on = bool(_TELLING.search(line) or (runs_on and (not line.strip() or _MENTION.search(line))))
        if runs_on or (kept and kept[-1]):
            kept.append(line if runs_on else "")
        if len(kept) == _LINES_KEPT:
            break
    return "\n".join(kept).strip("\n")


def read_commit(message: str, is_ours: IsOurs, *, inner: bool = False) -> list[Statement]:
    """What a commit says. A squash that lists its commits makes one statement for each."""
    if not _may_tell(message):
        return []
    subject, body = split_message(message)
    branch = ""
    if merge := _MERGE_TITLE.match(subject):
        branch = merge[2]
        subject, body = split_message(body)
    listed: list[str] = []
    if own_number(subject) is not None:
        body, listed = _split_squash(body)
    statements = [_read(subject, body, branch, is_ours, inner)]
    statements += [_read(*split_message(item), "", is_ours, inner=True) for item in listed]
    return list(filter(None, statements))


def read_pull(title: str, body: str, branch: str, is_ours: IsOurs) -> list[Statement]:
    """What a pull request's title, body and branch say."""
    if not (_may_tell(title) or _may_tell(body) or _may_tell(branch)):
        return []
    statement = _read(title[:_LINE_LIMIT].strip(), body.replace("\r\n", "\n"), branch, is_ours, inner=False)
    return [statement] if statement else []


def split_message(message: str) -> tuple[str, str]:
    subject, _, body = message.lstrip().partition("\n")
    return subject[:_LINE_LIMIT].rstrip(), body


def titles_of(message: str) -> list[str]:
    """A commit's subject and, for GitHub's merge commit, the pull request's title below it."""
    subject, body = split_message(message)
    if subject.startswith("Merge pull request #") and (title := split_message(body)[0]):
        return [subject, title]
    return [subject]


def own_number(subject: str) -> int | None:
    """The pull request that GitHub's wording of a subject says this commit landed."""
    if merge := _MERGE_TITLE.match(subject):
        return int(merge[1])
    numbers = split_numbers(subject)[1]
    return numbers[-1] if numbers else None


def split_numbers(title: str) -> tuple[str, list[int]]:
    """Parts `Title (#12) (#15)` into `Title` and the numbers that squashes added."""
    if title.endswith(")") and (found := _OWN_NUMBERS.search(title, max(0, len(title) - 70))):
        return title[: found.start()], [int(number) for number in re.findall(r"[0-9]+", found[0])]
    return title, []


def mentioned_pulls(message: str, is_ours: IsOurs) -> set[int]:
    """Every pull request that a message names, for whatever reason."""
    mentions = (_mentioned(match, is_ours) for match in _MENTION.finditer(message))
    return {int(mention.value) for mention in mentions if mention and mention.names is Names.PULL}


def is_cherry_picked(message: str) -> bool:
    return bool(_CHERRY_PICKED.search(message))


def speaks_of_reverting(title: str) -> bool:
    return _may_tell(title) and bool(_CLAIM.search(title))


def announces_revert(title: str) -> bool:
    """Whether reverting is what the title says is done, as in `fix: revert the new cache`."""
    found = _HAND_TITLE.match(title)
    # "Roll back the transaction" and "undo stack" are as often about the program as about its history.
    return bool(found and "revert" in title[: found.start(1)].lower())


def _may_tell(text: str) -> bool:
    lowered = text.lower()
    return any(map(lowered.__contains__, _HINTS))


def _split_squash(body: str) -> tuple[str, list[str]]:
    """Parts a squash's own words from its list of commits, which opens the body."""
    if not body.lstrip().startswith(("* ", "- **")):
        return body, []
    return "", _BULLET.split(body.lstrip())[1:]


def _read(title: str, body: str, branch: str, is_ours: IsOurs, inner: bool) -> Statement:
    text = f"{title}\n\n{body}"
    found = [Reference(Names.COMMIT, commit, by_tool=True) for commit in _TRAILER.findall(text)]
    for repository, number in _BUTTON_BODY.findall(text):
        if is_ours(repository.lower()):
            found.append(Reference(Names.PULL, str(int(number)), by_tool=True))
    if button := _BUTTON_BRANCH.match(branch):
        found.append(Reference(Names.PULL, str(int(button[1])), by_tool=bool(button[2])))
    found += _title_references(title, is_ours)
    found += _hand_references(_TRAILER.sub(". ", body), is_ours)
    marked = is_cherry_picked(body)
    return tuple(replace(reference, inner=inner, cherry_picked=marked) for reference in dict.fromkeys(found))


def _title_references(title: str, is_ours: IsOurs) -> Iterator[Reference]:
    if tool := _TOOL_TITLE.match(title):
        quoted, cut_short = _unquote(tool[2])
        if tool[1] == "Reapply":
            quoted = f'Revert "{quoted}' if cut_short else f'Revert "{quoted}"'
        if quoted and (not cut_short or len(quoted) >= _SHORTEST_CUT_TITLE):
            yield Reference(Names.TITLE, quoted, by_tool=True, cut_short=cut_short)
        # The numbers in a nested title are those of earlier reverts, and of the change that they undid.
        numbers = split_numbers(quoted)[1][-1:]
        yield from (Reference(Names.PULL, str(number), by_tool=False) for number in numbers)
    elif claim := _CLAIM.search(title):
        # The last number may be the commit's own. If so it names no earlier landing, and does no harm.
        mentions = (_mentioned(match, is_ours) for match in _MENTION.finditer(title, claim.end()))
        yield from filter(None, mentions)
        if (hand := _HAND_TITLE.match(title)) and (rest := hand[1]):
            quoted, cut_short = _unquote(rest[1:]) if rest.startswith('"') else (rest, False)
            if len(quoted) >= _SHORTEST_CUT_TITLE:
                yield Reference(Names.TITLE, quoted, by_tool=False, cut_short=cut_short)


def _unquote(rest: str) -> tuple[str, bool]:
    """The title after an opening quote, and whether it was cut short. Inner quotes are not escaped."""
    bare = split_numbers(rest)[0].rstrip()
    if bare.endswith(("…", "...")):
        return bare.rstrip("….").rstrip('"'), True
    if bare.count('"') % 2 == 0 and not bare.endswith('"'):
        return bare, True
    quoted = bare[: bare.rindex('"')]
    if quoted.endswith(("…", "...")):
        return quoted.rstrip("…."), True
    return quoted, False


def _hand_references(body: str, is_ours: IsOurs) -> Iterator[Reference]:
    """What directly follows a plain claim to revert: one mention, or a list of them."""
    position = 0
    while claim := _CLAIM.search(body, position):
        position = claim.end()
        if _HEDGE.search(body[max(0, claim.start() - 40) : claim.start()]):
            continue
        mention = _MENTION.search(body, position, position + 400)
        gap = body[position : mention.start()] if mention else ""
        is_list = _LIST_OPENER.fullmatch(gap)
        if not is_list and (len(gap.split()) > _WORDS_TO_TARGET or _SENTENCE_END.search(gap)):
            continue
        while mention:
            if reference := _mentioned(mention, is_ours):
                yield reference
            position = mention.end()
            joiner = _JOINER.match(body, position, position + 40)
            mention = _MENTION.match(body, joiner.end()) if joiner else None


def _mentioned(match: re.Match[str], is_ours: IsOurs) -> Reference | None:
    repository = match["site"] or match["repository"]
    if repository and not is_ours(repository.lower()):
        return None
    if number := match["linked"] or match["number"] or match["spelled"]:
        return Reference(Names.PULL, str(int(number)), by_tool=False)
    return Reference(Names.COMMIT, match["linked_id"] or match["id"], by_tool=False)
