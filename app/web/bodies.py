"""Reads a request's body, up to a limit that also holds once it is unpacked."""

import gzip
import io
import json
import zlib
from decimal import Decimal

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from app.core.errors import Invalid, Refusal, TooLarge
from app.core.json_size import require_few_values

MB = 1 << 20
API_LIMIT = 32 * MB
# Room for 1,000 runs of 1,000 keys each.
MAX_VALUES = 1_500_000


async def read_body(receive: Receive, limit: int, declared: bytes | str | None) -> bytes:
    if declared and int(declared) > limit:
        raise _too_large(limit)
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        if (size := size + len(chunks[-1])) > limit:
            raise _too_large(limit)
        if not message.get("more_body"):
            return b"".join(chunks)


async def unpacked(body: bytes, encoding: str | None) -> bytes:
    encoding = (encoding or "identity").strip().lower()
    if encoding == "identity":
        return body
    if encoding != "gzip":
        raise Refusal("Content-Encoding: only gzip is read. Send the body as gzip, or as it is.")
    try:
        body = await run_in_threadpool(gzip.GzipFile(fileobj=io.BytesIO(body)).read, API_LIMIT + 1)
    except (OSError, EOFError, zlib.error):
        raise Refusal("body: is not whole gzip, although Content-Encoding says so. Send it again.") from None
    if len(body) > API_LIMIT:
        raise _too_large(API_LIMIT)
    return body


def from_json(body: bytes) -> object:
    """No body is an empty object. Fractions are decimals, so that money and versions keep their digits."""
    require_few_values(body, MAX_VALUES)
    try:
        return json.loads(body or b"{}", parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise Invalid(f"body: is not JSON ({error}). Send JSON in UTF-8.") from None


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"body: is over the limit of {limit // MB} MB. Send less in each call.")
