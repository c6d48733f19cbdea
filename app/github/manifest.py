"""Registers the GitHub App from its manifest."""

import ipaddress
import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from app.core.errors import Invalid
from app.github.credentials import Credentials, clean_pem
from app.github.errors import NoAccess
from app.github.rest import Rest
from app.github.shapes import Id, Shape

_PLACEHOLDER = "https://upheld.example.com"


class _Conversion(Shape):
    id: Id
    pem: str
    slug: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    webhook_secret: str | None = None


def template() -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(files("app.github").joinpath("github_manifest.json").read_bytes())
    return manifest


def manifest_for(public_url: str, *, public: bool = False) -> dict[str, Any]:
    """What the browser posts, as JSON in the field `manifest`, to `registration_url`."""
    address = json.dumps(public_url.rstrip("/"))[1:-1]
    manifest: dict[str, Any] = json.loads(json.dumps(template()).replace(_PLACEHOLDER, address))
    manifest["public"] = public
    if is_local(public_url):
        # GitHub refuses a hook that it cannot reach. The sync finds everything without one.
        del manifest["hook_attributes"], manifest["default_events"]
    return manifest


def is_local(url: str) -> bool:
    """Whether the address is plainly one that the internet cannot reach."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local"))


def registration_url(web_url: str, state: str, organization: str | None = None) -> str:
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{web_url.rstrip('/')}{owner}/settings/apps/new?{urlencode({'state': state})}"


def convert(api_url: str, code: str) -> Credentials:
    """Trades the code that GitHub sent back for the new App's secrets. It works once: store them at once."""
    try:
        reply = Rest(api_url).call("POST", f"/app-manifests/{quote(code, safe='')}/conversions", auth=None)
    except NoAccess:
        raise Invalid(
            "GitHub's code was used already, or is over an hour old. Register the App again."
        ) from None
    app = reply.as_(_Conversion)
    return Credentials(
        app_id=app.id,
        private_key=clean_pem(app.pem),
        webhook_secret=app.webhook_secret,
        client_id=app.client_id,
        client_secret=app.client_secret,
        slug=app.slug,
    )
