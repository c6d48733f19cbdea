import hmac
import json

import pytest

from tests.api.problems import refusal
from tests.harness.marks import sqlite_only

SECRET = "It's a Secret to Everybody"
pytestmark = sqlite_only


@pytest.fixture
def settings():
    return {"UPHELD_GITHUB_WEBHOOK_SECRET": SECRET}


def deliver(upheld, body, event="pull_request", signature=None):
    signature = signature or f"sha256={hmac.digest(SECRET.encode(), body, 'sha256').hex()}"
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature, "Content-Type": "application/json"}
    return upheld.http.post("/webhooks/github", content=body, headers=headers)


def test_githubs_own_example_passes_the_signature_and_is_then_unreadable(upheld):
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"

    refusal(deliver(upheld, b"Hello, World!", signature=signature), 400)


@pytest.mark.parametrize("signature", ["sha256=" + "0" * 64, "sha1=0", "ünsigned".encode()])
def test_a_wrong_signature_is_refused(upheld, signature):
    refusal(deliver(upheld, b"{}", signature=signature), 401)


def test_a_missing_signature_and_a_huge_body_are_refused(upheld):
    refusal(upheld.http.post("/webhooks/github", content=b"{}"), 401)
    assert "25 MB" in refusal(deliver(upheld, b" " * ((25 << 20) + 1)), 413)


@pytest.mark.parametrize("event", ["ping", "an_event_of_the_future"])
def test_an_event_of_no_interest_is_accepted(upheld, event):
    assert deliver(upheld, json.dumps({"zen": "Keep it simple"}).encode(), event).status_code == 202
