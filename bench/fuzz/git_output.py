"""Fuzzes the reading of what git prints: `python -m bench.fuzz.git_output -max_total_time=600`.

Commits, paths and files hold whatever their authors put there. Each reads back as it was written, and
counting a file's changed lines the quick way agrees with counting them all.
"""

import sys
from collections import Counter
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["app"]):
    from app.core.reverts.edits import edit_between
    from app.proof.git import GitFailed
    from app.proof.landings import committed_at
    from app.proof.objects import read_header
    from app.proof.store import mirrored, read_changes, read_log

ID = "1a" * 20
RECORD = f":100644 100755 {ID} {'2b' * 20} M"


def field(source):
    raw = source.ConsumeBytes(source.ConsumeIntInRange(0, 24))
    return raw.replace(b"\0", b"").decode(errors="backslashreplace")


def check_log(source):
    written = [[f"{index:040x}", ID, ID, *(field(source) for _ in range(5))] for index in range(3)]
    commits = read_log("".join(f"{part}\0" for row in written for part in row)).values()
    assert [(each.id, each.message) for each in commits] == [(row[0], row[-1]) for row in written]
    assert all(committed_at(each).year >= 1970 for each in commits)


def check_changes(source):
    sizes = [source.ConsumeIntInRange(0, 3) for _ in range(3)]
    written = [{field(source) or ID: RECORD for _ in range(size)} for size in sizes]
    output = "".join(ID + "\0" + "".join(f"{RECORD}\0{path}\0" for path in changes) for changes in written)
    assert read_changes(output) == written == [mirrored(mirrored(changes)) for changes in written]


def check_header(source):
    path = field(source).replace("\n", "")
    assert read_header(f"{ID}:{path} missing\n".encode()) is None
    with suppress(GitFailed):
        read_header(source.ConsumeBytes(80))


def check_edit(source):
    blocks = [source.ConsumeBytes(6) * source.ConsumeIntInRange(1, 900) for _ in range(5)]
    old, new = (b"".join(source.PickValueInList(blocks) for _ in range(8)) for _ in range(2))
    counts = Counter(map(bytes.strip, new.split(b"\n")))
    counts.subtract(map(bytes.strip, old.split(b"\n")))
    assert edit_between(old, new) == {line: count for line, count in counts.items() if line and count}


def check(data):
    source = atheris.FuzzedDataProvider(data)
    source.PickValueInList([check_log, check_changes, check_header, check_edit])(source)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
