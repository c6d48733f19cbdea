"""Stored webhooks become labels in bulk."""

from datetime import timedelta
from types import SimpleNamespace

import msgspec
import pytest
import sqlalchemy as sa

from app.core.jobs import Kind
from app.db.inbox import Inbox
from app.db.tables.work import deliveries, work
from app.github.payloads import shrink
from tests.harness.marks import sqlite_only


def test_an_event_that_fails_is_set_aside_and_blocks_no_other(github, upheld, shop):
    github.webhooks.hold()
    for pull in shop.merge_many(5):
        upheld.send_run(f"run-{pull.number}", github_pr=pull.key)
    lines = [line for each in github.webhooks.held if (line := shrink(each.event, each.body(), False))]
    Inbox(upheld.db).store([*lines[:7], b'{"upheld": "poison"}', *lines[7:]])

    with pytest.raises(msgspec.ValidationError):
        upheld.work_until_idle()

    assert {upheld.standing(f"run-{number}") for number in range(1, 6)} == {"merged, provisional"}
    with upheld.db.read() as tx:
        assert tx.rows(sa.select(deliveries)) == []
        [set_aside] = tx.rows(sa.select(work).where(work.c.kind == Kind.DELIVERY))
    assert "poison" in set_aside.error


@sqlite_only
@pytest.mark.parametrize(("each_time", "times", "waits"), [(1, 99, 0), (100, 2, 3), (100, 99, 4)])
def test_a_burst_is_answered_first_but_delays_its_labels_by_three_seconds_at_most(
    github, upheld, shop, clock, monkeypatch, each_time, times, waits
):
    pull = shop.open_pull()
    upheld.send_run("run", github_pr=pull.key)
    upheld.work_until_idle()
    github.webhooks.hold()
    pull.merge()
    [merged] = [each for each in github.webhooks.held if each.event == "pull_request"]
    burst, inbox, began_at = (
        [shrink(merged.event, merged.body(), False)] * each_time,
        Inbox(upheld.db),
        clock.now,
    )

    def more_arrive(_):
        clock.advance(seconds=1)
        if clock.now <= began_at + timedelta(seconds=times):
            inbox.store(burst)

    monkeypatch.setattr("workers.github.deliveries.time", SimpleNamespace(sleep=more_arrive))
    inbox.store(burst)
    upheld.work_until_idle()

    assert (upheld.standing("run"), (clock.now - began_at).seconds) == ("merged, provisional", waits)
