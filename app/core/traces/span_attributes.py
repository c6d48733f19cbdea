"""What the attributes of OpenTelemetry, OpenInference, Claude Code, Codex and Upheld say of a run."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Protocol

from msgspec import Struct

from app.core.errors import Invalid
from app.core.keys import GITHUB_BRANCH, GITHUB_PR, RecordKey, read_key, split_github_key
from app.core.money import MAX_COST_USD, to_billionths
from app.core.text import MAX_NAME, storable
from app.core.traces.spans import Claim, Span, Summary, moment

Attributes = Mapping[str, object]

KEY_PREFIX = "upheld.record_key."
MAX_TOKENS = 10**10
MAX_ERROR = 4000

# In each list the first that is present wins.
AGENT = ("gen_ai.agent.name", "agent.name", "service.name")
VERSION = ("gen_ai.agent.version", "service.version")
MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "model")
PROVIDER = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system")
INPUT = ("gen_ai.input.messages", "input.value", "user_prompt", "pydantic_ai.all_messages")
OUTPUT = ("gen_ai.output.messages", "output.value", "final_result")
CHANGE = ("vcs.change.id", "vcs.repository.change.id")
TOKENS = (
    (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "codex.turn.token_usage.input_tokens",
    ),
    (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
        "codex.turn.token_usage.output_tokens",
    ),
    (
        "gen_ai.usage.cache_read.input_tokens",
        "llm.token_count.prompt_details.cache_read",
        "codex.turn.token_usage.cached_input_tokens",
    ),
    (
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
)
CLAUDE_TOKENS = (("input_tokens",), ("output_tokens",), ("cache_read_tokens",), ("cache_creation_tokens",))
_USAGE = frozenset(name for names in TOKENS for name in names) | {"llm.cost.total"}

ROOT_ONLY = frozenset(INPUT + OUTPUT)
"""Texts are large, so they are not even read from other spans."""
_COMMON = _USAGE.union(
    AGENT, VERSION, MODEL, PROVIDER, *CLAUDE_TOKENS, ["session.id", "upheld.cost_usd", "upheld.run_id"]
)
"""Most spans have only these, and so neither an outcome nor a record key."""
WANTED = _COMMON | {
    *CHANGE,
    "upheld.outcome.label",
    "upheld.outcome.success",
    "vcs.ref.head.name",
    "vcs.repository.url.full",
}
CLAUDE_PROMPT = "claude_code.interaction"
"""The top of Claude Code's work, even when it was started under another program's span."""

_REMOTE = re.compile(
    r"(?:[a-z+]+://)?(?:[^@/]*@)?(?:www\.)?([^:/]+)(?::\d+(?=/))?[:/]([^/]+/[^/]+?)(?:\.git)?/?"
)


class Pricer(Protocol):
    def __call__(
        self,
        model: str,
        input_tokens: int,
        output_tokens: int,
        *,
        cache_read_tokens: int,
        cache_write_tokens: int,
        provider: str | None,
        at: datetime,
    ) -> Decimal | None: ...


class RawSpan(Struct, gc=False):
    """A span off the wire, with only the wanted attributes."""

    trace_id: str
    id: str
    parent_id: str | None
    name: str
    start: int
    end: int
    attributes: Attributes
    resource: Attributes
    is_root: bool
    error: str | None = None


class SpanReader:
    """Reads one request's spans. An attribute that means nothing is left out, and noted in `warnings`."""

    def __init__(self, price: Pricer, github_hosts: frozenset[str], now: datetime) -> None:
        self._price, self._github_hosts, self._now = price, github_hosts, now
        self.warnings: dict[str, str] = {}

    def read(self, raw: RawSpan) -> Span:
        said = {**raw.resource, **raw.attributes}
        summary = Summary()
        span = Span(raw.trace_id, raw.id, raw.parent_id, summary)
        claude = raw.name.startswith("claude_code.") or _text(said, "service.name").startswith("claude-code")
        self._read_names(raw, said, summary.claims, claude)
        if not _COMMON.issuperset(said):
            self._read_outcome(raw, said, summary.claims)
            self._read_record_keys(raw, said, summary)
        self._read_cost(raw, said, span, claude)
        # A run of several traces goes by its first. A span without a time ranks last.
        summary.claims["first"] = (int(not raw.start), raw.start, raw.trace_id)
        if raw.is_root:
            summary.claims["ended"] = (0, -raw.end, storable((raw.error or "")[:MAX_ERROR]))
            span.input, span.output = _long_text(said, INPUT), _long_text(said, OUTPUT)
            if span.input is not None:
                summary.claims["input"] = (0, raw.start, raw.trace_id + raw.id)
            if span.output is not None:
                summary.claims["output"] = (0, -raw.end, raw.trace_id + raw.id)
        return span

    def _read_names(self, raw: RawSpan, said: Attributes, claims: dict[str, Claim], claude: bool) -> None:
        """The root's word beats a sub-agent's; after it, the span that began first."""
        run_id = ("upheld.run_id", "session.id") if claude else ("upheld.run_id",)
        for field, names in (("run_id", run_id), ("agent", AGENT), ("version", VERSION)):
            for place, name in enumerate(names):
                if name not in said or not (text := _text(said, name)):
                    continue
                if text in (".", "..") or (field == "run_id" and ("/" in text or len(text) > MAX_NAME)):
                    self.warnings[name] = f"give at most {MAX_NAME} characters, not only dots, and no /"
                    continue
                # Node's default service name holds a path.
                text = text.replace("/", "-") if field == "agent" else text
                claims[field] = (place * 2 + (not raw.is_root), raw.start, text[:MAX_NAME])
                break

    def _read_outcome(self, raw: RawSpan, said: Attributes, claims: dict[str, Claim]) -> None:
        """The span that ended last wins, and on a tie failure, as "0" sorts first."""
        name = _text(said, "upheld.outcome.label")[:MAX_NAME]
        if "upheld.outcome.success" in said:
            # OTEL_RESOURCE_ATTRIBUTES can only give strings.
            word = str(said["upheld.outcome.success"]).strip().lower()
            if word in ("true", "1", "false", "0"):
                claims["outcome"] = (0, -raw.end, f"{word in ('true', '1'):d}{name}")
            else:
                self.warnings["upheld.outcome.success"] = "give true or false"
        elif name:
            claims["outcome_name"] = (0, -raw.end, name)

    def _read_record_keys(self, raw: RawSpan, said: Attributes, summary: Summary) -> None:
        for attributes in (raw.resource, raw.attributes):
            for name, values in attributes.items():
                if name.startswith(KEY_PREFIX):
                    for value in values if isinstance(values, list) else [values]:
                        if record_key := self._record_key(name, name.removeprefix(KEY_PREFIX), value):
                            summary.record_keys.add(record_key)

        # Where this span names no repository, any name will do to check the rest.
        url, repository = _text(said, "vcs.repository.url.full"), "owner/name"
        if url:
            remote = _REMOTE.fullmatch(url[:1000].lower())
            repository = remote[2] if remote and remote[1] in self._github_hosts else ""
            if repository and not self._record_key("vcs.repository.url.full", GITHUB_PR, f"{repository}#1"):
                repository = ""
            summary.claims["repository"] = (int(not raw.is_root), raw.start, repository)
        if not repository:
            return
        if change := _first(said, CHANGE).removeprefix("#"):
            record_key = self._record_key(CHANGE[0], GITHUB_PR, f"{repository}#{change}")
        elif branch := _text(said, "vcs.ref.head.name"):
            record_key = self._record_key("vcs.ref.head.name", GITHUB_BRANCH, f"{repository}:{branch}")
        else:
            return
        if record_key and url:
            summary.record_keys.add(record_key)
        elif record_key:
            _, part = split_github_key(record_key)
            if isinstance(part, int):
                summary.changes.add(part)
            else:
                summary.branches.add(part)

    def _record_key(self, name: str, key_type: str, value: object) -> RecordKey | None:
        try:
            return read_key(key_type, value)
        except Invalid as problem:
            self.warnings[storable(name[:80])] = str(problem)
            return None

    def _read_cost(self, raw: RawSpan, said: Attributes, span: Span, claude: bool) -> None:
        declared = span.summary.declared_cost = self._cost(raw.attributes, "upheld.cost_usd")
        if (total := self._cost(raw.resource, "upheld.cost_usd")) is not None:
            span.summary.claims["total"] = (0, -total, str(total))
        elif declared is not None and raw.is_root:
            span.summary.claims["total"] = (1, 0, "0")

        standard = not _USAGE.isdisjoint(raw.attributes)
        if not standard and not claude:
            return
        read, written, cache_read, cache_write = [
            self._tokens(raw.attributes, names) for names in (TOKENS if standard else CLAUDE_TOKENS)
        ]
        if not standard:
            read += cache_read + cache_write
        cost = self._cost(raw.attributes, "llm.cost.total")
        span.has_usage = bool(read or written or cache_read or cache_write or cost)
        if declared is not None or not span.has_usage:
            return
        # A response may name a deployment or a snapshot that the price list lacks.
        for name in MODEL:
            if cost is None and name in said and (model := _text(said, name)):
                usd = self._price(
                    model[:MAX_NAME],
                    read,
                    written,
                    cache_read_tokens=cache_read,
                    cache_write_tokens=cache_write,
                    provider=_first(said, PROVIDER)[:MAX_NAME],
                    at=moment(raw.start) if raw.start else self._now,
                )
                cost = None if usd is None else to_billionths(usd)
        span.usage_cost = cost

    def _tokens(self, attributes: Attributes, names: tuple[str, ...]) -> int:
        for name in names:
            if name in attributes:
                count = attributes[name]
                if type(count) is int and 0 <= count <= MAX_TOKENS:
                    return count
                return int(self._number(attributes, name, MAX_TOKENS) or 0)
        return 0

    def _cost(self, attributes: Attributes, name: str) -> int | None:
        usd = self._number(attributes, name, MAX_COST_USD) if name in attributes else None
        return None if usd is None else to_billionths(usd)

    def _number(self, attributes: Attributes, name: str, most: int) -> Decimal | None:
        try:
            if 0 <= (number := Decimal(str(attributes[name]))) <= most:
                return number
        except InvalidOperation:
            pass
        self.warnings[name] = f"give a number from 0 to {most:,}"
        return None


def _text(said: Attributes, name: str) -> str:
    value = said.get(name)
    if isinstance(value, str):
        return storable(value).strip()
    return str(value) if type(value) in (int, float) else ""


def _first(said: Attributes, names: tuple[str, ...]) -> str:
    for name in names:
        if name in said and (text := _text(said, name)):
            return text
    return ""


def _long_text(said: Attributes, names: tuple[str, ...]) -> str | None:
    for name in names:
        if (value := said.get(name)) is not None:
            return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return None
