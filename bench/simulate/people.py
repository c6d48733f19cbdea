"""What people and agents do on GitHub, chosen at random and written down."""

from datetime import timedelta

from bench.simulate.knowledge import WINDOWS, Undo, Work
from tests.fakes.github import METHODS

SHARED_FILE = "".join(f"setting_{line} = None\n" for line in range(400))


class People:
    def __init__(self, random, github, clock, repos):
        self.random = random
        self.github = github
        self.clock = clock
        self.repos = repos
        self.first_names = {repo: repo.full_name for repo in repos}
        self.works = []
        self.diary = []
        for repo in repos:
            repo.push({"settings.py": SHARED_FILE})

    def act(self):
        acts = {self.open: 2, self.land: 5, self.stack: 2, self.close: 1, self.revert: 5, self.rename: 0.6}
        (chosen,) = self.random.choices(list(acts), list(acts.values()))
        chosen()

    def note(self, text):
        self.diary.append(f"{self.clock.now:%m-%d %H:%M:%S} {text}")

    def open(self, carrier=None):
        repo = carrier.pull.repo if carrier else self.random.choice(self.repos)
        number = repo.last_number + 1
        commits = [
            {f"part_{number}/file_{index}.py": f"VALUE_{number}_{index} = {self.random.random()}\n"}
            for index in range(self.random.randint(1, 3))
        ]
        if not carrier and self.random.random() < 0.3:
            shared = repo.read("settings.py")
            commits.append(
                {"settings.py": shared.replace(f"_{number * 8} = None", f"_{number * 8} = {number}")}
            )
        author = self.random.choice(["octocat", "fixer[bot]", None])
        fork = self.random.choice([None, None, None, "outsider"])
        return self._write_down(
            repo.open_pull(*commits, author=author, fork=fork, base=carrier and carrier.pull)
        )

    def land(self):
        work = self._one_of(self._open_works()) or self.open()
        how = self.random.choice([*METHODS, "queue", "bot"])
        if how == "bot":
            work.pull.land_by_bot()
            self._landed(work, "a bot")
        else:
            self._merge(work, how)
        return work

    def stack(self):
        carrier = self._one_of(self._open_works()) or self.open()
        if not carrier.pull.fork:
            carried = self.open(carrier)
            carried.carrier, carrier.carries = carrier, True
            self._merge(carried, self.random.choice(METHODS))

    def close(self):
        closed = [
            work for work in self.works if work.pull.closed_at and not work.landed_at and not work.carries
        ]
        if work := self._one_of(closed):
            self.note(f"reopened {work.pull.reopen().key}")
        elif work := self._one_of(self._open_works()):
            self.note(f"closed {work.pull.close().key}")

    def revert(self):
        standing = [work for work in self.works if work.landed_at and not work.undone and not work.carrier]
        target = self._one_of(standing) or self.land()
        edge = target.landed_at + WINDOWS[target.run["agent"]] + timedelta(seconds=self.random.randint(0, 1))
        if self.random.random() < 0.25 and edge > self.clock.now:
            self.clock.move_to(edge)
        pull, repo = target.pull, target.pull.repo
        how = self.random.choice(["button", "button", "git", "hand"] + ["name"] * (not target.carries))
        if how == "button":
            revert = self._write_down(pull.press_revert_button())
            self._merge(revert, self.random.choice([*METHODS, "queue"]))
            commit = revert.pull.merge_commit_sha
        elif how == "git":
            commit = repo.push_revert(pull)
        elif how == "hand":
            commit = (
                repo.checkout().squash(repo.checkout().revert(pull).head, f"Back out #{pull.number}").push()
            )
        else:
            claim = repo.open_pull(title=f'Revert "{pull.title}"', body=f"Reverts {pull.key}")
            commit = claim.merge().merge_commit_sha
        target.undone = how != "name"
        target.undos.append(Undo(commit, self.clock.now, verified=how in ("button", "git")))
        self.note(f"reverted {pull.key} by {how} in {commit[:10]}")

    def rename(self):
        """Once the first name is free, a newcomer may take it."""
        repo = self.random.choice(self.repos)
        self.clock.advance(minutes=1)
        if repo.full_name == self.first_names[repo] or self.random.random() < 0.5:
            repo.rename(f"{repo.name}-next")
            self.note(f"renamed to {repo.full_name}")
        else:
            self.github.repo(self.first_names[repo]).merge_many(2)
            self.note(f"a newcomer holds {self.first_names[repo]}")

    def _merge(self, work, how):
        if how != "queue":
            work.pull.merge(how, delete_branch=not work.pull.fork and self.random.random() < 0.5)
            return self._landed(work, how)
        others = [
            other for other in self._open_works() if other.pull.repo is work.pull.repo and other is not work
        ]
        group, method = [work, *others[:1]], self.random.choice(METHODS)
        work.pull.repo.merge_queue(*(each.pull for each in group), method=method)
        for each in group:
            self._landed(each, f"{method} in a queue")
        return None

    def _landed(self, work, how):
        work.landed_at = self.clock.now
        self.note(f"landed {work.pull.key} on {work.pull.base} by {how}")

    def _write_down(self, pull):
        record_keys = [{"github_pr": pull.key}, {"github_pr": pull.html_url}]
        if not pull.fork:
            record_keys.append({"github_branch": f"{pull.repo.full_name}:{pull.branch}"})
        run = {
            "id": f"{self.first_names[pull.repo].partition('/')[2]}-{pull.number}",
            "agent": self.random.choice(list(WINDOWS)),
            "started_at": self.clock.now,
            "record_keys": self.random.choice(record_keys),
        }
        self.works.append(work := Work(pull, run))
        self.note(f"opened {pull.key} for {run['agent']} as {run['record_keys']}")
        return work

    def _open_works(self):
        return [work for work in self.works if not work.pull.closed_at]

    def _one_of(self, candidates):
        return self.random.choice(candidates) if candidates else None
