"""Who may pick and drop which repository, and what a workspace learns of the others."""

from datetime import timedelta

from tests.fakes.github import REST, credentials
from tests.harness.marks import sqlite_only
from tests.pages.people import member, operator, words

PICKER = "/settings/repositories"


def picked(workspace):
    return {each["full_name"]: each["state"] for each in workspace.items("/repositories")}


def token_of(github, login):
    return {"X-GitHub-Token": credentials.issue(github, github.user(login), timedelta(hours=1))[0]}


def test_a_member_sees_and_picks_only_what_github_says_they_maintain(upheld, github):
    repos = {role: github.repo(f"acme/{role}") for role in ("admin", "maintain", "write", "read", None)}
    for role, repo in repos.items():
        repo.grant("ada", role)
    ada = member(upheld, "ada", "admin")

    shown = ada.get(PICKER).text
    assert [role for role, repo in repos.items() if repo.full_name in shown] == ["admin", "maintain"]
    answers = [ada.post(PICKER, data={"repositories": repo.id}).status_code for repo in repos.values()]
    assert answers == [303, 303, 403, 403, 403]
    assert picked(upheld) == {"acme/admin": "active", "acme/maintain": "active"}
    assert picked(upheld.workspace("other")) == {}

    hidden, absent = (
        words(ada.post(PICKER, data={"repositories": f"acme/{name}"})) for name in ("None", "Nope")
    )
    assert hidden.replace("None", "Nope") == absent


@sqlite_only
def test_a_forged_installation_id_gains_nothing(upheld, github):
    secret, own = github.repo("rival/secret"), github.repo("acme/shop")
    own.grant("ada", "admin")
    upheld.workspace("rival").connect(secret)
    ada, forged = member(upheld, "ada", "admin"), {"installation_id": secret.installation.id}

    landed = ada.get("/github/installed", params=forged | {"setup_action": "install"}, follow_redirects=True)

    assert "acme/shop" in landed.text and "rival" not in landed.text
    assert ada.post(PICKER, params=forged, data={"repositories": [own.id, secret.id]}).status_code == 403
    assert ada.post(f"{PICKER}/{secret.id}", data={"enabled": "false"}).status_code == 404
    assert (picked(upheld), picked(upheld.workspace("rival"))) == ({}, {"rival/secret": "active"})


def test_a_maintainer_drops_and_picks_again_but_does_not_resume(upheld, github, shop):
    shop.grant("ada", "maintain")
    ada, again = member(upheld, "ada"), {"repositories": shop.id}

    upheld.patch(f"/repositories/{shop.id}", enabled=False)
    assert (ada.post(PICKER, data=again).status_code, picked(upheld)) == (403, {"acme/shop": "paused"})
    ada.post(f"{PICKER}/{shop.id}/drop")
    assert picked(upheld) == {"acme/shop": "dropped"}
    ada.post(PICKER, data=again)
    assert picked(upheld) == {"acme/shop": "active"}

    shop.grant("ada", "write")
    assert ada.post(f"{PICKER}/{shop.id}/drop").status_code == 403


def test_what_this_workspaces_runs_mention_comes_first(upheld, github):
    for name in ("api", "blog", "shop", "shop-2", "shop.web", "zoo"):
        github.repo(f"acme/{name}").grant("ada", "admin")
    upheld.post("/members", login="ada")
    upheld.send_run("a", github_pr=["ACME/shop#1", "acme/shop#22", "acme/shop-2#1", "acme/far#1"])
    upheld.send_run("b", github_branch="acme/shop.web:fix#1", record_keys={"ticket": "acme/blog#1"})
    upheld.workspace("other").send_run("c", github_pr=["acme/zoo#1", "rival/secret#1"])

    def listed(**query):
        items = upheld.api.get("/github/repositories", params=query, headers=token_of(github, "ada")).json()[
            "items"
        ]
        return [each["full_name"].removeprefix("acme/") + "*" * each["mentioned"] for each in items]

    assert listed() == ["shop*", "shop-2*", "shop.web*", "api", "blog", "zoo"]
    assert (
        listed(search=" WEB shop") == listed(search="https://github.com/Acme/shop.web.git") == ["shop.web*"]
    )
    assert "Runs also mention acme/far ." in words(operator(upheld).get(PICKER))


@sqlite_only
def test_the_api_picks_and_drops_only_with_a_maintaining_members_token(upheld, github):
    shop = github.repo("acme/shop")
    for login, role in {"ada": "maintain", "bob": "write", "eve": "admin"}.items():
        shop.grant(login, role)
    for login in ("ada", "bob"):
        upheld.post("/members", login=login)
    api, body, ada = upheld.as_role("member").api, {"repositories": ["Acme/Shop"]}, token_of(github, "ada")
    refused = [{}, {"X-GitHub-Token": "stale"}, {"X-GitHub-Token": b"\xe9 x"}]
    refused += [token_of(github, "bob"), token_of(github, "eve")]

    assert {upheld.api.post("/repositories", json=body, headers=each).status_code for each in refused} == {
        403
    }
    assert upheld.as_role("ingest").api.post("/repositories", json=body, headers=ada).status_code == 403
    assert [each["id"] for each in api.post("/repositories", json=body, headers=ada).json()["items"]] == [
        shop.id
    ]

    assert {upheld.api.delete(f"/repositories/{shop.id}", headers=each).status_code for each in refused} == {
        403
    }
    assert api.delete(f"/repositories/{shop.id}", headers=ada).status_code == 204
    assert picked(upheld) == {"acme/shop": "dropped"}


@sqlite_only
def test_the_page_outlasts_github_and_says_what_to_do(upheld, github, shop, clock):
    shop.grant("ada", "admin")
    ada, window = member(upheld, "ada"), operator(upheld)
    github.repo("labs/tool").installation.suspend()
    github.repo("acme/blog")

    said = words(window.get(PICKER))
    assert "is suspended" in said and "acme/blog" in said

    clock.advance(hours=8)
    said = words(ada.get(PICKER))
    assert "Sign in with GitHub again" in said and "acme/shop" in said

    github.faults.fail(REST)
    said = words(window.get(PICKER))
    assert "Try again" in said and "acme/shop" in said
