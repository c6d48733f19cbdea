"""Anyone in the team finds a run, sees why it has its label, and gives their own word."""

from playwright.sync_api import expect

from tests.browser.looking import check_page, press


def winner(page):
    return page.get_by_role("region", name="Winning label")


def test_a_failure_points_to_the_merge_that_it_corrects(upheld, shop, clock, page):
    upheld.put("/agents/fixer", trace_url="https://traces.example.com/{agent}/{trace_id}")
    upheld.post("/rules", agent="fixer", template="coding")
    pull = shop.open_pull()
    upheld.send_run("run-1", github_pr=pull.key, trace_id="a&b", error="Timed out once")
    upheld.send_run("run-2")
    pull.merge()
    clock.advance(days=2)
    revert = pull.press_revert_button().merge()
    upheld.work_until_idle()

    page.goto("/runs")
    expect(page.get_by_role("row", name="run-2")).to_contain_text("No key")
    check_page(page, dark=True)
    page.get_by_label("Result").select_option("Failure")
    press(page, "Filter")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    page.get_by_role("link", name="run-1").click()

    expect(winner(page)).to_contain_text("Reverted by acme/shop#2 after 2 days")
    expect(page.locator("#candidates")).to_contain_text("Blocked by a GitHub label")
    failure = page.locator("#timeline li", has_text="Corrects")
    expect(failure.get_by_role("link", name="acme/shop#2")).to_have_attribute("href", revert.html_url)
    failure.get_by_role("link", name="merged").click()
    expect(page.locator(":target")).to_contain_text("acme/shop#1 merged into main")
    trace = page.get_by_role("link", name="Open trace")
    expect(trace).to_have_attribute("href", "https://traces.example.com/fixer/a%26b")
    check_page(page, dark=True)


def test_a_run_is_labeled_tagged_corrected_and_erased(upheld, shop, page):
    pull = shop.open_pull().merge()
    upheld.send_run("run 1?")
    upheld.work_until_idle()
    page.goto("/runs")
    page.get_by_label("Record key or run id").fill("run 1?")
    press(page, "Filter")
    expect(winner(page)).to_contain_text("No key")

    page.get_by_label("Reason (optional)").fill("It broke the build")
    page.keyboard.press("Enter")
    press(page, "Mark as failure")
    expect(winner(page)).to_contain_text("Failure")
    expect(winner(page)).to_contain_text("It broke the build")
    expect(page.locator("#timeline")).not_to_contain_text("Success")

    page.get_by_text("Add a record key").click()
    page.get_by_label("Key value").fill("the first one")
    press(page, "Add key")
    expect(page.get_by_role("alert")).to_contain_text("is not a pull request")
    check_page(page)
    page.get_by_label("Key value").fill(pull.html_url)
    press(page, "Add key")
    expect(page.locator("#candidates")).to_contain_text("Blocked by a developer label")

    page.get_by_text("Sent by mistake?").click()
    press(page, "Retract label")
    expect(winner(page)).to_contain_text("merged provisional")

    page.get_by_text("Wrong key?").click()
    press(page, "Retract key")
    expect(winner(page)).to_contain_text("Unlabeled")

    page.get_by_text("Erase this run").click()
    press(page, "Erase run")
    assert upheld.items("/runs") == []


def test_an_inferred_label_is_confirmed_or_corrected(upheld, page):
    for run_id, button in (("right", "Confirm label"), ("wrong", "Correct to failure")):
        upheld.send_run(run_id)
        upheld.post(f"/runs/{run_id}/outcome", success=True, source="inferred")
        page.goto(f"/runs/{run_id}")
        press(page, button)
        label = upheld.label(run_id)
        assert (label.source, label.success) == ("classifier_confirmed", run_id == "right")


def test_sampled_checks_keep_their_hand_until_it_is_done(upheld, page):
    upheld.put("/agents/fixer", success_definition="The answer is right.")
    page.goto("/agents/fixer/setup")
    check_page(page)
    page.goto("/agents/fixer/checks")
    expect(page.get_by_text("Nothing to check")).to_be_visible()
    press(page, "Turn on sampled checks")
    for number in range(7):
        upheld.send_run(f"run-{number}", input=f"{number} + 1?", output=str(number + 1))

    page.goto("/settings/outcomes")
    page.get_by_role("link", name="Do sampled checks").click()
    expect(page.get_by_text("The answer is right.")).to_be_visible()
    check_page(page)
    dealt = page.get_by_role("heading", level=2).all_inner_texts()
    for button in ("Mark as failure", *["Mark as success"] * 4):
        press(page, button)

    checked = {run["id"]: run["label"]["success"] for run in upheld.items("/runs", source="eval")}
    assert checked == {run_id: run_id != dealt[0] for run_id in dealt}
    expect(page.get_by_role("heading", level=2)).to_have_count(2)
