"""Where the service is, for the commands that run beside it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.settings import Settings


@contextmanager
def serving_at(settings: Settings, public_url: str) -> Iterator[None]:
    """Leaves a note for as long as it serves. With PostgreSQL the folder need not be writable."""
    with suppress(OSError):
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        _note(settings).write_text(public_url)
    try:
        yield
    finally:
        with suppress(OSError):
            if _note(settings).read_text() == public_url:
                _note(settings).unlink()


def served_address(settings: Settings) -> str:
    noted = None
    with suppress(OSError):
        noted = _note(settings).read_text()
    return settings.public_url or noted or f"http://127.0.0.1:{settings.port}"


def _note(settings: Settings) -> Path:
    return settings.data_dir / "address"
