"""The bits by which runs and records are counted, and the standing by which runs are listed.

These numbers are stored, so changing one takes a migration.
"""

from app.core.labels import PRECEDENCE, Label, Maturity, Source

# A run's traits.
RUN = 1 << 0
REPORTED = 1 << 1
RULE = 1 << 2
INFERRED = 1 << 3
EVAL = 1 << 4
PROVISIONAL = 1 << 5
PRICED = 1 << 6
NO_KEY = 1 << 7
UNREAD = 1 << 8
"""Names a repository that the workspace does not read."""
NO_OUTCOME = 1 << 9
"""Has ended unlabeled, with keys that are not GitHub's."""
OVERRULED = 1 << 10
"""Reported as a success, although its pull request was reverted."""
JUDGE_AGREED = 1 << 11
JUDGE_DISAGREED = 1 << 12

# A record's traits.
SUCCEEDED = 1 << 16
FAILED = 1 << 17
SETTLED = 1 << 18
"""Its Reported label is mature."""
ESTIMATED_SUCCESS = 1 << 19
ESTIMATED_FAILURE = 1 << 20
HAS_PRICE = 1 << 21
OPEN = 1 << 22
CLOSED = 1 << 23
MERGED = 1 << 24
REVERTED = 1 << 25
FLAGGED = 1 << 26
"""An unresolved revert inside its window awaits an admin."""
STRANDED = 1 << 27
"""Counts as closed although it merged, since its carrier was closed."""


def standing(source: Source | None, success: bool | None, maturity: Maturity | None, overruled: bool) -> int:
    """One small number for all that a list of runs can be filtered by."""
    if source is None:
        return 0
    provisional = maturity is Maturity.PROVISIONAL
    return (PRECEDENCE[source] + 1) << 3 | bool(success) << 2 | provisional << 1 | overruled


def standing_of(label: Label | None, traits: int) -> int:
    return standing(label.source, label.success, label.maturity, bool(traits & OVERRULED)) if label else 0


def standings(
    source: Source | None = None,
    success: bool | None = None,
    maturity: Maturity | None = None,
    overruled: bool | None = None,
) -> list[int]:
    """Every standing that a run can have and that passes the filters."""
    wanted = (source, success, maturity, overruled)
    return [
        standing(*possible)
        for possible in _POSSIBLE
        if all(want is None or want == value for want, value in zip(wanted, possible, strict=True))
    ]


_POSSIBLE: list[tuple[Source | None, bool | None, Maturity | None, bool]] = [
    (None, None, None, False),
    (Source.IMPLICIT, None, Maturity.MATURE, False),
    (Source.DEVELOPER, True, Maturity.MATURE, True),
    (Source.CLASSIFIER_CONFIRMED, True, Maturity.MATURE, True),
    *(
        (source, success, maturity, False)
        for source in Source
        if source is not Source.IMPLICIT
        for success in (True, False)
        for maturity in Maturity
        if maturity is Maturity.MATURE or source in (Source.WEBHOOK, Source.RECORD, Source.RULE)
    ),
]
