"""One workspace, as its people and agents reach it: through the API, with a key."""

from datetime import datetime
from functools import cached_property
from types import SimpleNamespace

import msgspec

from app.workspaces.api_keys import NewApiKey, create_api_key
from app.workspaces.directory import operator_in

KEY_TYPES = ("github_pr", "github_branch")
PROVISIONAL, MATURE, REVERTED, UNLABELED = (
    "merged, provisional",
    "merged, mature",
    "reverted, mature",
    "unlabeled",
)


class Workspace:
    """`get`, `post` and the like insist on success and return the JSON. `api` is the client, for the rest."""

    def __init__(self, service, name, role="admin", agent=None):
        self.service = service
        self.name = name
        self._role = role
        self._agent = agent

    def workspace(self, name):
        return Workspace(self.service, name)

    def as_role(self, role, agent=None):
        """The same workspace through another key: `ingest`, perhaps bound to an agent, or `member`."""
        return Workspace(self.service, self.name, role, agent)

    @cached_property
    def api_key(self):
        with self.service.db.write() as tx:
            new = NewApiKey(role=self._role, agent=self._agent)
            return create_api_key(tx, operator_in(tx, self.name), new)[1]

    @cached_property
    def api(self):
        return self.service.client("/api/v1", headers={"Authorization": f"Bearer {self.api_key}"})

    def call(self, method, path, body=None, **query):
        content = None if body is None else msgspec.json.encode(body)
        headers = {"Content-Type": "application/json"}
        response = self.api.request(method, path, content=content, params=query or None, headers=headers)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path, /, **query):
        return self.call("GET", path, **query)

    def post(self, path, body=None, /, **fields):
        return self.call("POST", path, fields if body is None else body)

    def put(self, path, /, **fields):
        return self.call("PUT", path, fields)

    def patch(self, path, /, **fields):
        return self.call("PATCH", path, fields)

    def delete(self, path):
        return self.call("DELETE", path)

    def items(self, path, /, **query):
        """Every page of a list."""
        found = []
        while True:
            page = self.get(path, **{"limit": 1000} | query)
            found += page["items"]
            if not (page["items"] and page["next_cursor"]):
                return found
            query["cursor"] = page["next_cursor"]

    def connect(self, *repos):
        """`upheld connect`, for repositories of one installation of the fake GitHub."""
        named = [word for repo in repos for word in ("--repo", repo.full_name)]
        return self.service.cli("connect", repos[0].installation.id, *named, "--workspace", self.name)

    def send_run(self, run_id, agent="fixer", **fields):
        """`github_pr` and `github_branch` may stand beside the run's own fields."""
        if record_keys := {name: fields.pop(name) for name in KEY_TYPES if name in fields}:
            fields["record_keys"] = fields.get("record_keys", {}) | record_keys
        return self.post("/runs", id=run_id, agent=agent, **fields)

    def tag(self, pull, **fields):
        """Sends the run `run-N` for the fake GitHub's pull request N, and returns the pull request."""
        self.send_run(f"run-{pull.number}", github_pr=pull.key, **fields)
        return pull

    def run(self, run_id):
        return self.get(f"/runs/{run_id}")

    def label(self, run_id):
        """The winning label, with its fields as attributes and its times parsed."""
        if (label := self.run(run_id)["label"]) is None:
            return None
        times = {
            name: label[name] and datetime.fromisoformat(label[name]) for name in label if name[-3:] == "_at"
        }
        return SimpleNamespace(**label | times)

    def standing(self, run_id):
        """The winning label in short, such as `merged, provisional`."""
        return in_short(self.run(run_id)["label"])

    def standings(self, **query):
        return {run["id"]: in_short(run["label"]) for run in self.items("/runs", **query)}

    def history(self, run_id):
        return [entry["outcome"] for entry in self.run(run_id)["history"]]

    def reverts(self, **query):
        return self.items("/reverts", **query)

    def repository(self, repo):
        return next(found for found in self.items("/repositories") if found["id"] == repo.id)

    def coverage(self, **query):
        return self.get("/outcomes/coverage", **query)


def in_short(label):
    return (
        "unlabeled" if not label or label["success"] is None else f"{label['outcome']}, {label['maturity']}"
    )
