"""The kinds of export, and their addresses and secrets as people paste them."""

import base64
import re
from enum import StrEnum
from urllib.parse import urlsplit

from app.core.errors import Invalid

MIN_SECRET_BYTES = 16


class ExportKind(StrEnum):
    WEBHOOK = "webhook"
    LANGFUSE = "langfuse"
    PHOENIX = "phoenix"


# A tool's address is often copied from a tracing set-up or from the browser.
_PAST_THE_BASE = {
    ExportKind.LANGFUSE: re.compile(r"/(api/public|project)(/.*)?$"),
    ExportKind.PHOENIX: re.compile(r"/(v1|projects)(/.*)?$"),
}


def read_kind(text: str) -> ExportKind:
    try:
        return ExportKind(text.strip().lower())
    except ValueError:
        raise Invalid(f"An export's kind is one of {', '.join(ExportKind)}.") from None


def read_url(kind: ExportKind, text: str) -> str:
    text = text.strip()
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in text or not text.isprintable():
        raise Invalid("An export's URL looks like https://example.com/path.")
    if "@" in parts.netloc:
        raise Invalid("Leave the user and password out of the URL, which is not stored encrypted.")
    if kind is ExportKind.WEBHOOK:
        return parts._replace(fragment="").geturl()
    return f"{parts.scheme}://{parts.netloc.lower()}{_PAST_THE_BASE[kind].sub('', parts.path).rstrip('/')}"


def read_secret(kind: ExportKind, text: str) -> str:
    text = text.strip()
    if kind is ExportKind.LANGFUSE:
        pair = re.split(r"[\s:]+", text)
        if len(pair) != 2 or not all(pair):
            raise Invalid("Langfuse's secret is its public key and its secret key, as pk-lf-...:sk-lf-...")
        return ":".join(reversed(pair) if pair[0].startswith("sk-") else pair)
    if kind is ExportKind.PHOENIX:
        if not re.fullmatch("[!-~]*", text := text.removeprefix("Bearer ")):
            raise Invalid("Phoenix's secret is one API key, or nothing where authentication is off.")
        return text
    encoded = text.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < MIN_SECRET_BYTES:
        raise Invalid(
            f"A webhook's secret is whsec_ and the base64 of at least {MIN_SECRET_BYTES} random bytes. "
            "Give none, and Upheld makes one."
        )
    return f"whsec_{base64.b64encode(key).decode()}"
