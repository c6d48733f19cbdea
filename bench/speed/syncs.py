"""Reading GitHub: counted calls, an idle sync, the wait for a revert's label, first reads, two workers."""

import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from unittest import mock

import sqlalchemy as sa

from app.proof.git import Git
from bench.speed import options, servers
from bench.speed.figures import compare, finish, in_turns, limit, require, seconds, show
from tests.fakes.github import GIT, REST, FakeGitHub, Repo
from tests.harness import backends
from tests.harness.clock import Clock
from tests.harness.in_process import InProcess
from tests.harness.processes import Processes

PULLS, PULLS_EACH = 1000, 5
# Enough to fill the threads of two workers twice over.
REPOSITORIES = 32
_SYNC_SECONDS = 2
_STRETCH_SECONDS = 3
_LATENCY_SECONDS = 0.25


def await_label(service: Processes, run_id: str, outcome: str) -> None:
    deadline = time.monotonic() + 120
    while service.run(run_id)["label"]["outcome"] != outcome:
        require(time.monotonic() < deadline, f"{run_id} was never labeled {outcome}")
        time.sleep(0.01)


def first_read(service: Processes, *repos: Repo) -> float:
    """Seconds from the end of `upheld connect` until the last of them has been synced."""
    service.connect(*repos)
    return seconds(partial(servers.await_synced, service))


def rest_calls(pulls: int) -> None:
    with FakeGitHub() as github:
        few, many = github.repo("acme/few"), github.repo("acme/many")
        few.merge_many(1)
        many.merge_many(pulls + 1)

        def counted(work: Callable[[], object]) -> int:
            before = len(github.counted_calls)
            work()
            return len(github.counted_calls) - before

        with servers.upheld("sqlite", github) as service:
            fixed = counted(partial(first_read, service, few))
            more = counted(partial(first_read, service, many)) - fixed
            show("Counted calls to connect and read a repository of one pull request", [fixed], "calls")
            limit("Counted calls for each 25 more pull requests", 25 * more / pulls, at_most=1)
            pull = few.open_pull()
            service.send_run("run", github_pr=pull.key)
            merge = counted(
                lambda: (pull.merge(), await_label(service, "run", "merged"), servers.await_idle(service))
            )
            limit("Counted calls for a merge's label", merge, at_most=0)
        with servers.upheld("sqlite", github, UPHELD_SYNC_SECONDS=str(_SYNC_SECONDS)) as service:
            first_read(service, few)
            _await_syncs(service, few, 2)
            limit(
                "Counted calls in three syncs of an idle repository",
                counted(partial(_await_syncs, service, few, 3)),
                at_most=0,
            )


def _await_syncs(service: Processes, repo: Repo, count: int) -> None:
    for _ in range(count):
        last = service.repository(repo)["synced_at"]
        service.wait_for(lambda last=last: service.repository(repo)["synced_at"] != last)


def revert_wait(service: Processes, repo: Repo) -> float:
    """Milliseconds from the reverting merge's webhook to the failure label."""
    pull = repo.open_pull()
    service.send_run(run_id := f"run-{repo.id}-{pull.number}", github_pr=pull.key)
    revert = pull.merge().press_revert_button()
    await_label(service, run_id, "merged")
    time.sleep(0.5)
    repo.github.webhooks.hold()
    revert.merge()
    return 1000 * seconds(lambda: (repo.github.webhooks.release(), await_label(service, run_id, "reverted")))


def waits(database: str, histories: list[Path], rounds: int) -> None:
    with FakeGitHub() as github:
        shop = github.repo("acme/shop")
        large = [_imported(github, f"acme/history-{place}", clone) for place, clone in enumerate(histories)]
        with servers.upheld(database, github) as service:
            first_read(service, shop)
            idle = in_turns(rounds, {"idle": partial(revert_wait, service, shop)})["idle"]
            show(f"From a revert's webhook to its label, {database}, idle", idle, "ms")
            for clone, repo in zip(histories, large, strict=True):
                service.connect(repo)
                connected_at, busy = datetime.now(UTC), []
                while not (synced_at := service.repository(repo)["synced_at"]):
                    busy.append(revert_wait(service, shop))
                taken = (datetime.fromisoformat(synced_at) - connected_at).total_seconds()
                show(
                    f"First read of {len(repo.pulls):,} pull requests from {clone}, {database}", [taken], "s"
                )
                if busy:
                    show("  from another repository's revert to its label meanwhile", busy, "ms")
                own = in_turns(rounds, {"own": partial(revert_wait, service, repo)})["own"]
                show("  from a revert in it to its label afterwards", own, "ms")


def _imported(github: FakeGitHub, name: str, clone: Path) -> Repo:
    """The clone's last 90 days, moved so that they end an hour ago."""

    def git(*arguments: str) -> int:
        return int(subprocess.check_output(["git", "-C", clone, *arguments]))

    newest = datetime.fromtimestamp(git("log", "-1", "--format=%ct"), UTC)
    landings = git("rev-list", "--first-parent", "--count", f"--since={newest - timedelta(days=89)}", "HEAD")
    repo = github.repo(name)
    repo.import_history(clone, landings=landings, shift=datetime.now(UTC) - timedelta(hours=1) - newest)
    return repo


def _small_repositories(github: FakeGitHub) -> list[Repo]:
    repos = [github.repo(f"acme/service-{number}") for number in range(REPOSITORIES)]
    for repo in repos:
        repo.merge_many(PULLS_EACH)[-1].press_revert_button().merge()
    return repos


def _syncs_so_far(github: FakeGitHub) -> int:
    """An idle sync asks once for the list of pull requests."""
    return sum("/pulls?" in call.request and call.status == 304 for call in list(github.calls))


def _idle_stretch(service: Processes, github: FakeGitHub) -> tuple[float, float]:
    """Idle syncs a second, and the milliseconds of CPU that each costs the workers and their children."""

    def reading() -> tuple[float, int, float]:
        cpu = sum(sum(worker.cpu_times()[:4]) for worker in servers.workers_of(service))
        return time.monotonic(), _syncs_so_far(github), cpu

    before = reading()
    time.sleep(_STRETCH_SECONDS)
    elapsed, syncs, cpu = (now - then for now, then in zip(reading(), before, strict=True))
    require(syncs and not any(each["problem"] for each in service.items("/repositories")), "syncs failed")
    return syncs / elapsed, 1000 * cpu / syncs


def idle_counts() -> None:
    """The jobs run in this process, where all can be counted. The installation's own job is shared out."""
    with (
        FakeGitHub() as github,
        backends.SQLite() as backend,
        backend.fresh() as fresh,
        Clock() as clock,
        InProcess(fresh | github.environment(), github, clock) as service,
    ):
        service.connect(*(github.repo(f"acme/service-{number}") for number in range(REPOSITORIES)))
        service.work_until_idle()
        service.sync()
        github.calls.clear()
        commits: list[object] = []
        sa.event.listen(service.db.engine, "commit", commits.append)
        with mock.patch.object(Git, "start", autospec=True, side_effect=Git.start) as started:
            service.sync()
        require(_syncs_so_far(github) == REPOSITORIES, "not every repository was synced")
        requests = [call.request for call in github.calls]
        for what, total in (
            ("REST calls, answered 304", sum(REST in request for request in requests)),
            ("requests to the git server", sum(GIT in request for request in requests)),
            ("git processes", started.call_count),
            ("commits to the database", len(commits)),
        ):
            show("One idle sync", [total / REPOSITORIES], what)


def idle_cost(database: str, rounds: int) -> None:
    with FakeGitHub() as github:
        repos = _small_repositories(github)
        with servers.upheld(database, github, UPHELD_SYNC_SECONDS="1") as service:
            first_read(service, *repos)
            costs = in_turns(rounds, {"idle": lambda: _idle_stretch(service, github)[1]})["idle"]
    show(f"One idle sync, {database}", costs, "ms of the worker's CPU")


def second_worker(rounds: int) -> None:
    """On loopback, workers would only share out this machine's cores. In service they wait for GitHub."""
    with FakeGitHub() as github:
        repos = _small_repositories(github)
        github.faults.delay(_LATENCY_SECONDS)

        def rates(workers: int) -> tuple[float, float]:
            # At this interval every repository is due again before its turn comes.
            with servers.upheld("postgresql", github, workers, UPHELD_SYNC_SECONDS="1") as service:
                taken = first_read(service, *repos)
                require(
                    len(service.reverts(status="verified")) == REPOSITORIES, "not every revert was proved"
                )
                return REPOSITORIES / taken, _idle_stretch(service, github)[0]

        turns = [(rates(2), rates(1)) for _ in range(rounds)]
    for place, what in enumerate(("First reads", "Idle syncs")):
        two, one = ([side[place] for side in sides] for sides in zip(*turns, strict=True))
        slowly = f"GitHub answering in {1000 * _LATENCY_SECONDS:.0f} ms"
        compare(f"{what}, two workers against one, {slowly}", two, one, "a second")


def main() -> None:
    chosen = options.read(__doc__)
    rest_calls(round(PULLS * chosen.share))
    idle_counts()
    for database in chosen.databases:
        idle_cost(database, min(chosen.rounds, 3))
        waits(database, chosen.history, chosen.rounds)
    if "postgresql" in chosen.databases:
        second_worker(min(chosen.rounds, 2))
    finish()


if __name__ == "__main__":
    main()
