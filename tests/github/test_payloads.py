import json
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest

from app.core.errors import Refusal
from app.github.payloads import AccessChanged, read_event, shrink
from app.github.signature import is_signed

REPOSITORY = {"id": 5_000_000_001, "full_name": "acme/shop"}


def merge(action="closed", **fields):
    pull = {
        "number": 12,
        "title": "Round prices",
        "merged_at": "2026-03-01T23:30:00-08:00",
        "merge_commit_sha": "a" * 40,
        "head": {"ref": "fix", "sha": "b" * 40, "repo": REPOSITORY},
        "base": {"ref": "main"},
    }
    return json.dumps({"action": action, "repository": REPOSITORY, "pull_request": pull | fields}).encode()


def pull_in(body, form=False):
    line = shrink("pull_request", body, form)
    assert b"\n" not in line
    event = read_event(line)
    return event.pull_request.plain(event.repository.id)


def test_githubs_own_signature_vector():
    secret, body = b"It's a Secret to Everybody", b"Hello, World!"
    header = b"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"

    assert is_signed(secret, body, header)
    assert not is_signed(secret, body + b" ", header)
    assert not is_signed(secret, body, "sha256=ç".encode())


def test_an_empty_secret_signs_nothing():
    header = b"sha256=b613679a0814d9ec772f95d778c35fc5ff1697c493715653c6c712144292c5ad"
    assert not is_signed(b"", b"", header)


def test_a_merge_with_few_fields_is_read_in_utc():
    pull = pull_in(merge(user=None, body=None))

    assert pull.merged_at == pull.closed_at == pull.updated_at == datetime(2026, 3, 2, 7, 30, tzinfo=UTC)
    assert (pull.author, pull.body, pull.from_fork, pull.merge_commit_sha) == (None, "", False, "a" * 40)


def test_a_form_says_the_same_as_json():
    body = merge(title="🚀 a+b&c\n")
    assert (
        pull_in(urlencode({"payload": body}).encode(), form=True) == pull_in(body) == pull_in(body, form=True)
    )


@pytest.mark.parametrize(("sent", "kept"), [("a\0b", "a\ufffdb"), ("cut \ud83d", "cut ?"), ("🚀 ç", "🚀 ç")])
def test_text_comes_out_storable(sent, kept):
    assert pull_in(merge(title=sent)).title == kept


def test_the_test_commit_of_an_open_pull_request_is_dropped():
    assert pull_in(merge("opened", merged_at=None)).merge_commit_sha is None


@pytest.mark.parametrize("repo", [None, {"id": 7}])
def test_a_fork_is_known_even_once_it_is_gone(repo):
    assert pull_in(merge(head={"ref": "fix", "repo": repo})).from_fork


@pytest.mark.parametrize(
    ("event", "payload"),
    [
        ("ping", {"zen": "Keep it logically awesome."}),
        ("a_new_event", {}),
        ("pull_request", json.loads(merge("labeled", merged_at=None))),
        ("push", {"ref": "refs/tags/v1", "repository": REPOSITORY}),
        ("push", {"ref": "refs/heads/gh-readonly-queue/main/pr-1", "repository": REPOSITORY}),
        ("push", {"ref": "refs/heads/fix", "deleted": True, "repository": REPOSITORY}),
    ],
)
def test_events_of_no_interest(event, payload):
    assert shrink(event, json.dumps(payload).encode(), False) is None


def test_an_installation_event_is_a_cue():
    event = read_event(shrink("installation", b'{"action": "suspend", "installation": {"id": 9}}', False))
    assert isinstance(event, AccessChanged)
    assert event.installation.id == 9


@pytest.mark.parametrize("form", [False, True])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff\xfe{",
        merge()[:-9],
        merge(number=2**40),
        merge(merged_at="yesterday"),
        b'{"a":' + b"[" * 100_000,
    ],
    ids=range(7),
)
def test_a_body_that_cannot_be_read_is_refused(body, form):
    with pytest.raises(Refusal, match="cannot be read"):
        shrink("pull_request", body, form)
