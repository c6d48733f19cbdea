"""Asks one long-lived `git cat-file` about objects, since starting git costs more than most answers."""

import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from app.proof.git import Git, GitFailed

# With `--buffer` git reads every question before it answers one, so neither pipe can block the other.
_QUESTIONS_AT_ONCE = 1000


class Header(NamedTuple):
    id: str
    type: str
    size: int


class Objects:
    def __init__(self, git: Git) -> None:
        self._process = git.start("cat-file", "--batch-command", "--buffer", errors=subprocess.DEVNULL)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def describe(self, names: Iterable[str]) -> Iterator[Header | None]:
        """None for a name that is missing or ambiguous."""
        waiting = iter(names)
        while batch := list(islice(waiting, _QUESTIONS_AT_ONCE)):
            answers = self._ask("".join(f"info {name}\n" for name in batch))
            yield from [read_header(answers.readline()) for _ in batch]

    def read(self, blob: str) -> bytes:
        answers = self._ask(f"contents {blob}\n")
        if header := read_header(answers.readline()):
            content = answers.read(header.size)
            if answers.read(1):
                return content
        raise GitFailed(f"The file {blob} cannot be read.")

    def _ask(self, questions: str) -> IO[bytes]:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{questions}flush\n".encode())
            self._process.stdin.flush()
        return self._process.stdout


def read_header(line: bytes) -> Header | None:
    match line.decode(errors="replace").split():
        case [object_id, kind, size] if size.isdecimal():
            return Header(object_id, kind, int(size))
        case [*_, "missing" | "ambiguous"]:
            return None
    raise GitFailed("git cat-file stopped answering.")
