import re

from app.web.api.routes import ENDPOINTS
from tests.api.problems import refusal
from tests.harness.marks import sqlite_only

INGEST = {"POST /runs", "POST /traces", "POST /runs/{id}/outcome", "POST /outcomes/by-key"}
ADMIN = re.compile(
    r"DELETE /runs|PATCH /repositories|(POST|DELETE) /(rules|reverts|members|invitations)|\w+ /keys"
)


def calls():
    return [(f"{e.method} {e.path}", e.method, re.sub(r"\{\w+\}", "1", e.path)) for e in ENDPOINTS]


@sqlite_only
def test_every_call_takes_a_key_and_a_role(upheld):
    ingest, member = upheld.as_role("ingest"), upheld.as_role("member")
    for name, method, path in calls():
        assert upheld.http.request(method, f"/api/v1{path}").status_code == 401, name
        assert (ingest.api.request(method, path).status_code == 403) == (name not in INGEST), name
        if ADMIN.match(name):
            refusal(member.api.request(method, path), 403)
    refusal(ingest.api.post("/runs/r/outcome", json={"success": True, "source": "classifier_confirmed"}), 403)
    refusal(member.api.put("/agents/fixer", json={"infer_outcomes": True}), 403)
    assert member.put("/agents/fixer", window_days=3, infer_outcomes=False)["window_days"] == 3


@sqlite_only
def test_a_revoked_key_stops_working(upheld):
    secret = upheld.cli("key", "create", "--role", "Member")
    client = upheld.client("/api/v1", headers={"Authorization": f"bearer {secret}"})
    assert client.get("/runs").status_code == 200
    listed = upheld.cli("key", "list")
    assert (secret[:15] in listed, secret in listed) == (True, False)

    upheld.cli("key", "revoke", secret[:15])

    refusal(client.get("/runs"), 401)


def test_a_bound_key_speaks_only_for_its_agent(upheld):
    sandbox = upheld.as_role("ingest", agent="sandboxed")
    upheld.send_run("theirs")
    for path, body in [
        ("/runs", {"id": "new", "agent": "fixer"}),
        ("/runs", {"id": "theirs", "success": True}),
        ("/runs/theirs/outcome", {"success": True}),
        ("/runs/mine/outcome", {"success": True, "source": "eval"}),
        ("/outcomes/by-key", {"key_type": "ticket", "key_value": 7, "success": True}),
    ]:
        refusal(sandbox.api.post(path, json=body), 403)

    for run_id in ("mine", "theirs-to-come"):
        sandbox.post(f"/runs/{run_id}/outcome", success=True)
    sandbox.post("/runs", id="mine")
    upheld.send_run("theirs-to-come")

    assert [upheld.label(run_id).success for run_id in ("mine", "theirs", "theirs-to-come")] == [
        True,
        None,
        None,
    ]


def test_no_route_shows_or_changes_another_workspace(upheld, shop):
    pull = shop.open_pull({"secret.py": "x\n"}, title="A secret", author="devin-ai-integration[bot]")
    upheld.send_run("secret-run", agent="secret-agent", github_pr=pull.key, version="secret")
    pull.merge()
    pull.press_revert_button().merge()
    upheld.work_until_idle()
    rule = upheld.post("/rules", agent="secret-agent", template="coding")
    api_key = upheld.post("/keys", role="ingest", name="secret")
    ids = ["secret-run", "secret-agent", shop.id, upheld.reverts()[0]["id"], rule["id"], api_key["id"]]
    before = [
        upheld.get(path) for path in ("/runs", "/reverts", "/repositories", "/rules", "/keys", "/changes")
    ]
    other = upheld.workspace("other")
    other.send_run("mine", github_pr=pull.key)

    for endpoint in ENDPOINTS:
        for id_ in ids if "{" in endpoint.path else [""]:
            path = re.sub(r"\{\w+\}", str(id_), endpoint.path)
            body = {"PATCH": {"enabled": False}, "POST": {"reason": "why"}}.get(endpoint.method)
            response = (
                other.api.request(endpoint.method, path, json=body) if endpoint.method != "PUT" else None
            )
            if response is not None and response.is_success:
                assert not re.search(f"secret|devin|{shop.id}", response.text, re.IGNORECASE), path

    assert other.standing("mine") == "unlabeled"
    assert (
        other.post("/outcomes/by-key", key_type="github_pr", key_value=pull.key, success=True)["matched_runs"]
        == 1
    )
    assert [group["other_pull_requests"] for group in other.coverage(by="repository")["groups"]] == [None]
    assert before == [
        upheld.get(path) for path in ("/runs", "/reverts", "/repositories", "/rules", "/keys", "/changes")
    ]
