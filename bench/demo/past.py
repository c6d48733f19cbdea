"""Ten weeks of a team's work: on GitHub, and as its agents told Upheld."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from heapq import heappop, heappush
from itertools import count, cycle
from random import Random

from bench.demo.changes import FIXES, PARTS, TESTS, UPGRADES, open_change, revert_by_hand
from tests.fakes.github import METHODS

DAYS = 70


@dataclass(frozen=True)
class Author:
    login: str
    titles: list[str]
    pulls: int
    merged: float
    reverted: float
    agent: str | None = None
    """None for those who send no runs."""
    version: str | None = None
    cost: float = 0
    days_ago: tuple[float, float] = (0.2, DAYS)
    prefix: str = ""


AUTHORS = [
    Author("acme-fixer[bot]", FIXES, 70, 0.62, 0.14, "fixer", "1.3", 1.90, (42, DAYS), "fixer/"),
    Author("acme-fixer[bot]", FIXES, 70, 0.76, 0.08, "fixer", "1.4", 1.40, (20, 42), "fixer/"),
    Author("acme-fixer[bot]", FIXES, 80, 0.91, 0.03, "fixer", "2.0", 1.10, (0.2, 20), "fixer/"),
    Author("acme-upgrader[bot]", UPGRADES, 60, 0.7, 0.12, "upgrader", "0.9", 4.20, prefix="upgrade/"),
    Author("test-writer[bot]", TESTS, 40, 0.8, 0.03, prefix="test-writer/"),
    Author("octocat", FIXES + UPGRADES, 110, 0.88, 0.02),
    Author("Copilot", FIXES, 14, 0.7, 0, prefix="copilot/"),
]


class Past:
    def __init__(self, github):
        self.github = github
        self.random = Random(5)
        self.now = github.now()
        self.runs = []
        self.outcomes = []
        self._agenda = []
        self._order = count()
        self._unresolved_kinds = cycle(["manual", None, None, "mixed", None, "partial", None, None])
        with github.at(self.now - timedelta(days=400)):
            self.repos = [github.repo(name) for name in PARTS]
        for author in AUTHORS:
            for _ in range(author.pulls):
                self._plan(self._some_time(*author.days_ago), partial(self._open, author))
        while self._agenda:
            when, _, act = heappop(self._agenda)
            with github.at(when):
                act()
        self._answer_tickets()
        self._write_release_notes()

    def tell(self, upheld):
        """Sends it all through the API, as the agents and the help desk would have."""
        upheld.put(
            "/agents/fixer",
            success_definition="The fix merged, and nobody reverted it within a week.",
            target_rate=0.65,
            min_outcomes=50,
        )
        upheld.put("/agents/upgrader", window_days=14, target_rate=0.8, min_outcomes=30)
        upheld.put("/agents/test-writer", github_authors=["test-writer[bot]"])
        upheld.put("/agents/release-notes", sample_checks=True)
        sides = {
            "on_pass": {"success": True, "outcome": "resolved"},
            "on_fail": {"success": False, "outcome": "reopened"},
        }
        upheld.post(
            "/rules", agent="support", template="support", key_type="ticket", event_source="api", **sides
        )
        upheld.post("/runs", sorted(self.runs, key=lambda run: run["started_at"]))
        upheld.post("/outcomes/by-key", [each for each in self.outcomes if each["occurred_at"] < self.now])
        notes = [run["id"] for run in self.runs if run["agent"] == "release-notes"]
        for index, run_id in enumerate(notes[:9]):
            upheld.post(
                f"/runs/{run_id}/outcome", source="eval" if index % 3 else "inferred", success=index != 4
            )

    def _plan(self, when, act):
        if when < self.now:
            heappush(self._agenda, (when, next(self._order), act))

    def _later(self, most_hours, act):
        self._plan(self.github.now() + timedelta(hours=self.random.uniform(0.5, most_hours)), act)

    def _some_time(self, least_days=0.2, most_days=DAYS):
        return self.now - timedelta(days=self.random.uniform(least_days, most_days))

    def _open(self, author):
        (repo,) = self.random.choices(self.repos, [5, 3, 2])
        title = self.random.choice(author.titles).format(self.random.choice(PARTS[repo.full_name]))
        pull = open_change(repo, title, author.login, author.prefix)
        if author.agent:
            run = self._run(author.agent, author.version, author.cost, pull.created_at)
            run["record_keys"] = {"github_pr": pull.key}
            if author.agent == "upgrader" and self.random.random() < 0.3:
                run |= {"success": True, "outcome": "tests_passed"}
            if self.random.random() < 0.06:
                crashed = self._run(author.agent, author.version, author.cost / 3, run["started_at"])
                crashed |= {"status": "failed", "error": "The sandbox ran out of time."}
        merges = self.random.random() < author.merged
        self._later(48, partial(self._merge, author, pull) if merges else pull.close)

    def _merge(self, author, pull):
        pull.merge(self.random.choices(METHODS, [2, 7, 1])[0], delete_branch=True)
        if self.random.random() < author.reverted:
            self._later(self.random.choice([6, 30, 100, 260]), partial(self._revert, pull))

    def _revert(self, pull):
        if kind := next(self._unresolved_kinds):
            revert_by_hand(pull, kind)
        elif self.random.random() < 0.7:
            pull.press_revert_button().merge(delete_branch=True)
        else:
            pull.repo.push_revert(pull)

    def _answer_tickets(self):
        for ticket in range(4100, 4250):
            ended_at = self._some_time()
            self._run("support", "3.1", 0.06, ended_at)["record_keys"] = {"ticket": ticket}
            luck = self.random.random()
            record = {"key_type": "ticket", "key_value": ticket}
            if luck < 0.85:
                self.outcomes.append(
                    record | {"state": "resolved", "occurred_at": ended_at + timedelta(hours=1)}
                )
            if luck < 0.12:
                self.outcomes.append(
                    record | {"state": "reopened", "occurred_at": ended_at + timedelta(days=2)}
                )
            elif luck < 0.45:
                rating = {"success": luck > 0.17, "outcome": "rated_good" if luck > 0.17 else "rated_bad"}
                self.outcomes.append(record | rating | {"occurred_at": ended_at + timedelta(days=1)})

    def _write_release_notes(self):
        for release in range(18):
            part = self.random.choice(PARTS["acme/shop"])
            run = self._run("release-notes", "1.0", 0.02, self._some_time())
            run["input"] = f"Write the notes for release 5.{release} of the shop."
            run["output"] = f"Release 5.{release}\n\n- {self.random.choice(FIXES).format(part)}."

    def _run(self, agent, version, usual_cost, ended_at):
        run = {
            "id": f"{agent}-{self.random.getrandbits(32):08x}",
            "agent": agent,
            "version": version,
            "started_at": ended_at - timedelta(minutes=self.random.randint(2, 25)),
            "ended_at": ended_at,
            "cost_usd": round(usual_cost * self.random.lognormvariate(0, 0.4), 3),
        }
        self.runs.append(run)
        return run
