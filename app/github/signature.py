"""Checks that GitHub sent a webhook."""

import hmac


def is_signed(secret: bytes, body: bytes, header: bytes) -> bool:
    """Whether `header`, the X-Hub-Signature-256, signs the raw `body`. With no secret, nothing is signed."""
    expected = b"sha256=" + hmac.digest(secret, body, "sha256").hex().encode()
    return bool(secret) and hmac.compare_digest(expected, header)
