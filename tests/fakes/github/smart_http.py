"""Serves git's smart HTTP protocol, for reading, through the real `git upload-pack`."""

import base64
import gzip
import re
import subprocess

from tests.fakes.github import credentials
from tests.fakes.github.messages import Refusal, Response
from tests.fakes.github.objects import GIT_ENVIRONMENT

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack)")

_capabilities = {}
"""Protocol 2 opens with the same words for every repository, so git is asked for them once."""


def answer(github, request):
    full_name, service = PATH.fullmatch(request.path).groups()
    with github.lock:
        repo = _readable(github, request, full_name)
        repo.save()
    protocol = request.headers.get("Git-Protocol", "")
    if service == "git-upload-pack":
        wanted = (
            gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body
        )
        return _reply("result", _upload_pack(repo, protocol, wanted))
    assert request.query["service"] == "git-upload-pack", "the App may only read"
    if protocol != "version=2":
        refs = _upload_pack(repo, protocol, b"", "--advertise-refs")
        return _reply("advertisement", b"001e# service=git-upload-pack\n0000" + refs)
    if protocol not in _capabilities:
        _capabilities[protocol] = _upload_pack(repo, protocol, b"", "--advertise-refs")
    return _reply("advertisement", _capabilities[protocol])


def _readable(github, request, full_name):
    challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'}
    if not request.headers.get("Authorization", "").lower().startswith("basic "):
        raise Refusal(401, "Requires authentication", challenge)
    user, _, password = base64.b64decode(credentials.presented(request)).decode().partition(":")
    try:
        token = credentials.check_token(github, password if user == "x-access-token" else "")
    except Refusal as refusal:
        refusal.response.headers |= challenge
        raise
    repo = github.find(full_name)
    if not credentials.may_read(token, repo):
        raise Refusal(404, "Repository not found.")
    return repo


def _upload_pack(repo, protocol, wanted, *options):
    # A failure is told inside the protocol, on standard output.
    return subprocess.run(
        ["git", "upload-pack", "--stateless-rpc", *options, str(repo.objects.path)],
        input=wanted,
        env=GIT_ENVIRONMENT | {"GIT_PROTOCOL": protocol},
        capture_output=True,
    ).stdout


def _reply(kind, body):
    return Response(
        200, body, {"Content-Type": f"application/x-git-upload-pack-{kind}", "Cache-Control": "no-cache"}
    )
