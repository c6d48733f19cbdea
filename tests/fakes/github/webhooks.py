"""Signed webhooks, which can be dropped, held, repeated and reordered."""

import hashlib
import hmac
import http.client
import json
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import urlsplit

AUTOMATIC_EVENTS = {"installation", "installation_repositories", "github_app_authorization", "ping"}


@dataclass(eq=False)
class Delivery:
    event: str
    payload: dict
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: int | None = None
    """The last answer; None if there was none."""

    def body(self, *, escaped=False):
        return json.dumps(self.payload, ensure_ascii=escaped, separators=(",", ":")).encode()


def post_to(url):
    """A receiver that posts over HTTP. A server that is down loses the delivery, as on GitHub."""
    address = urlsplit(url)

    def post(headers, body):
        with closing(http.client.HTTPConnection(address.netloc, timeout=10)) as connection:
            try:
                connection.request("POST", address.path, body, headers)
                return connection.getresponse().status
            except (OSError, http.client.HTTPException):
                return None

    return post


class Webhooks:
    def __init__(self, github):
        self.github = github
        self.receiver = None
        """Takes headers and a body, and returns the status."""
        self.sent = []
        self.held = []
        self._outbox = []
        self._mode = "deliver"

    def deliver_to(self, url):
        self.receiver = post_to(url)

    def drop(self):
        self._mode = "drop"

    def hold(self):
        """Keeps deliveries in `held`, until `release`."""
        self._mode = "hold"

    def resume(self):
        self._mode = "deliver"

    def release(self, order=list):
        """Resumes, and sends what `order` makes of the held: `reversed`, shuffled, some twice, some not."""
        held, self.held = self.held, []
        self.resume()
        for delivery in order(held):
            self.send(delivery)

    def send(self, delivery, body=None):
        """Sends a delivery, or sends it again under the same GUID. Returns the status."""
        body = body or delivery.body()
        delivery.status = self.receiver(self.headers(delivery, body), body)
        self.sent.append(delivery)
        return delivery.status

    def headers(self, delivery, body):
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/fake",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
        }
        if secret := self.github.app.webhook_secret:
            headers["X-Hub-Signature-256"] = (
                "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
            )
        return headers

    def wants(self, event):
        app = self.github.app
        subscribed = app and app.webhook_url and (event in AUTOMATIC_EVENTS or event in app.events)
        return subscribed and (
            self._mode == "hold" or (self._mode == "deliver" and self.receiver is not None)
        )

    def emit(self, event, payload):
        if self.wants(event):
            (self.held if self._mode == "hold" else self._outbox).append(Delivery(event, payload))

    def take_outbox(self):
        outbox, self._outbox = self._outbox, []
        return outbox
