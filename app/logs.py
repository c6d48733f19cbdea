"""Structured logs on standard error: readable at a terminal, JSON elsewhere, and never a secret."""

import logging
import re
import sys

import structlog

_SECRET = re.compile(
    r"\bgh[a-z]_[A-Za-z0-9._-]+|upheld_[0-9a-f]{48}|whsec_[\w+/=]+|(?<=://)[^/\s@]+(?=@)"
    r"|(?<=Basic )[\w+/=]{16,}|(?<=Bearer )[\w.+/=-]{16,}"
)


def redacted(text: str) -> str:
    return _SECRET.sub("[secret]", text)


class _Redacting(structlog.stdlib.ProcessorFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))


def set_up_logging() -> None:
    common: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(processor=renderer, foreign_pre_chain=common))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in ("app", "workers"):
        logging.getLogger(name).setLevel(logging.INFO)
