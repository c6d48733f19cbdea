"""A stand-in for the service that can be told to misbehave. The server's stories use the real one."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import upheld
from upheld.sender import Sender


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = {}
        self.calls = []
        self.status_for = lambda runs: 200
        self.warnings = []
        self.answering = threading.Event()
        self.answering.set()

    def run_agent(self, code):
        env = {**os.environ, "PYTHONPATH": str(Path(upheld.__file__).parents[1])}
        return subprocess.run(
            [sys.executable, "-S", "-c", code], env=env, capture_output=True, text=True, timeout=60
        )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        runs = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        service.calls.append((self.path, self.headers["Authorization"]))
        service.answering.wait()
        status = service.status_for(runs)
        if status == 200:
            service.runs.update({run["id"]: run for run in runs})
        answer = {"accepted": len(runs), "warnings": service.warnings} if status == 200 else {"detail": "No."}
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def service(monkeypatch):
    with Service() as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("UPHELD_URL", service.url)
        monkeypatch.setenv("UPHELD_API_KEY", "secret")
        monkeypatch.setattr(upheld, "_sender", Sender())
        yield service
        service.status_for = lambda runs: 200
        service.answering.set()
        upheld.flush()
        service.shutdown()
