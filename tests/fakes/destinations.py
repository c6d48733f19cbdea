"""Where exports go, as HTTP servers on loopback: a webhook receiver, Langfuse and Phoenix.

Phoenix's behaviour is checked against the real one by `python -m bench.phoenix_export`.
"""

import base64
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from standardwebhooks import Webhook, WebhookVerificationError


class Destination(ThreadingHTTPServer):
    """Answers every call with `failing`, a status and headers, while that is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.failing = None
        self.calls = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append((self.command, url.path, self.headers))
        if self.server.failing:
            (status, headers), answer = self.server.failing, {}
        else:
            headers = {}
            query = dict(parse_qsl(url.query))
            status, answer = self.server.answer(self.command, url.path, query, self.headers, body)
        content = b"" if status == 204 else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *args):
        pass


class Receiver(Destination):
    """Keeps the messages that the standard's own verifier accepts."""

    secret = "whsec_" + base64.b64encode(bytes(range(32))).decode()

    def __init__(self):
        super().__init__()
        self.messages = []

    def answer(self, method, path, query, headers, body):
        try:
            self.messages.append(Webhook(self.secret).verify(body, dict(headers)))
        except WebhookVerificationError:
            return 401, {}
        return 204, None


class FakeLangfuse(Destination):
    """The newer server takes an array of scores. The older takes one, or a batch through ingestion."""

    secret = "pk-lf-public:sk-lf-secret"

    def __init__(self, older=False):
        super().__init__()
        self.older = older
        self.refused_traces = set()
        self._scores = {}

    @property
    def scores(self):
        return list(self._scores.values())

    def answer(self, method, path, query, headers, body):
        if headers["Authorization"] != "Basic " + base64.b64encode(self.secret.encode()).decode():
            return 401, {}
        if method == "DELETE" and path.startswith("/api/public/scores/"):
            self._scores = {key: s for key, s in self._scores.items() if s["id"] != path.rpartition("/")[2]}
            return 202, {}
        sent = json.loads(body)
        if path == "/api/public/scores" and isinstance(sent, list) == self.older:
            return 400, {"message": "Invalid request data"}
        if path == "/api/public/scores" and self.older:
            self._keep([{**sent, "timestamp": datetime.now(UTC).isoformat()}])
            return 200, {"id": sent["id"]}
        if path == "/api/public/scores":
            errors = self._keep(sent)
            return (207, {"errors": errors}) if errors else (202, {})
        if path == "/api/public/ingestion" and self.older:
            scores = [{**event["body"], "timestamp": event["timestamp"]} for event in sent["batch"]]
            return 207, {"errors": self._keep(scores)}
        return 404, {}

    def _keep(self, scores):
        errors = []
        for score in scores:
            if score["traceId"] in self.refused_traces or score["value"] not in (0, 1):
                errors.append({"id": score["id"], "status": 400})
            else:
                self._scores[score["id"], score["name"], score["timestamp"][:10]] = score
        return errors


class FakePhoenix(Destination):
    secret = ""

    def __init__(self):
        super().__init__()
        self.traces = set()
        self._annotations = {}

    @property
    def annotations(self):
        return list(self._annotations.values())

    def answer(self, method, path, query, headers, body):
        if (method, path, query) == ("POST", "/v1/trace_annotations", {"sync": "true"}):
            sent = json.loads(body)["data"]
            if {one["trace_id"] for one in sent} - self.traces:
                return 404, "Traces do not exist."
            self._annotations.update({(one["trace_id"], one["name"], one["identifier"]): one for one in sent})
            return 200, {"data": [{"id": "1"} for _ in sent]}
        if (method, path) == ("GET", "/v1/projects"):
            last = "cursor" in query
            return 200, {"data": [{"id": "ours" if last else "other"}], "next_cursor": None if last else "2"}
        if (method, path, query.get("delete_all")) == (
            "DELETE",
            "/v1/projects/ours/trace_annotations",
            "true",
        ):
            gone = (query["name"], query["identifier"])
            self._annotations = {key: one for key, one in self._annotations.items() if key[1:] != gone}
            return 204, None
        return 404, {}
