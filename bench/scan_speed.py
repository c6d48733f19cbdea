"""Times `upheld scan` against `git log -p --first-parent`, in turns, start-up included."""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from bench.score_scan import histories, read_rows, scan_command

TARGET = 0.5


def timed(command: list[str]) -> tuple[float, float]:
    """Wall-clock and CPU seconds, the command's children included."""
    cpu, wall = _cpu_of_children(), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - wall, _cpu_of_children() - cpu


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="CLONE ROWS")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ratios = []
    for clone, path in histories(parser, arguments.paths):
        header, _ = read_rows(path)
        head, landings = header["head"], header["landings"]
        git_log = ["git", "-C", str(clone), "log", "-p", "--first-parent", f"-{landings}", head]
        try:
            rounds = [
                (*timed(git_log), *timed(scan_command(clone, head, landings)))
                for _ in range(arguments.rounds)
            ]
        except subprocess.CalledProcessError as failure:
            if failure.cmd != git_log:
                raise
            print(f"{header['repository']}: not timed, as git log fails in this clone")
            continue
        git_wall, git_cpu, wall, cpu = map(median, zip(*rounds, strict=True))
        ratios.append(wall / git_wall)
        print(
            f"{header['repository']}: scan {wall:.2f} s, git log {git_wall:.2f} s, ratio {ratios[-1]:.2f}; "
            f"in CPU time {cpu:.2f} s, {git_cpu:.2f} s, ratio {cpu / git_cpu:.2f}"
        )
    sys.exit(0 if ratios and max(ratios) <= TARGET else 1)


if __name__ == "__main__":
    main()
