"""Asks one long-lived `git cat-file` about objects, since starting git costs more than most answers."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from app.proof.git import Git, GitFailed


class Header(NamedTuple):
    id: str
    type: str
    size: int


class Objects:
    def __init__(self, git: Git) -> None:
        # With `--buffer` git reads every question before it answers one, so neither pipe blocks the other.
        self._process = git.start("cat-file", "--batch-command", "--buffer", errors=subprocess.DEVNULL)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    def describe(self, names: Sequence[str]) -> list[Header | None]:
        """None for a name that is missing or ambiguous."""
        answers = self._ask("".join(f"info {name}\n" for name in names)) if names else None
        return [read_header(answers.readline()) for _ in names] if answers else []

    def read(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """Take every answer before asking anything else."""
        answers = self._ask("".join(f"contents {blob}\n" for blob in blobs))
        for blob in blobs:
            header = read_header(answers.readline())
            content = answers.read(header.size) if header else b""
            if not header or not answers.read(1):
                raise GitFailed(f"The file {blob} cannot be read.")
            yield content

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
