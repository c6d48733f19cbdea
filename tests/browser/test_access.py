"""The operator's, the maintainer's and the admin's first minutes, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.looking import check_page, press, sign_in
from tests.fakes.github import FakeGitHub
from tests.harness.processes import Processes

LONG = "a-name-that-goes-on" + "andon" * 14


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text).first


def test_from_an_empty_server_to_a_first_label_without_javascript(backend, new_page):
    """The real processes on a laptop: no public URL, no webhook, and an Enterprise host typed in."""
    settings = backend | {"UPHELD_PUBLIC_URL": None, "UPHELD_SYNC_SECONDS": 1}
    with FakeGitHub(registered=False) as github, Processes(settings) as upheld:
        upheld.tag(github.repo("acme/shop").open_pull({"cart.py": "RETRIES = 5\n"})).merge("squash")
        page = sign_in(new_page(upheld, java_script_enabled=False), upheld)

        follow(page, "Settings")
        page.get_by_label("Organization").fill("acme")
        page.get_by_label("Enterprise host").fill(github.url)
        press(page, "Connect GitHub")
        press(page, "Create GitHub App")
        press(page, "Install on acme")
        expect(row(page, "acme/shop")).to_contain_text("Runs mention it")
        press(page, "Pick acme/shop")

        upheld.wait_for(lambda: upheld.standing("run-1") == "merged, provisional")
        assert github.app.owner.login == "acme"


@pytest.mark.parametrize("settings", [{"UPHELD_GITHUB_APP_ID": None, "UPHELD_GITHUB_PRIVATE_KEY": None}])
def test_the_operator_brings_an_existing_app(upheld, github, new_page):
    app = github.app
    page = new_page(upheld)
    for url in ("/login", upheld.cli("login")):
        page.goto(url)
        check_page(page)
    press(page, "Sign in")
    for url in ("/settings/repositories", "/settings/members", "/settings/github"):
        page.goto(url)
        check_page(page)

    page.get_by_text("Use an existing App instead").click()
    page.get_by_label("App ID").fill("twelve")
    page.get_by_label("Private key").fill(app.pem)
    press(page, "Save this App")
    expect(page.get_by_label("App ID")).to_have_attribute("aria-invalid", "true")
    check_page(page, dark=True)

    page.get_by_label("App ID").fill(str(app.id))
    press(page, "Save this App")
    expect(page.get_by_text("The App can read no repository yet")).to_be_visible()
    follow(page, "Settings")
    check_page(page)


def test_an_invited_maintainer_signs_in_and_picks(upheld, github, page, new_page):
    shop = github.repo("acme/shop")
    for repo in (shop, github.repo("acme/blog"), github.repo(f"acme/{LONG}")):
        repo.grant("ada", "maintain")
    github.repo("acme/payroll").grant("ada", "write")
    upheld.tag(shop.open_pull({"cart.py": "RETRIES = 5\n"})).merge("squash")
    page.goto("/settings/members")
    page.get_by_label("GitHub login").fill("ada")
    press(page, "Invite")
    check_page(page)

    github.sign_in("ada")
    ada = new_page(upheld)
    ada.goto("/settings/repositories")
    follow(ada, "Sign in with GitHub")
    offered = ada.locator("#picker").get_by_role("listitem")
    expect(offered).to_contain_text(["acme/shop", LONG, "acme/blog"])
    expect(offered).to_have_count(3)
    ada.get_by_label("Search repositories").fill("SHO")
    press(ada, "Search")
    expect(offered).to_have_count(1)
    press(ada, "Pick acme/shop")
    expect(row(ada, "acme/shop")).to_contain_text("First read of the last 90 days")
    check_page(ada)

    upheld.work_until_idle()
    expect(row(ada, "acme/shop")).to_contain_text("Last sync")
    assert upheld.standing("run-1") == "merged, provisional"

    press(ada, "Pick all 2 shown")
    press(ada, "Drop acme/blog")
    follow(page, "Repositories")
    press(page, f"Pause acme/{LONG}")
    shop.installation.withdraw(shop)
    upheld.sync(outage=True)
    page.reload()
    expect(row(page, "acme/shop")).to_contain_text(upheld.repository(shop)["problem"].replace("`", ""))
    check_page(page, dark=True)
    press(page, f"Resume acme/{LONG}")
    assert [each["state"] for each in upheld.items("/repositories")] == ["active", "dropped", "active"]


def test_an_admin_manages_keys_and_members_and_switches_workspace(upheld, github, page, new_page):
    github.sign_in("ada")
    upheld.post("/members", login="ada")
    upheld.workspace(LONG).post("/members", login="ada")
    ada = new_page(upheld)
    ada.goto("/settings/keys")
    follow(ada, "Sign in with GitHub")
    expect(ada.get_by_role("alert")).to_contain_text("It takes the admin role")
    check_page(ada)

    page.goto("/settings/members")
    press(page, "Make admin ada")
    ada.reload()
    ada.get_by_label("Name", exact=True).fill(LONG)
    ada.get_by_label("Agent", exact=True).fill("fixer")
    press(ada, "Create key")
    agent = upheld.client(headers={"Authorization": f"Bearer {ada.locator('#new-key code').inner_text()}"})
    assert agent.post("/api/v1/runs", json={"id": "run-1", "agent": "fixer"}).status_code == 200
    check_page(ada)
    press(ada, f"Revoke {LONG}")
    assert agent.post("/api/v1/runs", json={"id": "run-2", "agent": "fixer"}).status_code == 401

    follow(ada, "Switch workspace")
    check_page(ada)
    press(ada, f"Switch to {LONG}")
    expect(ada.get_by_role("banner")).to_contain_text(LONG)
    press(ada, "Sign out")
    ada.goto("/settings/members")
    expect(ada.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
    check_page(ada)
