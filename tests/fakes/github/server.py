"""The HTTP server: it reads a request, lets the faults strike, and hands it to REST, git or the pages."""

import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from tests.fakes.github import pages, rest, rest_accounts, rest_repos, smart_http  # noqa: F401 (they add routes)
from tests.fakes.github.faults import HangUp
from tests.fakes.github.messages import Refusal, Request


@dataclass(frozen=True)
class Answered:
    request: str
    """`METHOD /path?query`"""
    status: int
    counted: bool
    at: datetime


class Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, github, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.github = github
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, request):
        github = self.github
        try:
            github.faults.strike(request)
            if smart_http.PATH.fullmatch(request.path):
                return smart_http.answer(github, request)
            with github.acting():
                return (rest if request.path.startswith(rest.PREFIX) else pages).answer(github, request)
        except Refusal as refusal:
            return refusal.response
        except HangUp:
            return None
        except Exception as error:
            github.surprises.append(f"{request}: {error!r}")
            return Refusal(501, github.surprises[-1]).response

    def handle_error(self, request, client_address):
        """A client that was killed, or gave up waiting, is no fault of the server's."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        request = Request(self.command, self.path, self.headers, self._read_body())
        response = self.server.answer(request)
        if response is None:
            self.close_connection = True
            return
        self.server.github.calls.append(
            Answered(str(request), response.status, response.counted, datetime.now(UTC))
        )
        self.send_response_only(response.status)
        for name, value in ({"Date": self.date_time_string()} | response.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(response.body))
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)
