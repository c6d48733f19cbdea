"""Reports an agent's runs to Upheld. Nothing here raises into the agent or waits for the network."""

from __future__ import annotations

from collections.abc import Mapping

from upheld.runs import Run
from upheld.sender import Sender

__all__ = ["Run", "configure", "flush", "run"]

_sender = Sender()


def run(
    agent: str,
    *,
    id: str | None = None,
    version: str | None = None,
    record_keys: Mapping[str, object] | None = None,
    input: object = None,
) -> Run:
    """One piece of an agent's work, to be used in `with` or `async with`."""
    return Run(_sender, agent, id=id, version=version, record_keys=record_keys, input=input)


def configure(*, url: str | None = None, api_key: str | None = None) -> None:
    """Sets what is otherwise read from UPHELD_URL and UPHELD_API_KEY."""
    _sender.url, _sender.api_key = url or _sender.url, api_key or _sender.api_key


def flush(timeout: float = 5.0) -> bool:
    """Waits for what is held to be sent. False if some is still held, or was lost since the last flush."""
    return _sender.flush(timeout)
