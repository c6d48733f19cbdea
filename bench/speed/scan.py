"""`upheld scan` over 4,000 landings, start-up included, against `git log -p --first-parent` over the same."""

from functools import partial

from bench.scan_speed import TARGET, timed
from bench.score_scan import scan_command
from bench.speed import options
from bench.speed.figures import compare, finish, in_turns

LANDINGS = 4000


def main() -> None:
    chosen = options.read(__doc__)
    if not chosen.history:
        print("Scan: not timed. Give a full clone of a large repository with --history.")
    for clone in chosen.history:
        git_log = ["git", "-C", str(clone), "log", "-p", "--first-parent", f"-{LANDINGS}"]
        sides = {
            "git": partial(timed, git_log),
            "scan": partial(timed, scan_command(clone, "HEAD", LANDINGS)),
        }
        theirs, ours = ([wall for wall, _ in turns] for turns in in_turns(chosen.rounds, sides).values())
        compare(f"Scan of {clone}", ours, theirs, "s", at_most=TARGET)
    finish()


if __name__ == "__main__":
    main()
