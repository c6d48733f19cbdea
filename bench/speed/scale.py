"""Routes, pages and commands at 1,000,000 runs against 100,000, with 200 agents and 500 repositories."""

from contextlib import ExitStack
from functools import partial

from bench.speed import options, servers
from bench.speed.calls import calls_on
from bench.speed.data_sets import SIZES, copy_of
from bench.speed.figures import compare, finish, in_turns, seconds, show
from bench.speed.workload import FIRST_REPOSITORY
from tests.harness.processes import Processes

TARGET, MEMORY_TARGET = 2, 1.2
_AGENT = "agent-0"


def window_change(service: Processes) -> float:
    """Runs labeled anew a second, once the busiest agent's window has changed."""

    def change() -> None:
        service.put(f"/agents/{_AGENT}", window_days=14)
        servers.await_idle(service)

    return service.coverage(agent=_AGENT)["runs"] / seconds(change)


def large_jobs(what: str, service: Processes) -> None:
    """Their work grows with the data, so they have no target."""
    runs, repository = service.coverage(agent=_AGENT)["runs"], f"/repositories/{FIRST_REPOSITORY}"
    taken = seconds(lambda: service.api.get("/runs.csv", params={"agent": _AGENT}).raise_for_status())
    show(f"{what}, the busiest agent's runs as CSV", [runs / taken], "runs a second")
    show(f"{what}, a window change", [window_change(service)], "runs a second")
    show(
        f"{what}, pausing a repository",
        [1000 * seconds(partial(service.patch, repository, enabled=False))],
        "ms",
    )
    show(
        f"{what}, upheld backup", [seconds(partial(service.cli, "backup", service.folder / "backup.db"))], "s"
    )


def compare_sizes(database: str, services: list[Processes], rounds: int) -> None:
    calls = {size: calls_on(service, rounds + 1) for size, service in zip(SIZES, services, strict=True)}
    for what in calls[SIZES[0]]:
        turns = in_turns(rounds, {str(size): partial(seconds, calls[size][what]) for size in SIZES})
        small, medium, large = ([1000 * taken for taken in side] for side in turns.values())
        compare(f"{database}, {what}", large, medium, "ms", at_most=TARGET)
        show(f"  at {SIZES[0]:,} runs", small, "ms")
    for size, service in zip(SIZES[1:], services[1:], strict=True):
        large_jobs(f"{database}, {size:,} runs", service)
    servers.compare_memory(f"{database}, ten times the data", services[2], services[1], MEMORY_TARGET)


def main() -> None:
    chosen = options.read(__doc__)
    for database in chosen.databases:
        with ExitStack() as stack:
            copies = [stack.enter_context(copy_of(chosen.cache, database, size)) for size in SIZES]
            services = [stack.enter_context(servers.upheld_on(copy)) for copy in copies]
            compare_sizes(database, services, chosen.rounds)
    finish()


if __name__ == "__main__":
    main()
