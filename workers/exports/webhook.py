"""Signed webhooks, as Standard Webhooks has them."""

from datetime import UTC, datetime

import httpx2
import msgspec
from standardwebhooks import Webhook

from workers.exports.calls import Gone, call


class WebhookSender:
    def __init__(self, client: httpx2.Client, url: str, secret: str) -> None:
        self._client, self._url, self._signer = client, url, Webhook(secret)

    def send(self, message_id: str, event: str, happened_at: datetime, data: object) -> None:
        """A retry has the same id and a new signature."""
        body = msgspec.json.encode({"type": event, "timestamp": happened_at, "data": data})
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body.decode()),
        }
        if call(self._client, "POST", self._url, content=body, headers=headers, expect=[410]).is_error:
            raise Gone("It answered 410, so it is turned off. Add it again to go on where it stopped.")
