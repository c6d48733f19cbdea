"""Folds spans into a run, a few at a time and in any order, without looking again at those already folded.

Each span makes claims on the run's fields and the least claim wins, so summaries merge in any order.
Only cost needs the shape of the trace: see `SpanTree`.
"""

from datetime import UTC, datetime, timedelta

from msgspec import Struct

from app.core.keys import MAX_KEYS, RecordKey, branch_key, pull_key
from app.core.money import BILLION, MAX_COST_USD

MAX_COST = MAX_COST_USD * BILLION
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Claim = tuple[int, int, str]
"""A rank, then a time in nanoseconds (negated where the latest should win), then the value."""


class Summary(Struct, omit_defaults=True, gc=False):
    """What some spans say of their run. Costs are in billionths of a dollar."""

    claims: dict[str, Claim] = {}
    record_keys: set[RecordKey] = set()
    changes: set[int] = set()
    branches: set[str] = set()
    """With `changes`: named on a span that names no repository."""
    declared_cost: int | None = None
    usage_cost: int = 0
    priced_spans: int = 0

    def absorb(self, other: "Summary") -> None:
        """Take in the summary of other spans."""
        claims = self.claims
        for field, claim in other.claims.items():
            if field not in claims or claim < claims[field]:
                claims[field] = claim
        if other.record_keys or other.changes or other.branches:
            self.record_keys |= other.record_keys
            self.changes |= other.changes
            self.branches |= other.branches
        if other.declared_cost is not None:
            self.declared_cost = (self.declared_cost or 0) + other.declared_cost
        self.usage_cost += other.usage_cost
        self.priced_spans += other.priced_spans

    def trim(self) -> bool:
        """Keep the summary within a run's limit of record keys. True if some were dropped."""
        if max(len(self.record_keys), len(self.changes), len(self.branches)) <= MAX_KEYS:
            return False
        self.record_keys = set(sorted(self.record_keys)[:MAX_KEYS])
        self.changes = set(sorted(self.changes)[:MAX_KEYS])
        self.branches = set(sorted(self.branches)[:MAX_KEYS])
        return True

    def value(self, field: str) -> str | None:
        claim = self.claims.get(field)
        return claim[2] if claim else None

    def time(self, field: str) -> datetime | None:
        claim = self.claims.get(field)
        return moment(abs(claim[1])) if claim and claim[1] else None

    @property
    def cost(self) -> int | None:
        """A cost declared on a root or a resource stands for all the tokens beneath it."""
        if self.declared_cost is None and not self.priced_spans and "total" not in self.claims:
            return None
        return min((self.declared_cost or 0) + int(self.value("total") or self.usage_cost), MAX_COST)

    @property
    def outcome(self) -> tuple[bool, str | None] | None:
        said = self.value("outcome")
        return (said[0] == "1", said[1:] or self.value("outcome_name")) if said else None

    def all_record_keys(self) -> list[RecordKey]:
        record_keys = sorted(self.record_keys)
        if (self.changes or self.branches) and (repository := self.value("repository")):
            paired = [pull_key(repository, number) for number in sorted(self.changes)]
            paired += [branch_key(repository, branch) for branch in sorted(self.branches)]
            record_keys = list(dict.fromkeys(record_keys + paired))
        return record_keys[:MAX_KEYS]


class Span(Struct, gc=False):
    """The little that Upheld takes from a span."""

    trace_id: str
    id: str
    parent_id: str | None
    summary: Summary
    has_usage: bool = False
    usage_cost: int | None = None
    input: str | None = None
    output: str | None = None


class Node(Struct, gc=False):
    """What is kept of a span, or of one that so far is known only as a parent."""

    parent_id: str | None = None
    arrived: bool = False
    used_below: bool = False
    counted_cost: int | None = None


class SpanTree:
    """Counts each span of one trace once, and its tokens only while no descendant has any.

    A node is marked `used_below` once, so a trace costs time in proportion to its spans, however they are
    split. The caller loads into `nodes` what is stored of the spans that it adds, and before each `climb`
    what is stored of `to_mark`.
    """

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.changed: set[str] = set()
        self.gained = Summary()
        self.to_mark: set[str] = set()

    def add(self, span: Span) -> bool:
        """False for a span that has come before."""
        node = self.nodes.setdefault(span.id, Node())
        if node.arrived:
            return False
        node.arrived, node.parent_id = True, span.parent_id
        self.changed.add(span.id)
        self.gained.absorb(span.summary)
        if span.usage_cost is not None and not node.used_below:
            node.counted_cost = span.usage_cost
            self.gained.usage_cost += span.usage_cost
            self.gained.priced_spans += 1
        if span.parent_id and (span.has_usage or node.used_below):
            self.to_mark.add(span.parent_id)
        return True

    def climb(self) -> None:
        """Mark the ancestors in `to_mark`, leaving there the next ones that are not in `nodes` yet."""
        waiting, self.to_mark = list(self.to_mark), set()
        for span_id in waiting:
            self.nodes.setdefault(span_id, Node())
        while waiting:
            span_id = waiting.pop()
            node = self.nodes.get(span_id)
            if node is None:
                self.to_mark.add(span_id)
            elif not node.used_below:
                node.used_below = True
                self.changed.add(span_id)
                if node.counted_cost is not None:
                    self.gained.usage_cost -= node.counted_cost
                    self.gained.priced_spans -= 1
                    node.counted_cost = None
                if node.parent_id:
                    waiting.append(node.parent_id)


def moment(nanoseconds: int) -> datetime:
    return _EPOCH + _MICROSECOND * (nanoseconds // 1000)
