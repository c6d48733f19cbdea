"""Who may open and change outcomes, agents, runs and reverts; and the pages' forms at their edges."""

import re
from html import unescape

import pytest

from app.web.pages import agent_setup, agents, checks, outcomes, reverts, rules, runs
from app.web.pages.formats import percent, usd
from tests.harness.marks import sqlite_only
from tests.pages.people import member, operator, value_of, words

ALL = [
    (page.method, page.path)
    for module in (outcomes, rules, agents, agent_setup, checks, runs, reverts)
    for page in module.pages.pages
]
FOR_ADMINS = {
    *((method, path) for method in ("GET", "POST") for path in ("/rules/new", "/rules/{id}", "/reverts/new")),
    *(("POST", path) for path in ("/rules/{id}/remove", "/agents/{name}/inference", "/runs/{id}/erase")),
    *(("POST", path) for path in ("/reverts", "/reverts/{id}", "/reverts/{id}/in-list")),
}


class Busy:
    """A workspace with one of everything, and a good request for each page and action."""

    def __init__(self, upheld, shop):
        pull = shop.open_pull({"a.py": "A = 1\nB = 2\n", "b.py": "C = 3\n"}, title="Secret plan").merge()
        upheld.send_run("secret-run", "secret-agent", github_pr=pull.key, record_keys={"secret_type": 1})
        upheld.post("/runs/secret-run/outcome", success=True, source="inferred")
        commit = shop.push({"a.py": None}, "revert: some of #1")
        shop.open_pull(author="devin-ai-integration[bot]")
        upheld.work_until_idle()
        rule = upheld.post("/rules", agent="secret-agent", template="coding")["id"]
        self.upheld, self.ids = (
            upheld,
            {"runs": "secret-run", "rules": rule, "reverts": upheld.reverts()[0]["id"]},
        )
        self.outcome_id = max(entry["outcome_id"] or 0 for entry in upheld.run("secret-run")["history"])
        key, decision = {"key_type": "ticket", "key_value": "1"}, {"decision": "confirm"}
        self.forms = {
            "/rules/new": {"agent": "other", "template": "coding"},
            "/rules/{id}": {"agent": "secret-agent", "template": "coding"},
            "/agents": {"name": "other"},
            "/agents/{name}/setup": {"template": "coding"},
            "/agents/{name}/checks": {"run": "secret-run", "success": "true"},
            "/runs/{id}/outcome": {"success": "true"},
            "/runs/{id}/keys": key,
            "/runs/{id}/keys/retract": key,
            "/reverts": decision | {"revert": self.ids["reverts"]},
            "/reverts/new": {"pull_request": pull.key, "reverted_by": commit},
            "/reverts/{id}": decision,
            "/reverts/{id}/in-list": decision,
        }

    def send(self, window, method, path):
        noun = path.split("/")[1]
        name = "devin" if noun == "found-agents" else "secret-agent"
        url = path.format(id=self.ids.get(noun), name=name, outcome_id=self.outcome_id)
        return window.request(method, url, data=self.forms.get(path) if method == "POST" else None)

    def state(self):
        return [self.upheld.items(path) for path in ("/runs", "/agents", "/rules", "/reverts")]


@pytest.fixture
def busy(upheld, shop):
    return Busy(upheld, shop)


@sqlite_only
def test_each_role_on_each_page_and_action(upheld, busy):
    stranger = upheld.client(follow_redirects=False)
    api_key = upheld.client(follow_redirects=False, headers={"Authorization": f"Bearer {upheld.api_key}"})
    ada, root, before = member(upheld, "ada"), member(upheld, "grace", "admin"), busy.state()
    for request in ALL:
        for window in (stranger, api_key):
            assert busy.send(window, *request).headers["location"].startswith("/login"), request
        if request in FOR_ADMINS:
            assert busy.send(ada, *request).status_code == 403, request
    assert busy.state() == before

    for method, path in sorted(ALL, key=lambda request: request[1].endswith("/erase")):
        reply = busy.send(root if (method, path) in FOR_ADMINS else ada, method, path)
        assert reply.status_code == (200 if method == "GET" else 303), (path, words(reply))
        assert not reply.headers.get("location", "").startswith("/login")


@sqlite_only
def test_a_member_is_offered_nothing_that_takes_an_admin(upheld, busy):
    ada = member(upheld, "ada")
    for method, path in ALL:
        if method == "GET" and (method, path) not in FOR_ADMINS:
            html = busy.send(ada, method, path).text
            assert not re.search(r'"/rules/|/erase"|/inference"|"/reverts/new|name="decision"', html), path


def test_a_second_workspace_sees_and_changes_nothing(upheld, busy):
    outsider, before = operator(upheld, "other"), busy.state()
    for method, path in ALL:
        reply = busy.send(outsider, method, path)
        if "{" in path and not path.startswith("/found-agents"):
            assert reply.status_code == 404, path
        else:
            assert not re.search("secret.(run|agent|plan|type)|Devin opened", reply.text, re.IGNORECASE), path
    assert busy.state() == before


@sqlite_only
def test_several_decisions_are_made_all_or_none(upheld, busy):
    reply = operator(upheld).post(
        "/reverts", data={"decision": "confirm", "revert": [busy.ids["reverts"], "x"]}
    )
    assert (reply.status_code, upheld.reverts()[0]["status"]) == (404, "unresolved")


@sqlite_only
def test_saving_the_definition_as_it_stands_changes_nothing(upheld):
    before = upheld.put("/agents/fixer", success_definition="Mine.", window_days=1 / 3, target_rate=0.57)
    window = operator(upheld)
    shown = window.get("/agents/fixer/setup")
    form = {name: value_of(shown, name) for name in ("window_days", "target_rate", "min_outcomes")}
    form["success_definition"] = "Mine."

    window.post("/agents/fixer/setup", data=form | {"template": ""})
    assert upheld.get("/agents/fixer") == before

    window.post("/agents/fixer/setup", data=form | {"template": "support", "target_rate": ""})
    after = upheld.get("/agents/fixer")
    assert (after["success_definition"][:23], after["target_rate"]) == ("The record was resolved", None)


@sqlite_only
def test_settings_are_saved_and_cleared(upheld):
    before, window = upheld.put("/agents/fixer", infer_outcomes=True), operator(upheld)
    typed = {"github_authors": "@ada, bot[bot]", "trace_url": "https://t.example.com/traces/{trace_id}"}

    window.post("/agents/fixer/settings", data=typed | {"sample_checks": "true"})
    saved = typed | {"github_authors": ["ada", "bot[bot]"], "sample_checks": True}
    assert upheld.get("/agents/fixer") == before | saved
    assert 'href="https://t.example.com/traces"' in window.get("/agents/fixer").text
    upheld.send_run("no-trace")
    assert "Open trace" not in window.get("/runs/no-trace").text

    assert window.post("/agents/fixer/settings", data={"trace_url": "javascript:alert(1)"}).status_code == 422
    window.post("/agents/fixer/settings", data=dict.fromkeys(typed, ""))
    assert upheld.get("/agents/fixer") == before


@sqlite_only
def test_an_agents_pages_say_how_its_judge_is_doing(upheld):
    upheld.put("/agents/fixer", infer_outcomes=True)
    for run_id, success in (("agreed", True), ("disagreed", False)):
        upheld.send_run(run_id, success=success)
        upheld.post(f"/runs/{run_id}/outcome", success=True, source="inferred")
    window = operator(upheld)

    shown = words(window.get("/agents/fixer"))
    assert "No judge is set up" in shown
    assert "50% of the time: 1 of 2 runs" in shown

    upheld.restart(UPHELD_JUDGE_URL=f"{upheld.github.url}/v1", UPHELD_JUDGE_MODEL="small")
    assert "Model small Asked today 0 of 200" in words(window.get("/agents/fixer/settings"))


@sqlite_only
def test_the_github_panel_says_what_is_not_being_read(upheld, github, shop):
    upheld.connect(github.repo("acme/new"))
    upheld.patch(f"/repositories/{shop.id}", enabled=False)
    shown = words(operator(upheld).get("/settings/outcomes"))
    assert "acme/new Reading its last 90 days acme/shop Paused" in shown


@sqlite_only
def test_older_runs_keep_the_filters(upheld):
    upheld.post("/runs", [{"id": f"run-{n}", "agent": "ab"[n % 2]} for n in range(104)])
    window = operator(upheld)
    onward = unescape(re.search(r'rel="next" href="([^"]*)"', window.get("/runs?agent=a").text)[1])
    assert re.findall(r">(run-\d+)<", window.get(f"/runs{onward}").text) == ["run-2", "run-0"]


@sqlite_only
def test_the_main_page_lists_the_busiest_agents_and_offers_the_rest(upheld):
    upheld.post("/runs", [{"id": f"run-{n}", "agent": f"agent-{min(n, 29):02}"} for n in range(31)])
    window = operator(upheld)
    first, whole = window.get("/settings/outcomes"), window.get("/settings/outcomes?all=true")
    listed = re.findall(r">(agent-\d+)<", first.text)
    assert (listed[0], len(listed), "Show all 30 agents" in first.text) == ("agent-29", 25, True)
    assert len(re.findall(r">(agent-\d+)<", whole.text)) == 30


@sqlite_only
def test_charts_stand_up_to_free_runs_and_to_perfect_and_hopeless_agents(upheld):
    window = operator(upheld)
    for agent, success, cost in (("free", True, 0), ("hopeless", False, 1), ("cheap", True, 1e-9)):
        upheld.put(f"/agents/{agent}", target_rate=int(success), min_outcomes=0)
        upheld.send_run(agent, agent, success=success, cost_usd=cost, version="1")
        places = re.findall(r'<circle cx="([^%]*)%" cy="([^%]*)%"', window.get(f"/agents/{agent}").text)
        assert places
        assert all(0 <= float(number) <= 100 for place in places for number in place)


def test_rounding_hides_neither_a_failure_nor_a_cost():
    assert [percent(rate) for rate in (None, 0, 0.001, 0.999, 1)] == ["no data", "0%", "1%", "99%", "100%"]
    assert [usd(cost) for cost in (None, 0, 0.0042, 1234.5)] == ["no data", "$0.00", "$0.0042", "$1,234.50"]


def test_the_newest_versions_are_charted_and_listed_first_whatever_their_names(upheld, clock):
    versions = ["f3a1", "0b7c", "e9d2", "1a55", "c410", "77ab", "d00d", "2e2e"]
    for version in versions:
        upheld.send_run(version, version=version, success=True)
        clock.advance(days=1)
    upheld.send_run("late", version=versions[0], success=True)

    page = operator(upheld).get("/agents/fixer")

    chart = re.search(r'aria-label="Success rate by version\.([^"]*)', page.text)[1]
    assert re.findall(r"(\w+): ", chart) == versions[-6:]
    assert re.findall("|".join(versions), words(page).split("Comparison by version")[-1]) == versions[::-1]


def test_a_runs_page_leads_to_the_reverts_of_its_own_pull_requests(upheld, github, shop):
    blog = github.repo("acme/blog")
    upheld.connect(blog)
    mine, _, not_mine, also_mine = (repo.open_pull().merge() for repo in (shop, shop, blog, blog))
    upheld.send_run("both", github_pr=[mine.key, also_mine.key])
    for pull in (mine, not_mine):
        pull.press_revert_button().merge()
    upheld.work_until_idle()

    page = operator(upheld).get("/runs/both")

    ids = {revert["pull_request"]: revert["id"] for revert in upheld.reverts()}
    assert ids.keys() == {mine.key, not_mine.key}
    assert re.findall(r'href="/reverts/(\w+)">([^<]*)', page.text) == [(ids[mine.key], "Its verified revert")]
    assert "Run received" in words(page)


@sqlite_only
def test_an_empty_workspace_is_offered_github_above_the_snippets(upheld):
    said = words(operator(upheld).get("/settings/outcomes"))

    assert said.index("Pick repositories") < said.index("Connect an agent")
