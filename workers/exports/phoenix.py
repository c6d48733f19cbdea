"""Labels as Arize Phoenix trace annotations."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx2

from app.core.labels import Label, Source
from workers.exports.calls import Declined, Outage, Score, call, details, json_object

NAME = "upheld"


class Phoenix:
    def __init__(self, client: httpx2.Client, url: str, secret: str) -> None:
        self._client, self._api = client, f"{url}/v1"
        self._headers = {"Authorization": f"Bearer {secret}"} if secret else {}

    def write(self, scores: Sequence[tuple[Score, Label]]) -> None:
        """The same trace, name and identifier overwrite in place."""
        annotations = [
            {
                "trace_id": score.trace_id.lower(),
                "name": NAME,
                "annotator_kind": "LLM" if label.source == Source.INFERRED else "CODE",
                "identifier": score.run_id,
                "result": {
                    "label": label.outcome,
                    "score": int(bool(label.success)),
                    "explanation": label.reason,
                },
                "metadata": details(score, label),
            }
            for score, label in scores
        ]
        # Without sync, Phoenix answers 200 for a trace that it lacks, and drops the annotation unheard.
        response = self._call(
            "POST", "trace_annotations?sync=true", json={"data": annotations}, expect=[404, 422]
        )
        if response.is_error:
            raise Declined("Phoenix does not have the trace of a run.")
        if "data" not in json_object(response):
            raise Outage("Its answer is not Phoenix's. Check that its URL is Phoenix's base address.")

    def delete(self, score: Score) -> None:
        """Phoenix deletes by project, and does not say which one holds a trace."""
        only = {"name": NAME, "identifier": score.run_id, "delete_all": "true"}
        for project in self._projects:
            self._call(
                "DELETE", f"projects/{quote(project, safe='')}/trace_annotations", params=only, expect=[404]
            )

    @cached_property
    def _projects(self) -> list[str]:
        projects: list[str] = []
        after: dict[str, str] = {}
        while True:
            page = json_object(self._call("GET", "projects", params=after))
            projects += [project["id"] for project in page["data"]]
            if not page.get("next_cursor"):
                return projects
            after = {"cursor": page["next_cursor"]}

    def _call(self, method: str, path: str, **request: Any) -> httpx2.Response:
        return call(self._client, method, f"{self._api}/{path}", headers=self._headers, **request)
