"""The peak memory of web and worker under ten times the backlog."""

from bench.speed import options, servers
from bench.speed.backlog import Backlog
from bench.speed.figures import finish
from bench.speed.merges import drain_rate
from bench.speed.scale import MEMORY_TARGET
from tests.fakes.github import FakeGitHub

MERGES = 5000


def main() -> None:
    chosen = options.read(__doc__)
    count = round(MERGES * chosen.share)
    for database in chosen.databases:
        with (
            FakeGitHub() as github,
            servers.upheld(database, github) as small,
            servers.upheld(database, github) as large,
        ):
            backlog = Backlog(chosen.cache, github)
            backlog.connect(small, large)
            drain_rate(backlog, small, count)
            drain_rate(backlog, large, 10 * count)
            servers.compare_memory(f"{database}, ten times the backlog", large, small, MEMORY_TARGET)
    finish()


if __name__ == "__main__":
    main()
