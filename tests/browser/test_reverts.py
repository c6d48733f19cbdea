"""An admin works through the queue of reverts."""

from playwright.sync_api import expect

from tests.browser.looking import check_page, press


def partly_reverted(upheld, shop, name):
    pull = shop.open_pull({f"{name}.py": "A = 1\nB = 2\nC = 3\n", f"{name}_test.py": "D = 4\n"}).merge()
    upheld.send_run(name, github_pr=pull.key)
    upheld.clock.advance(hours=5)
    return pull, shop.push({f"{name}.py": None}, f"revert: some of #{pull.number}")


def test_a_revert_is_confirmed_undone_and_dismissed(upheld, github, shop, page):
    pull, commit = partly_reverted(upheld, shop, "cart")
    upheld.work_until_idle()
    page.reload()
    page.get_by_role("link", name="Review reverts").click()

    card = page.get_by_role("article")
    expect(card.locator(".sides").get_by_role("link", name=pull.key)).to_have_attribute("href", pull.html_url)
    on_github = f"{github.url}/acme/shop/commit/{commit}"
    expect(card.get_by_role("link", name=commit[:10])).to_have_attribute("href", on_github)
    for words in ("only part of it", "5 hours after", "75%", "cart_test.py", "Success · merged to Failure"):
        expect(card).to_contain_text(words)
    check_page(page, dark=True)

    card.get_by_label("Reason").press_sequentially("Only its test is left")
    page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(card).to_contain_text("Only its test is left")
    assert upheld.standing("cart") == "reverted, mature"

    press(card, "Undo")
    assert upheld.standing("cart") == "merged, provisional"

    page.goto("/runs/cart")
    page.get_by_role("link", name="Review the revert").click()
    press(page, "Dismiss")
    check_page(page)
    assert [revert["status"] for revert in upheld.reverts()] == ["dismissed"]


def test_several_are_decided_at_once(upheld, shop, page):
    pulls = {name: partly_reverted(upheld, shop, name)[0] for name in ("cart", "tax", "search")}
    upheld.work_until_idle()
    page.goto("/reverts?status=unresolved")
    press(page, "Confirm selected")
    expect(page.get_by_role("alert")).to_contain_text("No revert is selected")

    page.get_by_role("button", name="Select all").click()
    page.get_by_label(f"Select the revert of {pulls['tax'].key}").uncheck()
    press(page, "Confirm selected")

    expect(page.get_by_role("status")).to_have_text("Confirmed 2 reverts.")
    expect(page.get_by_role("article")).to_have_count(1)
    assert {name: upheld.label(name).success for name in pulls} == {
        "cart": False,
        "tax": True,
        "search": False,
    }


def test_an_admin_names_a_revert_that_was_not_flagged(upheld, shop, page):
    pull = shop.open_pull().merge()
    upheld.send_run("run-1", github_pr=pull.key)
    switch = shop.open_pull({"flags.py": "CART = False\n"}, title="Switch the new cart off").merge()
    upheld.work_until_idle()

    page.goto("/reverts")
    page.get_by_role("link", name="Name a revert").click()
    check_page(page)
    page.get_by_label("Pull request", exact=True).fill(pull.html_url)
    page.get_by_label("Reverted by").fill(switch.html_url)
    press(page, "Confirm revert")

    expect(page.get_by_role("article")).to_contain_text("Switch the new cart off")
    assert upheld.standing("run-1") == "reverted, mature"
