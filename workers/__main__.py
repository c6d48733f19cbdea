"""The worker that `upheld serve` starts. A byte on standard input wakes it, and the pipe's end stops it."""

import os

from app.settings import Settings
from workers.running.process import run_worker
from workers.running.runner import Runner


def _listen(settings: Settings, runner: Runner) -> None:
    while os.read(0, 4096):
        runner.wake()


run_worker(_listen)
