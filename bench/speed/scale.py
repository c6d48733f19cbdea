"""Routes, pages and commands at 1,000,000 runs against 100,000, with 200 agents and 500 repositories."""

from contextlib import ExitStack
from functools import partial

from bench.speed import options, servers
from bench.speed.calls import calls_on
from bench.speed.data_sets import SIZES, copy_of
from bench.speed.figures import compare, finish, in_turns, seconds, show
from tests.harness.processes import Processes

TARGET, MEMORY_TARGET = 2, 1.2
_AGENT = "agent-0"


def window_change(service: Processes) -> float:
    """Runs labeled anew a second, once the busiest agent's window has changed."""

    def change() -> None:
        service.put(f"/agents/{_AGENT}", window_days=14)
        servers.await_idle(service)

    return service.coverage(agent=_AGENT)["runs"] / seconds(change)


def compare_sizes(database: str, large: Processes, small: Processes, rounds: int) -> None:
    on_large, on_small = calls_on(large, rounds + 1), calls_on(small, rounds + 1)
    for what in on_large:
        sides = {"large": partial(seconds, on_large[what]), "small": partial(seconds, on_small[what])}
        ours, theirs = ([1000 * taken for taken in side] for side in in_turns(rounds, sides).values())
        compare(f"{database}, {what}", ours, theirs, "ms", at_most=TARGET)
    for service, size in zip((small, large), SIZES, strict=True):
        show(f"{database}, a window change at {size:,} runs", [window_change(service)], "runs a second")
    servers.compare_memory(f"{database}, ten times the data", large, small, MEMORY_TARGET)


def main() -> None:
    chosen = options.read(__doc__)
    for database in chosen.databases:
        with ExitStack() as stack:
            small, large = (
                stack.enter_context(
                    servers.upheld_on(stack.enter_context(copy_of(chosen.cache, database, size)))
                )
                for size in SIZES
            )
            compare_sizes(database, large, small, chosen.rounds)
    finish()


if __name__ == "__main__":
    main()
