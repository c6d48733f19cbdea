"""What only looks like a revert changes no label until an admin decides."""

import shutil
from datetime import datetime

from tests.harness.marks import sqlite_only
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED


def lines(name, count=30):
    return "".join(f"{name}_{number} = {number}\n" for number in range(count))


def test_each_kind_is_flagged_and_changes_no_label(upheld, shop):
    def target(name):
        files = {f"{name}.py": lines(name), f"{name}_test.py": lines(f"{name}_test")}
        return upheld.tag(shop.open_pull(files, title=f"Add {name}")).merge()

    kinds = ["manual", "cherry_picked", "partial", "conflicted", "mixed", "unproven", "force_push"]
    pulls = {kind: target(kind) for kind in kinds}
    upheld.work_until_idle()

    shop.force_push(pulls["unproven"].merge_commit_sha)
    shop.push_revert(pulls["manual"], message="Back out #1")
    shop.checkout().cherry_pick(shop.checkout().revert(pulls["cherry_picked"]).head).push()
    shop.push_revert(pulls["partial"], resolved={"partial.py": None})
    shop.push({"conflicted.py": lines("conflicted").replace("= 7", "= 8")})
    shop.push_revert(pulls["conflicted"], resolved={"conflicted.py": None, "conflicted_test.py": None})
    shop.checkout().revert(pulls["mixed"]).amend({"CHANGES.md": lines("note", 10)}).push()
    shop.push_revert(pulls["unproven"], resolved={"elsewhere.py": "X = 1\n"})
    upheld.work_until_idle()

    assert set(upheld.standings().values()) == {PROVISIONAL}
    found = {(each["status"], each["kind"], each["pull_request"]) for each in upheld.reverts()}
    assert found == {("unresolved", kind, pull.key) for kind, pull in pulls.items()}
    assert [each["share_undone"] for each in upheld.reverts() if each["kind"] == "partial"] == [0.5]


def test_a_revert_by_name_only_changes_no_label(upheld, shop, clock):
    pull = upheld.tag(shop.open_pull(title="Round prices")).merge()
    names = {"title": 'Revert "Round prices"', "body": f"Reverts {pull.key}", "branch": "revert-1-change-1"}
    shop.open_pull({"other.py": "X = 1\n"}, **names).merge()
    clock.advance(days=8)
    upheld.work_until_idle()

    assert upheld.standing("run-1") == MATURE
    assert [(each["status"], each["kind"]) for each in upheld.reverts()] == [("unresolved", "unproven")]


@sqlite_only
def test_mentions_and_undoing_ones_own_commit_are_not_reverts(upheld, shop):
    upheld.tag(shop.open_pull()).merge()
    shop.open_pull(body="If this goes wrong we should revert #1 as well.").merge()
    work = shop.checkout().commit({"kept.py": "1\n"}).commit({"tried.py": "2\n"})
    upheld.tag(work.revert(work.head).open_pull(title="Keep the half that works")).merge("rebase")
    upheld.work_until_idle()

    assert upheld.standings() == {"run-1": PROVISIONAL, "run-3": PROVISIONAL}
    assert upheld.reverts() == []


def test_an_admin_confirms_and_changes_their_mind_for_one_workspace(upheld, shop, clock):
    other = upheld.workspace("other")
    other.connect(shop)
    pull = other.tag(upheld.tag(shop.open_pull())).merge()
    clock.advance(days=1)
    shop.push_revert(pull, message="Back out #1")
    pushed_at = clock.now
    clock.advance(days=10)
    upheld.work_until_idle()
    (revert,) = upheld.reverts(status="unresolved")
    path = f"/reverts/{revert['id']}"
    assert upheld.as_role("member").api.post(f"{path}/confirm", json={"reason": "Sure"}).status_code == 403
    assert (
        upheld.workspace("stranger").api.post(f"{path}/confirm", json={"reason": "Sure"}).status_code == 404
    )
    assert upheld.standing("run-1") == MATURE

    upheld.post(f"{path}/confirm", reason="It broke checkout")
    label = upheld.label("run-1")
    assert (label.source, label.outcome, label.occurred_at) == ("webhook", "reverted", pushed_at)
    (decision,) = upheld.reverts(status="confirmed")[0]["decisions"]
    assert (decision["reason"], datetime.fromisoformat(decision["at"])) == ("It broke checkout", clock.now)
    assert decision["by"].startswith("API key")
    assert (other.standing("run-1"), other.reverts()[0]["status"]) == (MATURE, "unresolved")

    clock.advance(minutes=1)
    upheld.post(f"{path}/dismiss", reason="It was planned after all")
    assert upheld.standing("run-1") == MATURE
    assert upheld.history("run-1")[-2:] == ["revert_confirmed", "revert_dismissed"]


def test_dismissing_a_verified_revert_survives_a_recheck(upheld, shop):
    shop.push_revert(upheld.tag(shop.open_pull()).merge())
    upheld.work_until_idle()
    upheld.post(f"/reverts/{upheld.reverts()[0]['id']}/dismiss", reason="The sale is over")
    assert upheld.standing("run-1") == PROVISIONAL

    shutil.rmtree(upheld.db.settings.data_dir / "git")
    for enabled in (False, True):
        upheld.patch(f"/repositories/{shop.id}", enabled=enabled)
    shop.merge_many(1)
    upheld.sync()

    assert upheld.standing("run-1") == PROVISIONAL
    assert [each["status"] for each in upheld.reverts()] == ["dismissed"]


def test_an_admin_names_a_revert_that_was_not_flagged(upheld, shop, clock):
    first, second = (upheld.tag(shop.open_pull()).merge() for _ in range(2))
    clock.advance(days=1)
    by_commit = shop.push({"flags.py": "FIRST = False\n"}, "Turn the first off")
    by_pull = shop.open_pull({"more_flags.py": "SECOND = False\n"}).merge()
    landed_at = clock.now
    clock.advance(days=1)
    upheld.work_until_idle()
    assert upheld.reverts() == []

    upheld.post("/reverts", pull_request=first.key, reverted_by=by_commit[:10], reason="Disabled for good")
    upheld.post("/reverts", pull_request=second.html_url, reverted_by=by_pull.key, reason="Disabled for good")
    upheld.sync()

    assert upheld.standings() == {"run-1": REVERTED, "run-2": REVERTED}
    assert upheld.label("run-1").occurred_at == upheld.label("run-2").occurred_at == landed_at
    assert len(upheld.reverts(status="confirmed")) == 2


def test_the_queue_begins_with_what_would_change_a_label(upheld, shop, clock):
    files = ({f"{name}.py": lines(name)} for name in ("named", "nameless", "untagged"))
    named, nameless, untagged = (shop.open_pull(each).merge() for each in files)
    upheld.tag(named)
    upheld.tag(nameless)
    for pull, message in ((named, "Back out #1"), (nameless, "Simplify"), (untagged, "Back out #3")):
        clock.advance(hours=1)
        shop.push_revert(pull, message=message)
    upheld.work_until_idle()

    queue = upheld.reverts(status="unresolved")

    assert [(each["pull_request"], each["labels_at_stake"]) for each in queue] == [
        (named.key, 1),
        (nameless.key, 1),
        (untagged.key, 0),
    ]
