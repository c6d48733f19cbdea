"""Fuzzes the reading of messages: `python -m bench.fuzz.references -max_total_time=600 -timeout=5`.

Any text can be read, every reference is safe to hand to git or to SQL, and keeping only a body's telling
lines loses no reference that a tool wrote.
"""

import re
import sys

import atheris

with atheris.instrument_imports(include=["app"]):
    from app.core.reverts import references
    from app.core.reverts.references import Names

PIECES = [
    *(
        'Revert "',
        'Reapply "',
        '"',
        "…",
        "...",
        " (#12)",
        "(#",
        ")",
        "#",
        "12",
        "0",
        "\n",
        "\n\n",
        "\r\n",
        " ",
    ),
    *("This reverts commit ", "1a2b3c4", "1a" * 20, "Reverts ", "acme/shop", "Merge pull request #1 from a/"),
    *(
        "revert-",
        "-",
        "* ",
        "- **",
        "revert: ",
        "fix(x): ",
        "backs out ",
        "https://host/",
        "/pull/",
        "/commit/",
    ),
    *("(cherry picked from commit ", " and ", ":", "\u0663", "\u0130", "\u017f", "\x0c", "\u2028"),
]
SHAPES = {Names.COMMIT: r"[0-9a-f]{7,64}", Names.PULL: r"[0-9]{1,9}", Names.TITLE: r"[^\n]+"}
OURS = "acme/shop".__eq__


def by_tool(statements):
    return {each for statement in statements for each in statement if each.by_tool}


def check(data):
    source = atheris.FuzzedDataProvider(data)
    parts = []
    while source.remaining_bytes():
        parts.append(source.PickValueInList(PIECES) if source.ConsumeBool() else source.ConsumeUnicode(2))
    text = "".join(parts)
    title = references.split_message(text)[0]
    for statement in references.read_commit(text, OURS) + references.read_pull(title, text, title, OURS):
        for each in statement:
            assert re.fullmatch(SHAPES[each.names], each.value), each
    assert all(0 <= number < 2**31 for number in references.mentioned_pulls(text, OURS))
    references.own_number(title)
    references.announces_revert(title)
    if len(text) < 1000:
        kept = references.telling_lines(text)
        whole, cut = (by_tool(references.read_pull("", body, "", OURS)) for body in (text, kept))
        assert whole == cut, (text, kept)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
