"""Workspaces are locked in the order of their ids, so two transactions never wait for each other."""

from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from app.workspaces.directory import operator_in
from tests.harness.marks import postgresql_only

WAITS_FOR_ME = sa.text("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")


@postgresql_only
def test_picking_what_a_later_workspace_follows_does_not_deadlock(upheld, github):
    with upheld.db.write() as tx:
        first, second = (operator_in(tx, name).workspace_id for name in ("first", "second"))
    repo = github.repo("acme/shop")
    upheld.workspace("second").connect(repo)

    with ThreadPoolExecutor(1) as pool, upheld.db.write() as tx:
        tx.lock_workspace(first)
        picking = pool.submit(upheld.workspace("first").connect, repo)
        while not tx.row(WAITS_FOR_ME):
            assert not picking.done()
        tx.lock_workspace(second)

    assert picking.result() == "acme/shop"
