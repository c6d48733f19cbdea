"""Members, invitations and API keys, and what each role may do with them."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.web.pages import api_keys, connect, members, repositories
from tests.harness.marks import sqlite_only
from tests.pages.people import is_signed_in, member, operator, value_of, way_back, words

MARKUP = "\"'><img src=x onerror=alert(1)>{{7*7}}"


def roles(upheld):
    return {each["login"]: each["role"] for each in upheld.items("/members")}


def test_a_removed_members_cookie_stays_dead_even_if_they_are_invited_again(upheld, github):
    ada = member(upheld, "ada")

    operator(upheld).post(f"/settings/members/{github.user('ada').id}/remove")
    assert not is_signed_in(ada)

    upheld.post("/members", login="ada")
    assert not is_signed_in(ada)


def test_a_new_role_holds_from_the_next_request(upheld, github):
    ada = member(upheld, "ada")
    assert ada.get("/settings/keys").status_code == 403
    upheld.patch(f"/members/{github.user('ada').id}", role=" Admin")
    assert ada.get("/settings/keys").status_code == 200


def test_the_last_admin_stays_unless_the_operator_says_otherwise(upheld, github):
    ada, own = member(upheld, "ada", "admin"), f"/members/{github.user('ada').id}"
    upheld.post("/members", login="octocat", role="admin")

    for refusal in (ada.post(f"/settings{own}", data={"role": "member"}), ada.post(f"/settings{own}/remove")):
        assert (refusal.status_code, "ada is the last admin" in words(refusal)) == (422, True)
    assert upheld.api.delete(own).status_code == 422
    assert roles(upheld) == {"ada": "admin", "octocat": "admin"}

    operator(upheld).post(f"/settings{own}/remove")
    assert roles(upheld) == {"octocat": "admin"}


def test_two_admins_who_step_down_at_once_leave_one(upheld, github):
    windows = {github.user(login).id: member(upheld, login, "admin") for login in ("ada", "bob")}
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda id_: windows[id_].post(f"/settings/members/{id_}", data={"role": "member"}), windows
            )
        )
    assert sorted(roles(upheld).values()) == ["admin", "member"]


@sqlite_only
def test_a_login_is_read_as_people_type_it_and_a_wrong_one_is_kept_in_the_form(upheld, github):
    window = operator(upheld)
    for login, typed in {"ada": " @ADA ", "bob": "https://github.com/bob/"}.items():
        github.user(login)
        window.post("/settings/members", data={"login": typed, "role": "admin"})
    assert roles(upheld) == {"ada": "admin", "bob": "admin"}

    for typed, role, said in [
        ("nobody", "admin", "no account named 'nobody'"),
        ("Ada", "admin", "invited already"),
        ("", "admin", "is required"),
        ("octocat", "ingest", "'member' or 'admin'"),
    ]:
        refusal = window.post("/settings/members", data={"login": typed, "role": role})
        assert (refusal.status_code, value_of(refusal, "login")) == (422, typed)
        assert said in words(refusal)
    assert len(roles(upheld)) == 2


def test_another_workspace_cannot_see_or_touch_members_and_keys(upheld, github):
    member(upheld, "ada")
    ada, key = github.user("ada").id, upheld.items("/keys")[0]
    other, window = upheld.workspace("other"), operator(upheld, "other")

    assert other.items("/members") == []
    assert other.api.patch(f"/members/{ada}", json={"role": "admin"}).status_code == 404
    assert window.post(f"/settings/members/{ada}/remove").status_code == 404
    assert window.post(f"/settings/keys/{key['id']}/revoke").status_code == 404
    assert key["prefix"] not in window.get("/settings/keys").text
    assert roles(upheld) == {"ada": "member"}


@sqlite_only
def test_a_new_key_is_shown_once_and_works_until_it_is_revoked(upheld):
    window = operator(upheld)
    window.post("/settings/keys", data={"role": "member", "name": "", "agent": ""})
    (secret,) = re.findall(r"upheld_[0-9a-f]{48}", window.get("/settings/keys").text)
    assert secret not in window.get("/settings/keys").text
    client = upheld.client(headers={"Authorization": f"Bearer {secret}"})
    assert client.get("/api/v1/members").status_code == 200

    window.post("/settings/keys/1/revoke")
    assert client.get("/api/v1/members").status_code == 401


@sqlite_only
def test_each_role_on_each_page_and_action(upheld, github, shop):
    """Columns: signed out, a member, an admin, the operator. Neither of the middle two maintains anything."""
    windows = [upheld.client(follow_redirects=False), member(upheld, "ada"), member(upheld, "bob", "admin")]
    windows.append(operator(upheld))
    key = upheld.post("/keys", role="ingest")["id"]
    guest = {"login": "octocat", "role": "member"}
    table = [
        ("GET", "/settings/github", None, "out ok ok ok"),
        ("GET", "/github/install", None, "out ok ok ok"),
        ("GET", "/github/installed", None, "out ok ok ok"),
        ("GET", "/github/registered", None, "out no no no"),
        ("POST", "/settings/github/register", {}, "out no no no"),
        ("POST", "/settings/github/existing", {"app_id": 1, "private_key": github.app.pem}, "out no no no"),
        ("GET", "/settings/repositories", None, "out ok ok ok"),
        ("GET", "/settings/repositories/progress", None, "out ok ok ok"),
        ("POST", "/settings/repositories/{id}", {"enabled": "false"}, "out no ok ok"),
        ("POST", "/settings/repositories/{id}/drop", {}, "out no no ok"),
        ("POST", "/settings/repositories", {"repositories": shop.id}, "out no no ok"),
        ("GET", "/settings/members", None, "out ok ok ok"),
        ("POST", "/settings/members", guest, "out no ok ok"),
        ("POST", "/settings/members/{github_id}", {"role": "admin"}, "out no ok ok"),
        ("POST", "/settings/members/{github_id}/remove", {}, "out no ok ok"),
        ("GET", "/settings/keys", None, "out no ok ok"),
        ("POST", "/settings/keys", {"role": "admin"}, "out no ok ok"),
        ("POST", "/settings/keys/{id}/revoke", {}, "out no ok ok"),
    ]
    modules = (api_keys, connect, members, repositories)
    assert {row[:2] for row in table} == {(p.method, p.path) for each in modules for p in each.pages.pages}

    def outcome(window, method, path, form):
        guest_id = github.user("octocat").id
        upheld.api.delete(f"/members/{guest_id}")
        if "{github_id}" in path:
            upheld.post("/members", guest)
        url = path.format(id=key if "keys" in path else shop.id, github_id=guest_id)
        answer = window.request(method, url, data=form)
        if answer.headers.get("location", "").startswith("/login"):
            return "out"
        return {200: "ok", 303: "ok", 403: "no"}[answer.status_code]

    for *call, expected in table:
        assert " ".join(outcome(window, *call) for window in windows) == expected, call[:2]


@sqlite_only
@pytest.mark.parametrize(("role", "may_read"), [("ingest", False), ("member", True)])
def test_only_an_admin_key_manages_members(upheld, github, role, may_read):
    upheld.post("/members", login="octocat")
    api, path = upheld.as_role(role).api, f"/members/{github.user('octocat').id}"
    github.user("ada")

    writes = [
        api.post("/members", json={"login": "ada"}),
        api.patch(path, json={"role": "admin"}),
        api.delete(path),
    ]
    assert [each.status_code for each in writes] == [403] * 3
    assert [api.get(each).is_success for each in ("/members", "/github")] == [may_read] * 2
    assert roles(upheld) == {"octocat": "member"}


@sqlite_only
def test_markup_from_people_and_from_github_stays_text(upheld, github):
    picked, offered = github.repo("acme/shop"), github.repo("acme/blog")
    for repo in (picked, offered):
        repo.name += MARKUP
        repo.grant("ada", "admin")
    ada = member(upheld, "ada", "admin", MARKUP)
    upheld.post("/members", login="ada")
    github.user("ada").login = MARKUP
    ada.get(way_back(upheld, ada, "ada"))

    answers = []
    for path, form in [
        ("/settings/keys", {"role": "ingest", "name": MARKUP, "agent": MARKUP}),
        ("/settings/keys", {"role": MARKUP, "name": MARKUP, "agent": MARKUP, MARKUP: MARKUP}),
        ("/settings/members", {"login": MARKUP, "role": MARKUP}),
        ("/settings/members", {"login": "octocat"}),
        ("/settings/repositories", {"repositories": MARKUP}),
        ("/settings/repositories", {"repositories": picked.id}),
    ]:
        answers.append(ada.post(path, data=form, follow_redirects=True))
    for path in ("/settings/repositories/progress", "/workspaces", "/settings/github"):
        answers.append(ada.get(path))
    answers.append(ada.get("/settings/repositories", params={"search": MARKUP}))
    answers.append(upheld.client().get(upheld.cli("login", "--workspace", MARKUP)))

    for answer in answers:
        assert "<img src=x" not in answer.text and MARKUP in words(answer), answer.url
    assert value_of(answers[1], "name") == value_of(answers[-2], "search") == MARKUP
    assert "<img src=x" not in upheld.client().get("/login", params={"next": f"/{MARKUP}"}).text
