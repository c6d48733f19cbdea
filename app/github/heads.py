"""Asks a git server where branches stand, in one request of git's protocol 2 and with no process."""

import re
from collections.abc import Collection, Iterator

import requests

from app.core.errors import Unavailable

_CONNECT_SECONDS, _ANSWER_SECONDS = 10, 60
_HEADERS = {
    "Content-Type": "application/x-git-upload-pack-request",
    "Git-Protocol": "version=2",
    "User-Agent": "git/Upheld",
}
_DELIMITER, _END = b"0001", b"0000"
_HEAD = re.compile(r"([0-9a-f]{40}) refs/heads/(\S+)\n?", re.A)


def list_heads(
    session: requests.Session, url: str, token: str, branches: Collection[str]
) -> dict[str, str] | None:
    """The newest commit of each of these branches that exists.

    None for anything but a plain and whole answer: git copes with more servers, and says what is wrong.
    """
    asked = b"".join(_packet(f"ref-prefix refs/heads/{branch}") for branch in sorted(branches))
    try:
        reply = session.post(
            f"{url.rstrip('/')}/git-upload-pack",
            _packet("command=ls-refs") + _DELIMITER + asked + _END,
            headers=_HEADERS,
            auth=("x-access-token", token),
            allow_redirects=False,
            timeout=(_CONNECT_SECONDS, _ANSWER_SECONDS),
        )
        listed = dict(_heads_in(reply.content)) if reply.status_code == 200 else None
    except requests.ReadTimeout:
        raise Unavailable(f"GitHub took more than {_ANSWER_SECONDS} s to list the branches.") from None
    except (OSError, ValueError):
        return None
    return listed and {branch: listed[branch] for branch in branches if branch in listed}


def _packet(line: str) -> bytes:
    text = f"{line}\n".encode()
    return b"%04x%b" % (len(text) + 4, text)


def _heads_in(answer: bytes) -> Iterator[tuple[str, str]]:
    start = 0
    while length := int(answer[start : start + 4], 16):
        head = _HEAD.fullmatch(answer[start + 4 : start + length].decode(errors="backslashreplace"))
        if not head:
            raise ValueError("This is no branch.")
        yield head[2], head[1]
        start += length
    if answer[start:] != _END:
        raise ValueError("The list does not end here.")
