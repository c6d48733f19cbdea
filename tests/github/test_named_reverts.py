"""An admin names a revert that the proof did not flag."""

from datetime import timedelta

import pytest

from tests.harness.marks import sqlite_only

REWRITE = {"pricing.py": "ROUND = False\n"}


@pytest.fixture
def pull(upheld, clock, shop):
    merged = shop.open_pull().merge()
    upheld.send_run("run-1", github_pr=merged.key)
    upheld.work_until_idle()
    clock.advance(days=1)
    return merged


def test_a_named_commit_counts_from_its_push_and_in_that_workspace_alone(upheld, clock, shop, pull):
    other = upheld.workspace("other")
    other.connect(shop)
    other.send_run("run-1", github_pr=pull.key)
    work = shop.checkout().commit(REWRITE)
    clock.advance(days=1)
    commit, pushed_at = work.push(), clock.now
    clock.advance(days=30)

    revert = upheld.post(
        "/reverts", pull_request=pull.key, reverted_by=commit[:9].upper(), reason="Rewritten"
    )
    upheld.sync()

    assert (revert["status"], revert["commit"]) == ("confirmed", commit)
    assert (upheld.label("run-1").outcome, upheld.label("run-1").occurred_at) == ("reverted", pushed_at)
    assert (other.standing("run-1"), other.reverts()) == ("merged, mature", [])


@sqlite_only
def test_every_spelling_of_a_pull_request_names_the_same_revert(github, upheld, clock, shop, pull):
    github.drop_webhooks()
    rewrite = shop.open_pull(REWRITE, {"more.py": "1\n"}).merge("rebase")
    clock.advance(days=30)

    spellings = [rewrite.key, rewrite.html_url, "#2", 2, rewrite.landed[0]]
    ids = {upheld.post("/reverts", pull_request=pull.html_url, reverted_by=by)["id"] for by in spellings}

    assert len(ids) == 1
    assert upheld.label("run-1").occurred_at == pull.merged_at + timedelta(days=1)


@sqlite_only
def test_what_cannot_be_a_revert_is_refused(upheld, shop, pull):
    later, still_open = shop.open_pull().merge(), shop.open_pull()
    for target, by, status, said in [
        (pull.key, "yesterday", 422, "reverted_by: give a commit id"),
        (pull.key, "f" * 40, 422, "has no commit"),
        (pull.key, "#99", 422, "has no pull request #99"),
        (pull.key, "globex/site#2", 422, "another repository"),
        (pull.key, still_open.key, 422, "has not merged"),
        (pull.key, pull.merge_commit_sha, 422, "own landing"),
        (later.key, pull.key, 422, "landed before"),
        ("globex/site#1", later.key, 404, "has not picked"),
    ]:
        response = upheld.api.post("/reverts", json={"pull_request": target, "reverted_by": by})
        assert (response.status_code, said in response.text) == (status, True), response.text

    named = {"pull_request": pull.key, "reverted_by": later.key}
    assert upheld.as_role("member").api.post("/reverts", json=named).status_code == 403
    assert upheld.reverts() == []
