"""A team's first day, and an agent's owner: from the empty main page to a judged agent."""

import os
import subprocess

from playwright.sync_api import expect

from tests.browser.looking import check_page, press, sign_in


def next_step(page):
    return page.get_by_role("region", name="Next step")


def tile(page, title):
    return page.locator(".tile", has=page.get_by_role("term").get_by_text(title, exact=True))


def test_a_team_follows_the_next_step_to_its_first_label(upheld, github, page):
    for path in ("/agents", "/runs", "/reverts", "/settings/outcomes"):
        page.goto(path)
        check_page(page)
    expect(page.get_by_role("heading", name="No runs to measure yet")).to_be_visible()
    expect(next_step(page)).to_contain_text("Send a run")

    snippet = page.locator("#connect pre").first.inner_text()
    shell = {"PATH": os.environ["PATH"], "UPHELD_API_KEY": upheld.as_role("ingest").api_key}
    subprocess.run(snippet, shell=True, env=shell, check=True, capture_output=True)
    page.reload()
    expect(next_step(page)).to_contain_text("Pick a repository")

    shop = github.repo("acme/shop")
    shop.last_number = 11
    shop.open_pull().merge()
    upheld.connect(shop)
    upheld.work_until_idle()
    page.reload()

    expect(page.get_by_text("Outcome coverage: 1 of 1 runs have an outcome (100%).")).to_be_visible()
    expect(next_step(page)).to_have_count(0)
    row = page.get_by_role("row", name="my-agent").get_by_role("cell")
    expect(row).to_have_text(["100%", "1", "1", "0", "0", "0", "0", "1", "0"])
    expect(page.locator("#github")).to_contain_text("acme/shop")


def test_an_admin_adds_edits_and_removes_a_rule(upheld, shop, page):
    pull = shop.open_pull()
    upheld.send_run("run-1", github_pr=pull.key)
    pull.close()
    upheld.work_until_idle()

    page.get_by_role("link", name="Add a rule").click()
    check_page(page)
    page.get_by_label("Support").check()
    page.get_by_label("Outcome name on fail").fill("turned_down")
    press(page, "Save rule")
    expect(page.get_by_role("alert")).to_contain_text("is required for a support rule")
    page.get_by_label("Coding").check()
    press(page, "Save rule")
    assert upheld.standing("run-1") == "turned_down, mature"
    check_page(page, dark=True)

    page.get_by_role("link", name="Edit the coding rule of fixer").click()
    check_page(page)
    page.get_by_label("On fail, write").select_option("Nothing")
    press(page, "Save rule")
    expect(page.locator("#rules")).to_contain_text("version 2")
    assert upheld.standing("run-1") == "unlabeled"

    press(page, "Remove the coding rule")
    expect(page.locator("#rules")).to_contain_text("No rules yet")


def test_an_owner_takes_an_agent_through_its_four_steps_without_javascript(upheld, new_page):
    page = sign_in(new_page(upheld, java_script_enabled=False), upheld)
    page.goto("/agents")
    page.get_by_label("Agent name").fill("help desk")
    press(page, "Add agent")
    expect(page.get_by_text("0 of 4 steps done")).to_be_visible()
    expect(page.get_by_text(f"{upheld.url}/agents/help%20desk/setup")).to_be_visible()

    page.get_by_label("Definition of success").fill("The customer does not write again.")
    page.get_by_label("Target rate").fill("0.7")
    page.get_by_label("Minimum outcomes").fill("20")
    press(page, "Save definition")
    expect(page.get_by_role("alert")).to_contain_text("write 90 for nine in ten")
    page.get_by_label("Target rate").fill("70 %")
    press(page, "Save definition")
    agent = upheld.get("/agents/help desk")
    assert (agent["success_definition"], agent["target_rate"]) == ("The customer does not write again.", 0.7)

    upheld.send_run("run-0", "help desk", record_keys={"ticket": 1})
    page.reload()
    expect(page.get_by_text("2 of 4 steps done")).to_be_visible()

    upheld.post("/outcomes/by-key", key_type="ticket", key_value=1, success=True)
    page.reload()
    expect(page.locator("#decide")).to_contain_text("Too early to say It has 1 of the 20 outcomes")

    upheld.post("/runs", [{"id": f"run-{n}", "agent": "help desk", "success": True} for n in range(1, 20)])
    page.reload()
    expect(page.locator("#decide")).to_contain_text("Meets the target Its success rate is 84% to 100%")
    expect(page.get_by_text("4 of 4 steps done")).to_be_visible()
    assert all(upheld.get("/agents/help desk/setup")["steps"].values())


def test_an_agents_page_compares_versions_and_warns_of_reverted_successes(upheld, shop, clock, page):
    for number in range(12):
        pull, new = shop.open_pull(), number >= 6
        upheld.send_run(f"run-{number}", github_pr=pull.key, version="1.10" if new else "1.9", cost_usd=1)
        pull.merge() if new else pull.close()
        clock.advance(days=1 - new / 2)
    upheld.post("/runs/run-11/outcome", success=True)
    pull.press_revert_button().merge()
    upheld.work_until_idle()

    page.goto("/agents")
    check_page(page)
    page.get_by_role("link", name="fixer").click()

    expect(tile(page, "Kept rate")).to_contain_text("42% 95% interval: 19% to 68% 5 of 12 pull requests")
    expect(tile(page, "Cost per confirmed outcome")).to_contain_text("$2.00")
    expect(page.get_by_role("img", name="Kept rate by week. 2 Mar: 14%")).to_be_visible()
    expect(page.get_by_role("img", name="Kept rate by version. 1.9: 0% (0% to 39%), 0 of 6")).to_be_visible()
    expect(page.get_by_role("rowheader", name="1.10 Better than 1.9")).to_be_visible()
    check_page(page, dark=True)

    with page.expect_download() as download:
        page.locator("#by-version").get_by_role("link", name="Download CSV").click()
    rows = download.value.path().read_text().splitlines()
    assert [row.split(",")[:2] for row in rows] == [["version", "runs"], ["1.9", "6"], ["1.10", "6"]]

    expect(page.get_by_text("1 run reported as a success was reverted")).to_be_visible()
    page.get_by_role("link", name="See the run").click()
    expect(page.get_by_role("rowheader")).to_contain_text(["run-11"])
    expect(page.get_by_role("rowheader")).to_have_count(1)


def test_one_click_gives_a_found_agents_kept_rate_beside_the_others(upheld, github, page):
    shop = github.repo("acme/shop")
    for ending in ("merge", "merge", "merge", "close"):
        getattr(shop.open_pull(author="devin-ai-integration[bot]"), ending)()
    shop.open_pull().merge()
    shop.open_pull().close()
    upheld.connect(shop)
    upheld.work_until_idle()

    page.reload()
    expect(page.get_by_text("Devin opened 4 pull requests here")).to_be_visible()
    press(page, "Measure Devin")

    expect(tile(page, "Kept rate")).to_contain_text("3 of 4 pull requests")
    expect(tile(page, "Other pull requests")).to_contain_text("1 of 2")
    expect(page.get_by_role("link", name="90 days")).to_have_attribute("aria-current", "true")
    page.get_by_role("link", name="Agent settings").click()
    expect(page.get_by_label("GitHub authors")).to_have_value("devin-ai-integration[bot]")
    check_page(page)
    page.goto("/settings/outcomes")
    expect(page.get_by_text("Devin opened")).to_have_count(0)
