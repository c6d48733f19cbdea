"""Runs the fault simulation over many seeds: python -m bench.simulate --seeds 1000"""

import argparse
import logging
import sys
import traceback
from collections import Counter

import structlog

from bench.simulate.play import Play
from tests.fakes.github import FakeGitHub
from tests.harness import backends
from tests.harness.clock import Clock
from tests.harness.in_process import InProcess


def play(seed, backend):
    with (
        backend.fresh() as settings,
        Clock() as clock,
        FakeGitHub() as github,
        InProcess(settings | github.environment(), github, clock) as upheld,
    ):
        return Play(seed, upheld).run()


def main():
    parser = argparse.ArgumentParser("python -m bench.simulate", description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="how many seeds to play")
    parser.add_argument("--first", type=int, default=0, help="the seed to begin with")
    parser.add_argument("--postgresql", action="store_true", help="on PostgreSQL with RQ, and not on SQLite")
    options = parser.parse_args()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))

    labels, failed = Counter(), []
    with backends.PostgreSQL() if options.postgresql else backends.SQLite() as backend:
        for played, seed in enumerate(range(options.first, options.first + options.seeds), 1):
            try:
                labels += play(seed, backend)
            except Exception:
                failed.append(seed)
                print(f"Seed {seed} failed:\n{traceback.format_exc(limit=-3)}", flush=True)
            if played % 10 == 0 or played == options.seeds:
                print(
                    f"{played} seeds played, {len(failed)} failed {failed}; labels: {dict(labels)}",
                    flush=True,
                )
    sys.exit(bool(failed))


main()
