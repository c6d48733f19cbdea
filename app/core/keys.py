"""Record keys: one spelling for each, however it was typed."""

import hashlib
import re
from decimal import Decimal
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from app.core.errors import Invalid
from app.core.text import MAX_NAME, storable

GITHUB_PR = "github_pr"
GITHUB_BRANCH = "github_branch"
GITHUB_TYPES = (GITHUB_PR, GITHUB_BRANCH)
MAX_VALUE = 1024
MAX_KEYS = 1000

_HOST = r"(?:https?://[^/\s]+/|[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?/)"
_REPOSITORY = r"([a-z0-9_-]{1,100}) */ *([a-z0-9_.-]{1,100}?)(?:\.git)*"
_TRAILING_ZEROS = re.compile(r"(\.[0-9]*?)0+$")
_NUMBER = r"0*([1-9][0-9]{0,8})"
_PULL = re.compile(
    rf"{_HOST}?(?:(?:api/v3/)?repos/)??{_REPOSITORY}"
    rf"(?:\s*#\s*{_NUMBER}|/pulls?/{_NUMBER}(?:\.diff|\.patch|[/?#]\S*)?)"
)
_BRANCH = re.compile(rf"{_HOST}?{_REPOSITORY}(?:\s*:\s*(?:refs/heads/)*(\S+)|/tree/([^\s?#]+?)/?)")


class RecordKey(NamedTuple):
    type: str
    value: str

    @property
    def indexed(self) -> str:
        """The value as an index holds it. PostgreSQL refuses entries past about 2,700 bytes."""
        if self.value.isascii() or len(self.value.encode()) <= MAX_VALUE:
            return self.value
        return f"{self.value[:220]}\n{hashlib.sha256(self.value.encode()).hexdigest()}"


class MalformedKey(Invalid):
    """A key that means nothing. A run is kept without it."""


def read_type(text: str) -> str:
    key_type = normalize("NFC", storable(text).strip().lower())
    if not key_type:
        raise MalformedKey("a key type is empty; name it, as in github_pr")
    if len(key_type) > MAX_NAME:
        raise Invalid(f"a key type holds at most {MAX_NAME} characters; shorten it")
    joined = key_type.replace("-", "_").replace(" ", "_")
    return joined if joined in GITHUB_TYPES else key_type


def read_key(key_type: str, value: object) -> RecordKey:
    key_type, text = read_type(key_type), _as_text(value)
    # Git tells apart the two ways to write an accent. To people they are one.
    text = text.lower() if key_type in GITHUB_TYPES else normalize("NFC", text)
    if len(text) > MAX_VALUE:
        raise Invalid(f"a key value holds at most {MAX_VALUE:,} characters; shorten it")
    if key_type == GITHUB_PR:
        if not (match := _PULL.fullmatch(text)):
            raise MalformedKey(f"{text[:80]!r} is not a pull request; write owner/name#12, or give its URL")
        return pull_key(f"{match[1]}/{match[2]}", int(match[3] or match[4]))
    if key_type == GITHUB_BRANCH:
        if not (match := _BRANCH.fullmatch(text)):
            raise MalformedKey(f"{text[:80]!r} is not a branch; write owner/name:branch")
        if match[4]:
            return read_key(key_type, f"{match[1]}/{match[2]}:{unquote(match[4])}")
        return branch_key(f"{match[1]}/{match[2]}", match[3])
    return RecordKey(key_type, text)


def _as_text(value: object) -> str:
    if isinstance(value, str) and (text := storable(value).strip()):
        return text
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float | Decimal) and (number := Decimal(str(value))).is_finite():
        text = f"{number:f}" if abs(number.adjusted()) < MAX_VALUE else str(number)
        return _TRAILING_ZEROS.sub(r"\1", text).removesuffix(".")
    raise MalformedKey("a key's value must be a string that is not empty, or a number")


def pull_key(repository: str, number: int) -> RecordKey:
    return RecordKey(GITHUB_PR, f"{repository.lower()}#{number}")


def branch_key(repository: str, branch: str) -> RecordKey:
    return RecordKey(GITHUB_BRANCH, f"{repository}:{branch}".lower())


def split_github_key(record_key: RecordKey) -> tuple[str, int | str]:
    """The repository's name, and the pull request's number or the branch."""
    if record_key.type == GITHUB_PR:
        name, _, number = record_key.value.partition("#")
        return name, int(number)
    name, _, branch = record_key.value.partition(":")
    return name, branch
