"""The main job, done by the real processes through the real commands."""

from datetime import timedelta

import pytest

from tests.harness.marks import sqlite_only
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED


def test_merges_and_a_revert_label_their_runs(served, github):
    served.api_key = served.cli("key", "create", "--role", "admin")
    with github.at(github.now() - timedelta(days=10)):
        shop = github.repo("acme/shop")
        served.tag(shop.open_pull()).merge()
    served.connect(shop)

    pull = served.tag(shop.open_pull()).merge()
    served.wait_for(lambda: served.standings() == {"run-1": MATURE, "run-2": PROVISIONAL})
    pull.press_revert_button().merge()
    served.wait_for(lambda: served.standing("run-2") == REVERTED)

    assert served.history("run-2") == ["merged", "reverted"]
    assert {delivery.status for delivery in github.webhooks.sent} == {202}


@sqlite_only
def test_a_second_start_on_the_same_port_says_what_to_do(served):
    with pytest.raises(AssertionError, match=r"is in use\. If that is Upheld, `upheld login`"):
        served.cli("serve")
