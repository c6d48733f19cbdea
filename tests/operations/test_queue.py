"""Leases, back-off, failing work, pruning and metrics."""

import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from app.core.errors import NotFound
from app.core.jobs import Kind
from app.db import runners, work
from app.db.tables.work import work as rows
from tests.harness.marks import postgresql_only, sqlite_only
from workers.job import Job

KINDS = [Kind.PRUNE]


def enqueue(upheld, *subjects, kind=Kind.PRUNE, **options):
    with upheld.db.write() as tx:
        for subject in subjects:
            tx.enqueue(kind, subject, **options)


def count(upheld, table, where="true"):
    with upheld.db.read() as tx:
        return tx.row(sa.text(f"SELECT count(*) FROM {table} WHERE {where}"))[0]


def scrape(workspace):
    response = workspace.service.http.get("/metrics", headers=workspace.api.headers)
    samples = [
        sample for family in text_string_to_metric_families(response.text) for sample in family.samples
    ]
    return {
        " ".join([sample.name.removeprefix("upheld_"), *sample.labels.values()]): sample.value
        for sample in samples
    }


def test_a_lease_lapses_and_its_old_holder_can_commit_nothing(upheld, clock):
    enqueue(upheld, "a")
    stalled = work.claim(upheld.db, KINDS)
    clock.advance(seconds=10)
    work.renew(upheld.db, [stalled])
    clock.advance(seconds=10)
    assert work.claim(upheld.db, KINDS) is None
    clock.advance(seconds=5)
    assert work.claim(upheld.db, KINDS, held=[stalled]) is None
    successor = work.claim(upheld.db, KINDS)

    with pytest.raises(work.LeaseLost), Job(upheld.services, stalled).write() as tx:
        tx.enqueue(Kind.PRUNE, "from the stalled worker")
    work.finish(upheld.db, stalled, None)
    work.fail(upheld.db, stalled, "late")

    assert count(upheld, "work") == count(upheld, "work", f"lease = '{successor.lease}'") == 1


def test_work_asked_for_while_it_runs_runs_again(upheld):
    enqueue(upheld, "a")
    running = work.claim(upheld.db, KINDS)
    enqueue(upheld, "a")
    assert work.claim(upheld.db, KINDS) is None
    work.finish(upheld.db, running, None)

    work.finish(upheld.db, work.claim(upheld.db, KINDS), None)
    assert count(upheld, "work") == 0


@sqlite_only
def test_the_wait_after_a_failure_doubles_up_to_one_sync_interval(upheld, clock):
    enqueue(upheld, "a")
    for wait in (1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300):
        work.fail(upheld.db, work.claim(upheld.db, KINDS), "broken")
        clock.advance(seconds=wait - 0.5)
        assert work.claim(upheld.db, KINDS) is None
        clock.advance(seconds=0.5)


def test_a_job_is_suspect_after_two_lapses_until_it_ends_by_itself(upheld, clock):
    enqueue(upheld, "a")
    claims = []
    for _ in range(3):
        claims.append(work.claim(upheld.db, KINDS))
        clock.advance(seconds=15)
    work.finish(upheld.db, claims[-1], clock.now)
    claims.append(work.claim(upheld.db, KINDS))

    assert [claim.suspect for claim in claims] == [False, False, True, False]


@postgresql_only
def test_a_row_that_a_stalled_worker_has_locked_holds_up_no_other(upheld, clock):
    enqueue(upheld, "locked")
    clock.advance(seconds=1)
    enqueue(upheld, "free")
    with upheld.db.write() as stalled:
        stalled.rows(sa.select(rows).where(rows.c.subject == "locked").with_for_update())

        assert work.claim(upheld.db, KINDS).subject == "free"


def test_a_failing_job_is_seen_and_retried_by_its_workspace_and_the_operator(upheld, shop):
    other = upheld.workspace("other")
    enqueue(upheld, 999, kind=Kind.RELABEL_AGENT, workspace_id=1)
    work.fail(upheld.db, work.claim(upheld.db, [Kind.RELABEL_AGENT]), "KeyError: [\x00]")

    (failing,) = upheld.items("/work", failing=True)
    assert (failing["subject"], failing["state"], failing["attempts"]) == ("999", "backing_off", 1)
    assert ("sync", str(shop.id)) in [(job["kind"], job["subject"]) for job in upheld.items("/work")]
    assert "KeyError: [" in upheld.cli("work", "list", "--failing")
    assert (other.items("/work"), other.post("/work/retry")) == ([], {"retried": 0})
    assert upheld.as_role("member").api.get("/work").status_code == 403
    with pytest.raises(NotFound):
        upheld.cli("work", "retry", "sync")

    assert upheld.post("/work/retry", kind="Relabel_Agent", subject=999) == {"retried": 1}
    work.fail(upheld.db, work.claim(upheld.db, [Kind.RELABEL_AGENT]), "again")
    upheld.cli("work", "retry")
    assert work.claim(upheld.db, [Kind.RELABEL_AGENT]).attempts == 3


def test_pruning_drops_empty_counts_and_spent_links_and_changes_no_number(upheld, clock):
    upheld.send_run("a", cost_usd=1, version="1")
    upheld.send_run("a", version="2", success=True)
    upheld.cli("login")
    runners.report(upheld.db, "killed")
    clock.advance(days=2)
    upheld.cli("login")
    before = upheld.coverage(by="week"), upheld.coverage(since="2026-01-01")
    assert count(upheld, "tallies", "runs = 0") and count(upheld, "cells", "runs = 0")

    enqueue(upheld, "")
    upheld.work_until_idle()

    assert count(upheld, "tallies", "runs = 0") == count(upheld, "cells", "runs = 0") == 0
    assert (count(upheld, "sign_in_links"), count(upheld, "runners")) == (1, 0)
    assert (upheld.coverage(by="week"), upheld.coverage(since="2026-01-01")) == before


def test_metrics_show_a_workspace_its_own_backlog_and_lag(upheld, shop, clock):
    runners.report(upheld.db, "one")
    idle = scrape(upheld)
    shop.open_pull({"a": "1"}).merge()
    clock.advance(seconds=400)
    late, others = scrape(upheld), scrape(upheld.workspace("other"))

    names = ["workers", "work_backlog sync", "webhook_oldest_seconds", "sync_lag_seconds acme/shop"]
    assert [idle[name] for name in names] == [1, 0, 0, 0]
    assert [late[name] for name in names] == [0, 1, 400, 400]
    assert (idle["work_oldest_seconds"], late["work_oldest_seconds"]) == (0, 400)
    assert 4900 < late[f"github_rate_limit_remaining {shop.installation.id}"] < 5000
    assert others["work_backlog sync"] == 0
    assert not [name for name in others if "acme" in name or "rate_limit" in name]
    assert upheld.http.get("/metrics").status_code == 401
    assert upheld.http.get("/metrics", headers=upheld.as_role("member").api.headers).status_code == 403
