"""A throwaway repository that borrows a clone's objects, and nothing else of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from app.proof.git import Git

_LARGEST_COPY = 2**20


@contextmanager
def borrowing(objects: Path, object_format: str) -> Iterator[Git]:
    """The clone's own settings and attributes could run programs, and a replay writes objects."""
    with TemporaryDirectory(prefix="upheld-scan-") as folder:
        git = Git(Path(folder))
        git.create(object_format)
        _borrow(objects, git.folder / "objects")
        yield git


def _borrow(source: Path, target: Path) -> None:
    """Not as an alternate: git touches the file that holds an object whenever it makes that object again."""
    for index in source.glob("pack/*.idx"):
        linked = target / "pack" / index.name
        for suffix in (".idx", ".pack"):
            linked.with_suffix(suffix).symlink_to(index.with_suffix(suffix))
        # This marks a cruft pack, the one kind that git never touches.
        linked.with_suffix(".mtimes").touch()
    for folder in source.glob("[0-9a-f][0-9a-f]"):
        (target / folder.name).mkdir()
        for loose in folder.iterdir():
            with suppress(FileNotFoundError):
                if loose.stat().st_size <= _LARGEST_COPY:
                    shutil.copyfile(loose, target / folder.name / loose.name)
                else:
                    (target / folder.name / loose.name).symlink_to(loose)
    with suppress(FileNotFoundError):
        others = (source / "info/alternates").read_bytes().splitlines()
        (target / "info/alternates").write_bytes(
            b"\n".join(os.path.join(bytes(source), each) for each in others)
        )
