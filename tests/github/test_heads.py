"""A list of branches counts only if it is whole, since a sync skips its proofs on that word."""

from types import SimpleNamespace

import pytest

from app.github.heads import list_heads

HEAD = "a" * 40
MAIN = f"003d{HEAD} refs/heads/main\n".encode()
LONGER = f"003f{HEAD} refs/heads/main-2\n".encode()


@pytest.mark.parametrize(
    ("status", "answer", "expected"),
    [
        (200, MAIN + LONGER + b"0000", {"main": HEAD}),
        (200, b"0000", {}),
        (200, MAIN, None),
        (200, MAIN + LONGER[:-4], None),
        (200, MAIN + b"0000" + LONGER, None),
        (200, MAIN + b"000cERR busy0000", None),
        (200, b"-001", None),
        (200, b"", None),
        (200, b"<html>Sign in</html>", None),
        (301, MAIN + b"0000", None),
    ],
)
def test_only_a_whole_list_is_believed(status, answer, expected):
    server = SimpleNamespace(post=lambda *_, **__: SimpleNamespace(status_code=status, content=answer))
    assert list_heads(server, "https://github.example/acme/shop.git", "token", ["main", "gone"]) == expected
