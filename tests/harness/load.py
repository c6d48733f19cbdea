"""Agents, GitHub and a reader of `/changes`, all busy at once, who remember what they were answered."""

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx2

from tests.harness.workspace import in_short

PAUSE_SECONDS = 0.1


class Load:
    """A write is sent until it is answered and never again, so that a lost one stays lost."""

    def __init__(self, service, github):
        self.service, self.github = service, github
        self.histories = {}
        """What each run's history must come to be."""
        self.changes = []
        self.answers = Counter()
        self._cursor = None
        self._stopping = threading.Event()

    def __enter__(self):
        service = self.service
        self.shop, self.unsynced = self.github.repo("acme/shop"), self.github.repo("acme/unsynced")
        service.connect(self.shop, self.unsynced)
        service.wait_for(lambda: all(found["synced_at"] for found in service.items("/repositories")))
        # No sync can make up for this repository's webhooks, so a lost one shows.
        self.github.faults.fail(r"acme/unsynced", 502, times=None)
        self._pool = ThreadPoolExecutor(5)
        steps = (self._report, self._report_by_key, self._merge_and_revert, self._merge_unsynced, self._read)
        self._busy = [self._pool.submit(self._repeat, step) for step in steps]
        return self

    def __exit__(self, failure, *_):
        self._stopping.set()
        self._pool.shutdown()
        for busy in () if failure else self._busy:
            busy.result()

    def check(self, seconds=120):
        """Once the work has caught up: nothing is lost, nothing is doubled, and the reader missed nothing."""
        service = self.service

        def wrong():
            found = {
                run["id"]: [line["outcome"] for line in run["history"]] for run in service.items("/runs")
            }
            return {
                id_: found.get(id_)
                for id_ in found | self.histories
                if found.get(id_) != self.histories.get(id_)
            }

        deadline = time.monotonic() + seconds
        while differences := wrong():
            assert time.monotonic() < deadline, differences
            time.sleep(0.5)
        while self._read():
            pass
        assert self.changes == service.items("/changes")
        told = {change["run_id"]: in_short(change["label"]) for change in self.changes}
        assert told == {run["id"]: in_short(run["label"]) for run in service.items("/runs")}
        assert len({(change["run_id"], in_short(change["label"])) for change in self.changes}) == len(
            self.changes
        )
        coverage = service.coverage()
        assert coverage["runs"] == coverage["reported"] == coverage["cost_usd"] == len(self.histories)
        # RQ logs with a traceback that Redis is gone, or was emptied under a wake-up.
        lost = re.compile(r"redis\.exc|InvalidJobOperation: Failed to retrieve status")
        logged = "".join(line for line in service.log.read_text().splitlines(True) if not lost.search(line))
        assert "Traceback" not in logged, logged.partition("Traceback")[2][:8000]

    def _repeat(self, step):
        for number in count():
            if self._stopping.wait(PAUSE_SECONDS):
                return
            step(number)

    def _report(self, number):
        self._send_run(run_id := f"own-{number}", {})
        self._call("POST", f"/runs/{run_id}/outcome", json={"success": True})
        self.histories[run_id] = ["success"]

    def _report_by_key(self, number):
        outcome = {"key_type": "ticket", "key_value": number, "success": False, "event_id": number}
        self._call("POST", "/outcomes/by-key", json=outcome)
        self._send_run(run_id := f"ticket-{number}", {"ticket": number})
        self.histories[run_id] = ["failure"]

    def _merge_and_revert(self, number):
        pull = self.shop.open_pull({f"{number % 20}/{number}.py": f"N = {number}\n"})
        self._send_run(run_id := f"shop-{number}", {"github_pr": pull.key})
        pull.merge(("merge", "squash", "rebase")[number % 3])
        self.histories[run_id] = ["merged"]
        if number % 4 == 0:
            pull.press_revert_button().merge()
            self.histories[run_id].append("reverted")
        self._stopping.wait(5 * PAUSE_SECONDS)

    def _merge_unsynced(self, number):
        pull = self.unsynced.open_pull({"version": f"{number}\n"}).merge()
        webhooks = self.github.webhooks

        def is_merge(delivery):
            told = delivery.payload.get("pull_request", {})
            return told.get("id") == pull.id and told["merged"]

        # Whichever thread acts on the fake GitHub last sends its webhooks.
        delivery = self.service.wait_for(lambda: next(filter(is_merge, reversed(webhooks.sent)), None))
        self.service.wait_for(lambda: delivery.status == 202 or webhooks.send(delivery) == 202, 180)
        self._send_run(run_id := f"unsynced-{number}", {"github_pr": pull.key})
        self.histories[run_id] = ["merged"]

    def _read(self, _number=None):
        page = self._call("GET", "/changes", params={"cursor": self._cursor, "limit": 1000})
        self.changes += page["items"]
        self._cursor = page["next_cursor"]
        return page["items"]

    def _send_run(self, run_id, record_keys):
        self._call(
            "POST", "/runs", json={"id": run_id, "agent": "fixer", "record_keys": record_keys, "cost_usd": 1}
        )

    def _call(self, method, path, **request):
        def answered():
            try:
                response = self.service.api.request(method, path, **request)
            except httpx2.TransportError:
                self.answers["none"] += 1
                return None
            self.answers[response.status_code] += 1
            assert response.status_code in (200, 503), response.text
            return response.is_success and response.json()

        return self.service.wait_for(answered, 180)
