"""Reading GitHub: counted REST calls, the wait for a revert's label, a first read, and a second worker."""

import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from bench.speed import options, servers
from bench.speed.figures import compare, finish, in_turns, limit, require, seconds, show
from tests.fakes.github import FakeGitHub, Repo
from tests.harness.processes import Processes

PULLS, REPOSITORIES, PULLS_EACH = 1000, 24, 25
_SYNC_SECONDS = 2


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
    service.send_run(run_id := f"run-{pull.number}", github_pr=pull.key)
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


def _imported(github: FakeGitHub, name: str, clone: Path) -> Repo:
    """The clone's last 90 days, moved so that they end an hour ago."""

    def git(*arguments: str) -> int:
        return int(subprocess.check_output(["git", "-C", clone, *arguments]))

    newest = datetime.fromtimestamp(git("log", "-1", "--format=%ct"), UTC)
    landings = git("rev-list", "--first-parent", "--count", f"--since={newest - timedelta(days=89)}", "HEAD")
    repo = github.repo(name)
    repo.import_history(clone, landings=landings, shift=datetime.now(UTC) - timedelta(hours=1) - newest)
    return repo


def second_worker(rounds: int, count: int) -> None:
    with FakeGitHub() as github:
        repos = [github.repo(f"acme/service-{number}") for number in range(count)]
        for repo in repos:
            repo.merge_many(PULLS_EACH)[-1].press_revert_button().merge()

        def rate(workers: int) -> float:
            with servers.upheld("postgresql", github, workers) as service:
                taken = first_read(service, *repos)
                require(len(service.reverts(status="verified")) == count, "not every revert was proved")
            return count / taken

        rates = in_turns(rounds, {"two": partial(rate, 2), "one": partial(rate, 1)})
    compare("First reads, two workers against one", rates["two"], rates["one"], "repositories a second")


def main() -> None:
    chosen = options.read(__doc__)
    rest_calls(round(PULLS * chosen.share))
    for database in chosen.databases:
        waits(database, chosen.history, chosen.rounds)
    if "postgresql" in chosen.databases:
        second_worker(min(chosen.rounds, 2), max(2, round(REPOSITORIES * chosen.share)))
    finish()


if __name__ == "__main__":
    main()
