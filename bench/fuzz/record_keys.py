"""Fuzzes the reading of record keys: `python -m bench.fuzz.record_keys -max_total_time=600`.

A key is either refused, or has one spelling that can be stored and that reads back as itself.
"""

import sys

import atheris

with atheris.instrument_imports(include=["app"]):
    from app.core import keys
    from app.core.errors import Invalid
    from app.core.text import storable

TYPES = ["github_pr", "github_branch", " GitHub-PR", "ticket"]
PIECES = [
    *("https://", "github.com/", "api/v3/", "repos/", "acme/shop", ".git", "/pull/", "/pulls/", "/tree/"),
    *("refs/heads/", "#", ":", "/", "?", " ", "\n", "%20", "%00", "%", "12", "0", ".diff", "İ", "a" * 100),
]


def some_value(source):
    shape = source.ConsumeIntInRange(0, 9)
    if shape == 0:
        return source.ConsumeFloat()
    if shape == 1:
        return source.ConsumeInt(20)
    parts = []
    while source.remaining_bytes():
        parts.append(source.PickValueInList(PIECES) if source.ConsumeBool() else source.ConsumeUnicode(2))
    return "".join(parts)


def check(data):
    source = atheris.FuzzedDataProvider(data)
    key_type = source.PickValueInList(TYPES) if source.ConsumeIntInRange(0, 9) else source.ConsumeUnicode(8)
    value = some_value(source)
    try:
        record_key = keys.read_key(key_type, value)
    except Invalid as refusal:
        str(refusal).encode()
        return
    assert all(text and text == storable(text) for text in record_key), (value, record_key)
    assert len(record_key.indexed.encode()) <= keys.MAX_VALUE, (value, record_key)
    try:
        again = keys.read_key(*record_key)
    except Invalid:
        again = None
    assert again == record_key, (value, record_key, again)
    if record_key.type in keys.GITHUB_TYPES:
        repository, part = keys.split_github_key(record_key)
        assert repository.count("/") == 1 and part, (value, record_key)


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=5", *sys.argv[1:]], check)
    atheris.Fuzz()
