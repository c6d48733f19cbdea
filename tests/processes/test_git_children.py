"""Git does not outlive the process that started it."""

import socket
import subprocess
import sys

FETCHES = """
import pathlib, sys
from app.proof.git import Git

git = Git(pathlib.Path(sys.argv[1]))
git.create()
git.attempt("fetch", "origin", config={"remote.origin.url": sys.argv[2], "http.proxy": ""})
"""


def test_a_stalled_fetch_ends_with_a_killed_worker(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/shop.git"
        with subprocess.Popen([sys.executable, "-c", FETCHES, tmp_path / "shop.git", url]) as worker:
            try:
                connection, _ = server.accept()
            finally:
                worker.kill()
        with connection, connection.makefile("rb") as heard:
            connection.settimeout(20)
            # This returns only once git has hung up, and it may not have got as far as asking.
            assert heard.read()[:4] in (b"GET ", b"")
