"""The templates, and the headers that every page is sent with."""

from functools import cache
from hashlib import sha256
from pathlib import Path

import jinja2

from app.core.github import FIRST_READ
from app.web.pages.formats import FILTERS

WEB = Path(__file__).parent.parent
STATIC = WEB / "static"


@cache
def static_url(name: str) -> str:
    """The file's address, which changes with its content, so that no browser keeps an old one."""
    return f"/static/{name}?v={sha256((STATIC / name).read_bytes()).hexdigest()[:10]}"


templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(WEB / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(static_url=static_url, first_read_days=FIRST_READ.days)
templates.filters.update(FILTERS)


def page_headers(form_action: str = "") -> dict[str, str]:
    """`form_action` names where, beside this server, a form may lead."""
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        f"base-uri 'none'; frame-ancestors 'none'; form-action 'self' {form_action}"
    )
    return {
        "Content-Security-Policy": policy.strip(),
        "Cache-Control": "no-store",
        # Under no-referrer, browsers would send our own forms with `Origin: null`.
        "Referrer-Policy": "strict-origin-when-cross-origin",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "DENY",
    }
