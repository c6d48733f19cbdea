"""Reads what a commit message or a pull request says about reverting."""

import re

_TELLING = re.compile(
    r"revert|reappl|reland|\bundo|\bback(?:s|ed|ing)?[ -]?out|\broll(?:s|ed|ing)?[ -]?back|cherry.picked", re.I
)
_LINE_LIMIT = 1000
_LINES_KEPT = 200


def telling_lines(body: str) -> str:
    """The lines of a pull request's body that could matter to a proof."""
    if not _TELLING.search(body):
        return ""
    return "\n".join([line[:_LINE_LIMIT] for line in body.splitlines() if _TELLING.search(line)][:_LINES_KEPT])
