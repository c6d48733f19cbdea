"""Reads what a form sent, and keeps it for showing the form again."""

import re
from dataclasses import dataclass, field
from typing import Any, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import BaseModel
from starlette.datastructures import FormData
from starlette.requests import Request

from app.core.errors import Conflict, Forbidden
from app.core.text import storable
from app.web.bodies import MB, read_body
from app.workspaces.sessions import Place

_OPENED_IN = "opened_in"
# The browser carries one form on to GitHub, which must get only its own fields.
_POSTED_FORM = re.compile(r'<form (?![^>]* data-for-github>)[^>]*\bmethod="post".*?(?=</form>)', re.DOTALL)
_FIELD_AT_FAULT = re.compile(r"(?:^|(?<=\. ))([a-z][a-z_]*)(?:\[\d+\]|\.\w+)*: ")


@dataclass(frozen=True, slots=True)
class Refused:
    """A form that was sent and refused."""

    action: str = ""
    """The path that it was sent to."""
    message: str = ""
    typed: FormData = field(default_factory=FormData)

    def __bool__(self) -> bool:
        return bool(self.message)

    @property
    def summary(self) -> str:
        """The message, with each field's name written as words."""
        return _FIELD_AT_FAULT.sub(lambda found: f"{found[1].replace('_', ' ').capitalize()}: ", self.message)

    @property
    def fields(self) -> dict[str, str]:
        """What is wrong with each field that the message names."""
        _, *parts = _FIELD_AT_FAULT.split(self.message)
        return {name: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}


def require_same_site(request: Request, public_url: str) -> None:
    """Browsers say where a write comes from. What does not is no browser, and cannot be lured."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        allowed = site in ("same-origin", "none")
    else:
        ours = (urlsplit(public_url).netloc, request.headers.get("host"))
        allowed = origin is None or origin.partition("://")[2] in ours
    if not allowed:
        raise Forbidden(
            "This form was sent from another site, so nothing was changed. Use Upheld's own page."
        )


def tie_forms(html: str, workspace: Place) -> str:
    """Has every form say which workspace it was opened in. Users' text is escaped, so it holds no form."""
    return _POSTED_FORM.sub(rf'\g<0><input type="hidden" name="{_OPENED_IN}" value="{workspace.id}">', html)


def require_same_workspace(form: FormData, workspace: Place) -> None:
    """All of a browser's tabs share one sign-in, and so move together."""
    if form.get(_OPENED_IN) not in (None, str(workspace.id)):
        raise Conflict(
            f"This form was opened in another workspace, and you are now in {workspace.name}, so nothing was "
            "changed. Switch back, and send it again."
        )


async def read_form(request: Request) -> FormData:
    body = await read_body(request.receive, MB, request.headers.get("content-length"))

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    pairs = []
    async with Request(request.scope, replay).form(max_files=1, max_fields=2000) as form:
        for name, value in form.multi_items():
            text = value if isinstance(value, str) else (await value.read()).decode(errors="replace")
            pairs.append((name, storable(text).replace("\r\n", "\n")))
    return FormData([*pairs])


def values_for(model: type[BaseModel], form: FormData) -> dict[str, object]:
    """A list takes each value of its name. A blank clears an optional field, and is left out of any other."""
    values: dict[str, object] = {}
    for name in form:
        if name == _OPENED_IN:
            continue
        declared = model.model_fields.get(name)
        given = [value for value in form.getlist(name) if str(value).strip()]
        if declared and _is_list(declared.annotation):
            values[name] = given
        elif given:
            values[name] = given[-1]
        elif declared and declared.default is None:
            values[name] = None
    return values


def _is_list(shape: Any) -> bool:
    return get_origin(shape) is list or any(_is_list(part) for part in get_args(shape))
