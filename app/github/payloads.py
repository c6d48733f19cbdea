"""Cuts a webhook down to one short line at the door, and reads such lines back as events."""

from urllib.parse import parse_qs

import msgspec

from app.core.errors import Refusal
from app.github.shapes import Id, Identified, PullJson, Shape, read

_BRANCHES = "refs/heads/"
_MERGE_QUEUE = "refs/heads/gh-readonly-queue/"
_WHILE_OPEN = frozenset({"opened", "reopened", "edited", "synchronize"})


class Named(Shape):
    id: Id
    full_name: str | None = None


class Event(Shape, tag_field="upheld"):
    def matters(self) -> bool:
        return True


class PullChanged(Event, tag="pull"):
    repository: Named
    pull_request: PullJson
    action: str = ""

    def matters(self) -> bool:
        # An edit of a pull request that was closed years ago must not bring it in, with all that came after.
        return self.action == "closed" or (self.action in _WHILE_OPEN and not self.pull_request.closed_at)


class Pushed(Event, tag="push"):
    repository: Named
    ref: str
    deleted: bool = False
    forced: bool = False

    @property
    def branch(self) -> str:
        return self.ref.removeprefix(_BRANCHES)

    def matters(self) -> bool:
        return self.ref.startswith(_BRANCHES) and not self.ref.startswith(_MERGE_QUEUE) and not self.deleted


class AccessChanged(Event, tag="access"):
    """Something happened to an installation or a repository.

    These events come late, out of order and incomplete, so each is only a cue to ask GitHub.
    """

    installation: Identified | None = None
    repository: Identified | None = None

    def matters(self) -> bool:
        return self.installation is not None or self.repository is not None


class _Other(Event, tag="other"):
    def matters(self) -> bool:
        return False


_DECODERS: dict[str, msgspec.json.Decoder[Event]] = {
    "pull_request": msgspec.json.Decoder(PullChanged),
    "push": msgspec.json.Decoder(Pushed),
    **{
        event: msgspec.json.Decoder(AccessChanged)
        for event in ("repository", "installation", "installation_repositories", "installation_target")
    },
}
_OTHER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(_Other)
_LINE: msgspec.json.Decoder[PullChanged | Pushed | AccessChanged] = msgspec.json.Decoder(
    PullChanged | Pushed | AccessChanged
)
_encode = msgspec.json.Encoder().encode


def shrink(event: str, body: bytes, form: bool) -> bytes | None:
    """What Upheld needs of a webhook, as one line of JSON; None if it needs nothing."""
    try:
        # `curl -d` calls JSON a form too.
        payload = _form_field(body) if form and not body.startswith(b"{") else body
        decoded = read(_DECODERS.get(event, _OTHER), payload)
    except ValueError as error:
        raise Refusal(
            f"The body cannot be read: {error}. Send the event as JSON, or in the form field `payload`."
        ) from None
    return _encode(decoded) if decoded.matters() else None


def read_event(line: bytes | str) -> PullChanged | Pushed | AccessChanged:
    """The event in a line that `shrink` made."""
    return _LINE.decode(line)


def _form_field(body: bytes) -> str:
    return parse_qs(body.decode(), max_num_fields=10).get("payload", [""])[0]
