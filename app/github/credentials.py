"""What Upheld needs to act as its GitHub App."""

import base64
import re
from dataclasses import dataclass, field

from app.core.errors import Invalid

_PEM = re.compile(r"-----BEGIN ((?:RSA )?PRIVATE KEY)-----([A-Za-z0-9+/=\s]+)-----END \1-----")
_ESCAPED_LINE_BREAK = re.compile(r"\\+[rn]")
_MEND = "Give the whole .pem file that the App's settings page generates under Private keys."


@dataclass(frozen=True, slots=True)
class Credentials:
    app_id: int | str
    private_key: str = field(repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    slug: str | None = None


def clean_pem(text: str) -> str:
    """The App's private key as a regular PEM, however a shell, an .env file or a dashboard mangled it."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    text = _ESCAPED_LINE_BREAK.sub("\n", text)
    try:
        if "-----" not in text:
            text = _ESCAPED_LINE_BREAK.sub("\n", base64.b64decode(text).decode())
        found = _PEM.search(text)
        if found is None:
            raise ValueError("no key between BEGIN and END lines")
        # Checking the primes takes a large share of start-up, and the key is the operator's own.
        key = serialization.load_der_private_key(
            base64.b64decode(found[2]), password=None, unsafe_skip_rsa_key_validation=True
        )
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise Invalid(f"The GitHub App's private key is not a whole, unencrypted PEM key. {_MEND}") from None
    if not isinstance(key, RSAPrivateKey):
        raise Invalid(f"The GitHub App's private key is not an RSA key. {_MEND}")
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    ).decode()
