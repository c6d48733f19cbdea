"""Stored webhooks become labels in bulk."""

import msgspec
import pytest
import sqlalchemy as sa

from app.core.jobs import Kind
from app.db.inbox import Inbox
from app.db.tables.work import deliveries, work
from app.github.payloads import shrink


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
