"""Registering the GitHub App, from the manifest or as one that exists."""

import json
import re
from pathlib import Path

import pytest

from app.workspaces.github_app import load_github_app
from tests.fakes.github import App, FakeGitHub
from tests.harness.marks import sqlite_only
from tests.pages.people import at_github, member, operator, value_of, words

REGISTER, EXISTING = "/settings/github/register", "/settings/github/existing"


@pytest.fixture
def github():
    with FakeGitHub(registered=False) as fake:
        yield fake


def create_app_on_github(window, **form):
    """Returns the address to which GitHub sends the browser back."""
    form["manifest"] = value_of(window.get("/settings/github"), "manifest")
    onward = window.post(REGISTER, data=form)
    assert onward.status_code == 307
    return at_github(onward.headers["location"], **form, confirmed="yes")


def test_the_app_works_at_once_and_its_secrets_are_stored_encrypted(upheld, github):
    window = operator(upheld)

    onward = window.get(create_app_on_github(window, organization="acme"))

    assert onward.headers["location"] == f"{github.url}/apps/upheld/installations/new"
    assert (github.app.owner.login, github.app.webhook_url) == ("acme", None)
    assert upheld.get("/github") == {
        "connected": True,
        "github_url": github.url,
        "app_id": str(github.app.id),
        "from_environment": False,
        "takes_webhooks": False,
        "signs_people_in": True,
    }
    assert member(upheld, "ada").get("/settings/github").status_code == 200
    stored = b"".join(file.read_bytes() for file in Path(upheld.settings["UPHELD_DATA_DIR"]).glob("*.*"))
    for secret in (github.app.client_secret, github.app.pem.splitlines()[1], *github.tokens):
        assert secret.encode() not in stored


@sqlite_only
@pytest.mark.parametrize("settings", [{"UPHELD_PUBLIC_URL": "https://upheld.example.com"}])
def test_with_a_public_url_webhooks_are_taken_with_no_restart(upheld, github):
    window = operator(upheld)
    assert upheld.http.post("/webhooks/github", content=b"{}").status_code == 401
    window.get(create_app_on_github(window))
    assert (github.app.owner.login, github.app.webhook_url) == ("octocat", f"{upheld.url}/webhooks/github")

    shop = github.repo("acme/shop")
    window.post("/settings/repositories", data={"repositories": shop.id})
    upheld.work_until_idle()
    upheld.tag(shop.open_pull({"cart.py": "x\n"})).merge("squash")
    upheld.work_until_idle()
    assert upheld.standing("run-1") == "merged, provisional"


@sqlite_only
@pytest.mark.parametrize("settings", [{"UPHELD_GITHUB_URL": None, "UPHELD_GITHUB_API_URL": None}])
def test_the_form_leads_to_the_host_and_organization_as_people_type_them(upheld):
    window = operator(upheld)
    for host, organization, target in [
        ("", "", "https://github.com/settings"),
        ("GitHub.com/", " @acme ", "https://github.com/organizations/acme/settings"),
        ("", "https://github.com/orgs/acme/people", "https://github.com/organizations/acme/settings"),
        ("ghe.example.com", "github.com/acme", "https://ghe.example.com/organizations/acme/settings"),
        ("https://acme.ghe.com/dashboard", "", "https://acme.ghe.com/settings"),
    ]:
        onward = window.post(REGISTER, data={"host": host, "organization": organization})
        assert onward.headers["location"].startswith(f"{target}/apps/new?state=")

    markup = '"><b>x'
    for field, typed in [
        ("organization", markup),
        ("host", markup),
        ("host", "ftp://x"),
        ("host", "a@b.example"),
    ]:
        refusal = window.post(REGISTER, data={field: typed})
        assert (refusal.status_code, value_of(refusal, field)) == (422, typed)
        assert "<b>x" not in refusal.text
    manifest = json.loads(value_of(refusal, "manifest"))
    assert (manifest["public"], set(manifest["default_permissions"].values())) == (False, {"read"})


@sqlite_only
def test_a_wrong_state_registers_nothing_and_does_not_spend_the_code(upheld):
    window = operator(upheld)
    back = create_app_on_github(window)

    assert window.get(re.sub("state=", "state=x", back)).status_code == 403
    assert operator(upheld).get(back).status_code == 403
    assert upheld.client(follow_redirects=False).get(back).headers["location"].startswith("/login")
    assert not upheld.get("/github")["connected"]

    assert window.get(back).status_code == 303


def test_a_second_registration_is_refused_even_if_it_began_first(upheld, github):
    slow, quick = operator(upheld, "other"), operator(upheld)
    late = create_app_on_github(slow)
    quick.get(create_app_on_github(quick))
    first = load_github_app(upheld.db)

    existing = {"app_id": github.app.id, "private_key": github.app.pem}
    for refusal in (slow.get(late), quick.post(REGISTER), quick.post(EXISTING, data=existing)):
        assert (refusal.status_code, "registered already" in words(refusal)) == (403, True)
    assert load_github_app(upheld.db) == first


@sqlite_only
def test_an_admin_who_came_in_by_github_may_not_register(upheld, github):
    github.app = App(1, github.organization("acme"))
    upheld.restart(**github.environment())
    ada = member(upheld, "ada", "admin")
    upheld.restart(UPHELD_GITHUB_APP_ID=None, UPHELD_GITHUB_PRIVATE_KEY=None)

    assert "Ask whoever runs this server" in words(ada.get("/settings/github"))
    for refusal in (
        ada.post(REGISTER),
        ada.post(EXISTING, data={"app_id": 1, "private_key": github.app.pem}),
    ):
        assert (refusal.status_code, "Only the operator" in words(refusal)) == (403, True)


@sqlite_only
def test_an_existing_app_is_saved_only_once_github_accepts_it(upheld, github):
    app = github.app = App(7, github.organization("acme"))
    window = operator(upheld)
    good = {
        "app_id": " 7 ",
        "private_key": app.pem.replace("\n", "\r\n"),
        "webhook_secret": app.webhook_secret,
    }

    for change, said in [
        ({"app_id": "8"}, "belong to the same App"),
        ({"private_key": "</textarea><b>x"}, "not a whole, unencrypted PEM"),
        ({"client_id": '"><b>x'}, "Give both, or neither"),
    ]:
        refusal = window.post(EXISTING, data=good | change)
        assert (refusal.status_code, said in words(refusal)) == (422, True), words(refusal)
        assert "<details open>" in refusal.text and "<b>x" not in refusal.text
    del app.permissions["pull_requests"]
    assert "cannot read pull requests" in words(window.post(EXISTING, data=good))
    assert not upheld.get("/github")["connected"]

    app.permissions["pull_requests"] = "read"
    assert window.post(EXISTING, data=good).status_code == 303
    assert load_github_app(upheld.db).credentials.private_key == app.pem
    assert "client ID and secret" in words(upheld.client().get("/login"))

    upheld.restart(UPHELD_GITHUB_CLIENT_ID=app.client_id, UPHELD_GITHUB_CLIENT_SECRET=app.client_secret)
    assert member(upheld, "ada").get("/settings/github").status_code == 200
