"""What a browser meets: registering the App from a manifest, installing it, and signing in."""

import base64
import hashlib
import json
import secrets
from datetime import timedelta
from html import escape
from urllib.parse import urlencode, urlsplit

from tests.fakes.github import credentials
from tests.fakes.github.accounts import App
from tests.fakes.github.messages import Refusal, Response, Routes, as_json

USER_TOKEN_LIFETIME = timedelta(hours=8)

routes = Routes()


def answer(github, request):
    handler, groups = routes.find(request.method, request.path)
    return handler(github, request, *groups)


@routes(r"POST (?:/organizations/([^/]+))?/settings/apps/new")
def register(github, request, organization):
    """Shows the button "Create GitHub App", which posts here again."""
    manifest = json.loads(request.fields["manifest"])
    if problem := _manifest_problem(manifest):
        return _page("Invalid GitHub App configuration", f"<p>{problem}</p>", 422)
    if "confirmed" not in request.fields:
        return _page(
            "Register new GitHub App", _button("Create GitHub App", **request.fields, confirmed="yes")
        )
    hook = manifest.get("hook_attributes", {})
    github.app = App(
        id=github.next_id(),
        owner=github.organization(organization) if organization else github.visitor,
        name=manifest.get("name", "Unnamed"),
        webhook_url=hook.get("url") if hook.get("active", True) else None,
        webhook_secret=secrets.token_hex(20) if hook else None,
        callback_urls=manifest.get("callback_urls", []),
        setup_url=manifest.get("setup_url"),
        events=manifest.get("default_events", []),
        permissions=manifest.get("default_permissions", {}),
    )
    code = _new_code(github, "manifest", manifest)
    return _redirect(manifest["redirect_url"], code=code, state=request.query.get("state"))


def _manifest_problem(manifest):
    hook, events = manifest.get("hook_attributes"), manifest.get("default_events", [])
    if "url" not in manifest or (hook is not None and "url" not in hook):
        return "The url was not supplied."
    if hook and urlsplit(hook["url"]).hostname in ("localhost", "127.0.0.1", "::1"):
        return "The hook url is not reachable over the public Internet."
    if events and not hook:
        return "The hook url cannot be blank."
    if {"installation", "installation_repositories"} & set(events):
        return "The default events are not supported."
    return None


@routes(r"GET /(?:github-)?apps/([^/]+)(?:/installations/new)?")
def offer_installation(github, request, slug):
    """Shows a button "Install on OWNER" for each account that has repositories."""
    if github.app is None or slug != github.app.slug:
        raise Refusal(404, "Not Found")
    owners = sorted({repo.owner.login for repo in github.repos.values()})
    buttons = (_button(f"Install on {owner}", owner=owner) for owner in owners)
    return _page(f"Install {github.app.name}", "".join(buttons))


@routes(r"POST /(?:github-)?apps/[^/]+(?:/installations/new)?")
def install(github, request):
    owner = github.organization(request.fields["owner"])
    installation = github.installation_of(owner.login) or github.install(owner.login)
    if github.app.setup_url is None:
        return _page("Installed", "")
    state = request.query.get("state")
    return _redirect(
        github.app.setup_url, installation_id=installation.id, setup_action="install", state=state
    )


@routes(r"GET /login/oauth/authorize")
def authorize(github, request):
    """Goes straight back, as for a person who has authorised the App before."""
    query, app = request.query, github.app
    if app is None or query.get("client_id") != app.client_id:
        raise Refusal(404, "Not Found")
    back = query.get("redirect_uri") or app.callback_urls[0]
    if app.callback_urls and back not in app.callback_urls:
        return _page("Be careful!", "<p>The redirect_uri is not associated with this application.</p>", 400)
    if "code_challenge" in query and query.get("code_challenge_method") != "S256":
        return _page("Invalid request", "<p>The code_challenge_method must be S256.</p>", 400)
    code = _new_code(github, "oauth", (github.visitor, back, query.get("code_challenge")))
    return _redirect(back, code=code, state=query.get("state"))


@routes(r"POST /login/oauth/access_token")
def exchange_code(github, request):
    """A failure is a 200 too."""
    result = _exchange(github, request.query | request.fields)
    if "json" in request.headers.get("Accept", ""):
        return as_json(result)
    return Response(200, urlencode(result).encode(), {"Content-Type": "application/x-www-form-urlencoded"})


def _exchange(github, fields):
    if (fields.get("client_id"), fields.get("client_secret")) != (
        github.app.client_id,
        github.app.client_secret,
    ):
        return {"error": "incorrect_client_credentials", "error_description": "The client is not known."}
    person, back, challenge = github.codes.pop(("oauth", fields.get("code")), (None, None, None))
    digest = hashlib.sha256(fields.get("code_verifier", "").encode()).digest()
    if person is None or challenge not in (None, base64.urlsafe_b64encode(digest).decode().rstrip("=")):
        return {"error": "bad_verification_code", "error_description": "The code is incorrect or expired."}
    if fields.get("redirect_uri", back) != back:
        return {"error": "redirect_uri_mismatch", "error_description": "The redirect_uri does not match."}
    text, _ = credentials.issue(github, person, USER_TOKEN_LIFETIME)
    seconds = int(USER_TOKEN_LIFETIME.total_seconds())
    return {"access_token": text, "token_type": "bearer", "scope": "", "expires_in": seconds}


@routes(r"GET /([^/]+/[^/]+(?:/(?:pull|commit|compare|installations)/.+)?)")
def linked_page(github, request, path):
    return _page(path, "<p>This is a fake GitHub. The real one would show this page.</p>")


@routes(r"GET /favicon\.ico")
def favicon(github, request):
    return Response(204)


def _new_code(github, purpose, meaning):
    code = secrets.token_hex(10)
    github.codes[purpose, code] = meaning
    return code


def _redirect(url, **query):
    given = {name: value for name, value in query.items() if value is not None}
    return Response(302, headers={"Location": f"{url}?{urlencode(given)}"})


def _button(text, **fields):
    inputs = "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in fields.items()
    )
    return f'<form method="post">{inputs}<button>{escape(text)}</button></form>'


def _page(title, content, status=200):
    html = f'<!doctype html><html lang="en"><title>{escape(title)}</title><h1>{escape(title)}</h1>{content}'
    return Response(status, html.encode(), {"Content-Type": "text/html; charset=utf-8"})
