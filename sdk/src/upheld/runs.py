"""A run, as the agent's code sees it."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from decimal import Decimal

from upheld.sender import Sender, log

# The server's limits. It refuses a whole run for passing one, so the excess is left out here.
MAX_NAME = 256
MAX_KEY_VALUE = 1024
MAX_RECORD_KEYS = 1000
MAX_COST_USD = 1_000_000
MAX_TEXT_BYTES = 1_000_000


class Run:
    """Sent when it starts, when it gains a record key and when it ends; after that, on every change."""

    def __init__(
        self,
        sender: Sender,
        agent: str,
        *,
        id: str | None,
        version: str | None,
        record_keys: Mapping[str, object] | None,
        input: object,
    ) -> None:
        self.id = os.urandom(16).hex() if id is None else str(id)
        self.input = input
        self.output: object = None
        self._sender = sender
        self._lock = threading.RLock()
        self._fields: dict[str, object] = {"id": self.id, "agent": str(agent)}
        self._record_keys: dict[tuple[str, str], None] = {}
        self._cost = Decimal(0)
        if version is not None:
            self._fields["version"] = str(version)[:MAX_NAME]
        with self._guard("record_keys"):
            for key_type, value in (record_keys or {}).items():
                self.link(key_type, value)

    def link(self, key_type: str, value: object) -> None:
        """Ties the run to a business record, or to each of a list of them."""
        for one in value if isinstance(value, list | tuple | set | frozenset) else [value]:
            with self._guard(f"a record key {key_type}"):
                self._add_key(str(key_type), one)
        if "started_at" in self._fields:
            self._send()

    def set_outcome(self, success: bool, outcome: str | None = None) -> None:
        """Labels the run. No other source can correct this, so give only the result of a real check."""
        with self._guard("the outcome"):
            if success not in (True, False):
                raise ValueError(f"success must be True or False, not {success!r}")
            name = str(getattr(outcome, "value", outcome) or ("success" if success else "failure"))
            self._fields.update(success=bool(success), outcome=name[:MAX_NAME])
        if "ended_at" in self._fields:
            self._send()

    def add_cost(self, usd: float | Decimal) -> None:
        """Adds to what the run cost, in US dollars."""
        with self._guard(f"the cost {usd!r}"):
            amount = Decimal(str(usd))
            if not amount.is_finite() or not 0 <= amount <= MAX_COST_USD - self._cost:
                raise ValueError(f"it must be a number, zero or more, and ${MAX_COST_USD:,} at most in all")
            self._cost += amount
            self._fields["cost_usd"] = float(self._cost)
        if "ended_at" in self._fields:
            self._send()

    def __enter__(self) -> Run:
        self._fields.update(status="running", started_at=_now())
        with self._guard("the trace id"):
            self._join_trace()
        self._send()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        crashed = error is not None and not (isinstance(error, SystemExit) and not error.code)
        # The clock may have been set back, and a run that ends before it starts is refused.
        ended_at = max(_now(), str(self._fields.get("started_at", "")))
        self._fields.update(status="failed" if crashed else "completed", ended_at=ended_at)
        for field, value in (("input", self.input), ("output", self.output)):
            with self._guard(f"the {field}"):
                if value is not None:
                    self._fields[field] = self._text(field, value)
        if crashed:
            with self._guard("the error"):
                self._fields["error"] = self._text("error", f"{type(error).__name__}: {error}")
        self._send()

    async def __aenter__(self) -> Run:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def _add_key(self, key_type: str, value: object) -> None:
        if value is None:
            raise ValueError("its value is None")
        record_key = (key_type, str(value))
        if len(key_type) > MAX_NAME or len(record_key[1]) > MAX_KEY_VALUE:
            raise ValueError(f"a type takes at most {MAX_NAME} characters, and a value {MAX_KEY_VALUE:,}")
        if len(self._record_keys) >= MAX_RECORD_KEYS and record_key not in self._record_keys:
            raise ValueError(f"a run takes at most {MAX_RECORD_KEYS:,} record keys")
        self._record_keys[record_key] = None

    def _join_trace(self) -> None:
        """Naming the run on the span keeps a trace that is also sent to Upheld from becoming a second run."""
        tracing = sys.modules.get("opentelemetry.trace")
        if tracing is None:
            return
        span = tracing.get_current_span()
        if span.get_span_context().is_valid:
            self._fields["trace_id"] = f"{span.get_span_context().trace_id:032x}"
            span.set_attribute("upheld.run_id", self.id)

    def _text(self, field: str, value: object) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        encoded = text[: MAX_TEXT_BYTES + 1].encode(errors="replace")
        if len(encoded) > MAX_TEXT_BYTES:
            log.warning("Upheld cut the %s of run %s to 1 MB.", field, self.id)
        return encoded[:MAX_TEXT_BYTES].decode(errors="ignore")

    def _send(self) -> None:
        with self._guard("an update"):
            record_keys: dict[str, list[str]] = {}
            for key_type, value in self._record_keys:
                record_keys.setdefault(key_type, []).append(value)
            self._sender.submit({**self._fields, "record_keys": record_keys})

    @contextmanager
    def _guard(self, what: str) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except Exception as problem:
            log.warning("Upheld left out %s of run %s: %s", what, self.id, problem)


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="microseconds")
