"""Plays one seed, and holds the service's labels against the script's knowledge."""

from collections import Counter
from datetime import datetime
from random import Random

from bench.simulate.knowledge import WINDOWS
from bench.simulate.people import People
from bench.simulate.weather import Weather
from tests.harness.workspace import MATURE, REVERTED, in_short

ROUNDS = 4
PAUSES_IN_SECONDS = (0, 1, 40, 600, 3 * 3600, 30 * 3600)


class Play:
    def __init__(self, seed, upheld):
        self.random = Random(seed)
        self.upheld = upheld
        self.clock = upheld.clock
        names = ["acme/shop", "acme/site"][: self.random.choice([1, 1, 1, 2])]
        self.repos = [upheld.github.repo(name) for name in names]
        self.people = People(self.random, upheld.github, self.clock, self.repos)
        self.weather = Weather(self.random, upheld, self.people)
        # The second workspace decides nothing, so it must never feel the first one's decisions.
        self.workspaces = [upheld, upheld.workspace("other")][: self.random.choice([1, 1, 2])]

    def run(self):
        """Returns how many runs ended with each label. A failure carries the diary."""
        try:
            return self._run()
        except Exception as error:
            error.add_note("\n".join(self.people.diary))
            raise

    def _run(self):
        for workspace in self.workspaces:
            workspace.connect(*self.repos)
            for agent, window in WINDOWS.items():
                workspace.put(f"/agents/{agent}", window_days=window.days)
        for _ in range(ROUNDS):
            for _ in range(self.random.randint(2, 6)):
                if self.random.random() < 0.5:
                    self.weather.change()
                self.people.act()
                self.clock.advance(seconds=self.random.choice(PAUSES_IN_SECONDS))
            self._send_runs(share=0.7)
            self.weather.work()
            self._decide()
            self._check_final_labels_so_far()
        self.weather.calm()
        self._send_runs(share=1)
        # An hour ends any rate limit. One sync finds an installation again, and the next reads through it.
        self.clock.advance(hours=1)
        self.upheld.sync(outage=True)
        self.upheld.sync()
        for workspace in self.workspaces:
            self._check_reverts(workspace)
            self._check_runs(workspace)
        return Counter(self.upheld.standings().values())

    def _send_runs(self, share):
        """Some come long after their pull request, and some come twice."""
        works = [work for work in self.people.works if self.random.random() < (0.1 if work.sent else share)]
        for workspace in self.workspaces if works else ():
            workspace.post("/runs", [work.run for work in works])
        for work in works:
            work.sent = True

    def _decide(self):
        undos = {(work.pull.number, undo.commit): undo for work in self.people.works for undo in work.undos}
        for revert in sorted(self.upheld.reverts(), key=lambda revert: (revert["commit"], revert["id"])):
            undo = undos.get((revert["target_number"], revert["commit"]))
            if undo and self.random.random() < 0.3:
                undo.decisions[self.upheld.name] = counts = self.random.random() < 0.6
                verb = "confirm" if counts else "dismiss"
                self.upheld.post(f"/reverts/{revert['id']}/{verb}", reason="Simulated")
                self.people.note(f"{verb} {undo.commit[:10]}")

    def _check_final_labels_so_far(self):
        """In bad weather a label may lag, but it never calls a run reverted or mature wrongly."""
        for workspace in self.workspaces:
            standings = workspace.standings()
            for work in self.people.works:
                if (standing := standings.get(work.run["id"])) in (MATURE, REVERTED):
                    expected, _ = work.expected(workspace.name, self.clock.now)
                    assert standing == expected, (
                        f"{work.run['id']} is {standing} too soon, and not {expected}"
                    )

    def _check_runs(self, workspace):
        announced = {change["run_id"]: change["label"] for change in workspace.items("/changes")}
        for work in self.people.works:
            run = workspace.run(work.run["id"])
            label, name = run["label"], f"{run['id']} in {workspace.name}"
            when = None if label["success"] is None else datetime.fromisoformat(label["occurred_at"])
            expected = work.expected(workspace.name, self.clock.now)
            assert (in_short(label), when) == expected, f"{name} should be {expected}, and is {label}"
            assert in_short(announced.get(run["id"])) == expected[0], f"/changes is behind on {name}"
            told = Counter(entry["outcome"] for entry in run["history"])
            once = (int(work.landed_at is not None), int(expected[0] == REVERTED))
            assert (told["merged"], told["reverted"]) == once, f"the history of {name} has {told}"

    def _check_reverts(self, workspace):
        problems = [repository["problem"] for repository in workspace.items("/repositories")]
        assert problems == [None] * len(self.repos), f"problems remain: {problems}"
        listed = {(each["target_number"], each["commit"]): each["kind"] for each in workspace.reverts()}
        made = {(work.pull.number, undo.commit): undo for work in self.people.works for undo in work.undos}
        for pair, undo in made.items():
            assert pair in listed, f"the revert {pair} was missed; there are {listed}"
            assert (listed[pair] is None) == undo.verified, f"the revert {pair} has the kind {listed[pair]}"
        roots = {work.pull.number for work in self.people.works if not work.carrier}
        invented = [
            pair for pair, kind in listed.items() if not kind and pair[0] in roots and pair not in made
        ]
        assert not invented, f"wrongly verified: {invented}"
