"""Labels as Langfuse scores."""

import uuid
from collections.abc import Sequence
from typing import Any

import httpx2

from app.core.labels import Label
from workers.exports.calls import Declined, Score, call, details, json_object


class Langfuse:
    def __init__(self, client: httpx2.Client, url: str, secret: str) -> None:
        public_key, _, secret_key = secret.partition(":")
        self._client, self._api, self._auth = client, f"{url}/api/public", (public_key, secret_key)
        self._takes_arrays = True

    def write(self, scores: Sequence[tuple[Score, Label]]) -> None:
        """A score replaces another only when its id, its name and the date of its timestamp all match."""
        bodies = [
            {
                "id": _score_id(score),
                "traceId": score.trace_id,
                "name": "upheld",
                "value": int(bool(label.success)),
                "dataType": "BOOLEAN",
                "comment": label.reason,
                "metadata": details(score, label),
                "timestamp": score.stamped_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            }
            for score, label in scores
        ]
        if self._takes_arrays:
            response = self._post("scores", bodies, expect=[400])
            if response.status_code == 207:
                raise Declined("Langfuse did not take the score of a run.")
            if response.is_success:
                return
        # An older server takes one object there, and stamps it anew. Only its ingestion keeps our time.
        events = [
            {
                "id": str(uuid.uuid4()),
                "type": "score-create",
                "timestamp": body.pop("timestamp"),
                "body": body,
            }
            for body in bodies
        ]
        response = self._post("ingestion", {"batch": events}, expect=[400, 404, 410])
        if response.is_error or json_object(response).get("errors"):
            raise Declined("Langfuse did not take the score of a run.")
        self._takes_arrays = False

    def delete(self, score: Score) -> None:
        call(self._client, "DELETE", f"{self._api}/scores/{_score_id(score)}", auth=self._auth, expect=[404])

    def _post(self, path: str, body: Any, expect: list[int]) -> httpx2.Response:
        return call(self._client, "POST", f"{self._api}/{path}", auth=self._auth, json=body, expect=expect)


def _score_id(score: Score) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"upheld:{score.workspace_id}:{score.run_id}"))
