"""People at the pages, without a browser: each has cookies of their own, and follows GitHub's redirects."""

import re
from html import unescape

import httpx2


def operator(upheld, workspace="default"):
    window = upheld.client(follow_redirects=False)
    assert window.post(upheld.cli("login", "--workspace", workspace)).status_code == 303
    return window


def member(upheld, login, role="member", workspace="default"):
    """Invited, and signed in with GitHub."""
    upheld.github.user(login)
    upheld.workspace(workspace).post("/members", login=login, role=role)
    window = upheld.client(follow_redirects=False)
    assert window.get(way_back(upheld, window, login)).status_code == 303
    return window


def way_back(upheld, window, login, **query):
    """Starts signing in, and returns the address to which GitHub sends this person back."""
    upheld.github.sign_in(login)
    return at_github(window.get("/login/github", params=query).headers["location"])


def at_github(url, **form):
    reply = httpx2.request("POST" if form else "GET", url, data=form or None, trust_env=False)
    assert reply.status_code == 302, reply.text
    return reply.headers["location"]


def is_signed_in(window):
    return window.get("/settings/members").status_code == 200


def words(response):
    """The page's text."""
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def value_of(response, name):
    """The first value of the input with that name."""
    tag = re.search(rf'<input[^>]* name="{name}"[^>]*>', response.text)[0]
    return unescape(re.search(r' value="([^"]*)"', tag)[1])
