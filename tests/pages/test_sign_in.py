"""Signing in by link and with GitHub, sessions, and what guards them."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.cli.address import serving_at
from tests.harness.marks import sqlite_only
from tests.pages.people import is_signed_in, member, operator, value_of, way_back, words


def test_a_link_survives_a_preview_and_works_once(upheld):
    link, window = upheld.cli("login"), upheld.client(follow_redirects=False)
    assert [upheld.client().request(verb, link).status_code for verb in ("GET", "HEAD")] == [200, 200]
    assert not is_signed_in(window)

    assert window.post(link).headers["location"] == "/settings/outcomes"
    assert is_signed_in(window)

    late = upheld.client(follow_redirects=False)
    assert [late.request(verb, link).status_code for verb in ("GET", "POST")] == [401, 401]
    assert "Run upheld login" in words(late.get(link))
    assert not is_signed_in(late)


def test_of_several_who_redeem_a_link_at_once_one_gets_in(upheld):
    link = upheld.cli("login")
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: upheld.client(follow_redirects=False).post(link).status_code, range(6))
    assert sorted(answers) == [303, 401, 401, 401, 401, 401]


def test_links_and_sessions_expire(upheld, clock):
    window, in_time, late = upheld.client(follow_redirects=False), upheld.cli("login"), upheld.cli("login")
    clock.advance(minutes=14, seconds=59)
    assert window.post(in_time).status_code == 303
    clock.advance(seconds=1)
    assert window.post(late).status_code == 401

    clock.advance(days=13)
    window.get("/login")  # Signs the cookie anew, so that only the stored session can end it.
    assert is_signed_in(window)
    clock.advance(days=1)
    assert not is_signed_in(window)


@sqlite_only
def test_a_link_fits_the_address_being_served(upheld):
    with serving_at(upheld.db.settings, "http://127.0.0.1:9123"):
        assert re.fullmatch(r"http://127\.0\.0\.1:9123/login/link/[\w-]{43}", upheld.cli("login"))
    assert upheld.cli("login").startswith("http://127.0.0.1:8000/")


def test_signing_out_ends_the_session_for_a_copy_of_the_cookie_too(upheld):
    window = operator(upheld)
    copy = upheld.client(follow_redirects=False, cookies=dict(window.cookies))
    assert is_signed_in(copy)

    window.post("/logout")

    assert not is_signed_in(copy)
    assert "You are signed out." in words(window.get("/login"))
    assert "You are signed out." not in words(window.get("/login"))


@sqlite_only
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "http://127.0.0.1:8000.elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 303),
        ({"Origin": "http://127.0.0.1:8000"}, 303),
    ],
)
def test_a_write_from_another_site_changes_nothing(upheld, headers, status):
    answer = operator(upheld).post("/settings/keys", data={"role": "admin", "name": "new"}, headers=headers)

    assert answer.status_code == status
    assert ("new" in [key["name"] for key in upheld.items("/keys")]) == (status == 303)


@sqlite_only
def test_a_cookie_is_no_api_key_and_an_api_key_no_cookie(upheld):
    assert operator(upheld).get("/api/v1/members").status_code == 401
    bearer = {"Authorization": f"Bearer {upheld.api_key}"}
    assert not is_signed_in(upheld.client(follow_redirects=False, headers=bearer))


@sqlite_only
@pytest.mark.parametrize(
    ("settings", "secure"), [({}, False), ({"UPHELD_PUBLIC_URL": "https://upheld.example.com"}, True)]
)
def test_the_cookie_is_secure_where_the_public_url_is(upheld, secure):
    cookie = upheld.client(follow_redirects=False).post(upheld.cli("login")).headers["set-cookie"].lower()

    assert "httponly" in cookie and "samesite=lax" in cookie
    assert ("; secure" in cookie, cookie.startswith("__host-")) == (secure, secure)


@sqlite_only
def test_pages_fail_as_html_and_the_api_as_a_problem(upheld):
    window = operator(upheld)
    for answer, status in [
        (window.get("/nowhere"), 404),
        (window.get("/logout"), 405),
        (window.post("/settings/keys/x/revoke"), 422),
        (window.post("/settings/keys", data={"name": "x" * 2**20}), 413),
        (window.post("/settings/keys", content=b"?", headers={"Content-Type": "multipart/form-data"}), 400),
    ]:
        assert (answer.status_code, answer.headers["content-type"]) == (status, "text/html; charset=utf-8")
        assert answer.headers["content-security-policy"].endswith(
            "frame-ancestors 'none'; form-action 'self'"
        )
        assert answer.headers["cache-control"] == "no-store"
    assert window.get("/api/v1/nowhere").headers["content-type"] == "application/problem+json"


def test_an_invitation_follows_the_id_and_not_the_login(upheld, github):
    ada = github.user("ada")
    upheld.post("/members", login="ada")
    github.accounts["lovelace"], ada.login = github.accounts.pop("ada"), "lovelace"

    newcomer = upheld.client(follow_redirects=False)
    refusal = newcomer.get(way_back(upheld, newcomer, "ada"))
    assert (refusal.status_code, is_signed_in(newcomer)) == (403, False)
    assert "ada has no invitation" in words(refusal)

    window = upheld.client(follow_redirects=False)
    window.get(way_back(upheld, window, "lovelace"))
    assert is_signed_in(window)
    assert [(each["github_id"], each["login"]) for each in upheld.items("/members")] == [(ada.id, "lovelace")]


@sqlite_only
def test_only_the_browser_that_set_out_comes_back_and_only_once(upheld, github, clock):
    github.user("ada")
    upheld.post("/members", login="ada")
    window, other = upheld.client(follow_redirects=False), upheld.client(follow_redirects=False)
    back = way_back(upheld, window, "ada")

    assert other.get(back).status_code == 403
    way_back(upheld, other, "ada")
    assert other.get(back).status_code == 403
    for state in ("", "wrong", "é"):
        assert window.get(re.sub(r"state=[^&]*", f"state={state}", back)).status_code == 403
    assert not is_signed_in(window) and not is_signed_in(other)

    assert [window.get(back).status_code, window.get(back).status_code] == [303, 403]

    slow = way_back(upheld, other, "ada")
    clock.advance(hours=1)
    assert other.get(slow).status_code == 403
    assert "cancelled" in words(other.get(re.sub("code=", "error=", way_back(upheld, other, "ada"))))
    assert other.get(re.sub("code=", "code=x", way_back(upheld, other, "ada"))).status_code == 401


@sqlite_only
def test_a_sign_in_leads_back_to_the_page_asked_for_and_never_off_the_site(upheld):
    window = member(upheld, "ada")
    for asked in ("//far.example", "/\\far.example", "https://far.example", "/\t/far.example"):
        landed = window.get(way_back(upheld, window, "ada", next=asked))
        assert landed.headers["location"] == "/settings/outcomes"
    assert window.get(way_back(upheld, window, "ada", next="/runs?a=b")).headers["location"] == "/runs?a=b"

    fresh = upheld.client()
    fresh.get("/settings/keys?from=mail")
    assert fresh.post(upheld.cli("login")).url == f"{upheld.url}/settings/keys?from=mail"


@sqlite_only
def test_an_address_may_fail_thirty_times_a_minute(upheld, clock):
    window, link = upheld.client(follow_redirects=False), upheld.cli("login")
    failures = [window.post("/login/link/mistyped").status_code for _ in range(15)]
    failures += [window.get("/github/callback?state=stale&code=1").status_code for _ in range(15)]
    assert failures == [401] * 15 + [403] * 15

    refusal = window.post(link)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "60")
    assert "30 failed sign-ins a minute" in words(refusal)
    assert upheld.client(client=("127.0.0.2", 1)).get(link).status_code == 200

    clock.advance(seconds=61)
    assert window.post(link).status_code == 303


@sqlite_only
def test_a_form_opened_before_a_switch_is_refused(upheld):
    ada, labs = member(upheld, "ada", "admin"), upheld.workspace("labs")
    labs.post("/members", login="ada", role="admin")
    opened, switch = ada.get("/settings/keys"), ada.get("/workspaces")
    forms = re.findall(r'(?s)<form[^>]*method="post".*?</form>', opened.text)
    assert len(forms) > 1 and all('name="opened_in"' in form for form in forms)
    stale = {"opened_in": value_of(opened, "opened_in")}
    ada.post("/workspaces", data=stale | {"workspace": value_of(switch, "workspace")})

    form = {"role": "ingest", "name": "nightly"}
    refusal = ada.post("/settings/keys", data=form | stale)
    assert refusal.status_code == 409 and "you are now in labs" in words(refusal)
    keys = ada.get("/settings/keys")
    assert "nightly" not in words(keys)

    ada.post("/settings/keys", data=form | {"opened_in": value_of(keys, "opened_in")})
    assert "nightly" in words(ada.get("/settings/keys"))
    ada.post("/logout", data=stale)
    assert not is_signed_in(ada)


def test_a_person_switches_among_their_own_workspaces_with_the_role_of_each(upheld):
    stranger = operator(upheld, "closed")
    ada = member(upheld, "ada", "admin")
    upheld.workspace("labs").post("/members", login="ada")
    (labs,) = re.findall(r'name="workspace" value="(\d+)"', ada.get("/workspaces").text)

    assert ada.post("/workspaces", data={"workspace": 1}).status_code == 404
    assert stranger.post("/workspaces", data={"workspace": labs}).status_code == 404
    assert "ada" not in words(stranger.get("/settings/members")).split()
    assert ada.get("/settings/keys").status_code == 200

    upheld.clock.advance(seconds=1)
    assert ada.post("/workspaces", data={"workspace": labs}).status_code == 303
    assert ada.get("/settings/keys").status_code == 403

    ada.get(way_back(upheld, ada, "ada"))
    assert "ada · labs" in words(ada.get("/workspaces"))
