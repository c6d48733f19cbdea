"""Text from users and from GitHub stays text, and however long it is, it fits a phone."""

from urllib.parse import quote

from playwright.sync_api import expect

from tests.browser.looking import check_width

# It holds no `/`, so that it can be an id too.
MARKUP = "\"'><img src=x data-planted><i data-planted>{{7*7}}" + "W" * 120


def test_every_field_on_every_page(upheld, shop, page):
    name = quote(MARKUP, safe="")
    upheld.put(
        f"/agents/{name}",
        success_definition=MARKUP,
        sample_checks=True,
        github_branch_prefixes=[MARKUP],
        trace_url="https://traces.example.com/\"'><i/data-planted>{run_id}",
    )
    side = {"success": True, "outcome": MARKUP}
    rule = upheld.post(
        "/rules", agent=MARKUP, template="support", key_type=MARKUP, event_source=MARKUP, on_pass=side
    )
    shop.create_branch(branch := "<i>data-planted")
    pull = shop.open_pull({"a.py": "A = 1\nB = 2\n", MARKUP: "C = 3\n"}, title=MARKUP, base=branch).merge()
    texts = dict.fromkeys(("version", "model", "trace_id", "input", "output", "error"), MARKUP)
    upheld.send_run(MARKUP, MARKUP, record_keys={MARKUP: MARKUP}, github_pr=pull.key, **texts)
    upheld.send_run(f"{MARKUP}2", MARKUP, **texts)
    about = {"key_type": MARKUP, "key_value": MARKUP, "event_source": MARKUP}
    upheld.post("/outcomes/by-key", state="resolved", reason=MARKUP, **about, **side)
    shop.push({"a.py": None}, f"revert #{pull.number}: {MARKUP}", branch=branch)
    upheld.work_until_idle()
    (revert,) = upheld.reverts()
    upheld.post(f"/reverts/{revert['id']}/confirm", reason=MARKUP)

    for path in (
        *("/settings/outcomes", "/rules/new", f"/rules/{rule['id']}", "/agents", "/reverts"),
        *(f"/agents/{name}{rest}" for rest in ("", "/setup", "/settings", "/checks")),
        *("/runs", f"/runs?key_type=github_pr&key_value={name}x", f"/runs/{name}", f"/runs/{name}3"),
    ):
        page.goto(path)
        page.evaluate("for (const details of document.querySelectorAll('details')) details.open = true")
        expect(page.locator("main")).to_contain_text("<img src=x data-planted>")
        assert page.locator("[data-planted], main i, main img").count() == 0, path
        check_width(page)
