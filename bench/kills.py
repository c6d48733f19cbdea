"""Kills a busy service again and again, fills its disk, and checks that nothing was lost or doubled."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.fakes.github import FakeGitHub
from tests.harness import mishaps
from tests.harness.load import Load
from tests.harness.processes import Processes
from tests.harness.servers import OwnPostgreSQL, OwnRedis, settings_for

DISK_MB = 600
PATIENCE_SECONDS = 600


class Patient(Processes):
    """On a busy machine a slow start must not end a long run."""

    def wait_for(self, condition, seconds=0):
        return super().wait_for(condition, max(seconds, PATIENCE_SECONDS))


def storm(database, kills, seed):
    chance, done = random.Random(seed), Counter()
    with ExitStack() as stack:
        disk, is_small = stack.enter_context(small_disk())
        (folder := disk / "upheld").mkdir()
        settings = {"UPHELD_DATA_DIR": folder}
        if database == "postgresql":
            postgresql, redis = stack.enter_context(OwnPostgreSQL(disk)), stack.enter_context(OwnRedis())
            settings = settings_for(postgresql, redis, folder)
        github = stack.enter_context(FakeGitHub())
        settings |= github.environment() | {"UPHELD_SYNC_SECONDS": 3}
        service = Patient(settings, github, workers=2)
        service.log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
        stack.enter_context(service)
        with Load(service, github) as load:
            for kill in range(1, kills + 1):
                time.sleep(chance.uniform(0, 3))
                if chance.random() < 0.4:
                    mishaps.kill_web(service)
                    done["web killed"] += 1
                else:
                    mishaps.kill_worker(service, chance.choice)
                    done["worker killed"] += 1
                if database == "postgresql" and kill % 10 == 3:
                    redis.client.flushall()
                    done["Redis emptied"] += 1
                if database == "postgresql" and kill % 10 == 0:
                    name, server = (
                        ("Redis killed", redis) if kill % 20 else ("PostgreSQL crashed", postgresql)
                    )
                    mishaps.crash(server, service, chance.uniform(1, 5))
                    done[name] += 1
                print(f"{database}: {kill} of {kills} kills", end="\r", file=sys.stderr)
            if is_small:
                fill(disk, load)
                done["disk filled"] += 1
                if database == "postgresql":
                    # It stops when its log cannot grow, and a supervisor would start it again.
                    mishaps.crash(postgresql, service, 0)
                enough = len(load.histories) + 50
                service.wait_for(lambda: len(load.histories) > enough)
        load.check(PATIENCE_SECONDS)
    print(f"{database}: {', '.join(f'{count} x {name}' for name, count in done.items())}")
    print(f"  {len(load.histories):,} runs and {len(load.changes):,} changes; none lost, doubled or missed")
    print(f"  API answers: {dict(load.answers)}", flush=True)


@contextmanager
def small_disk():
    """A folder, and whether it is a file system of its own, which only root can mount."""
    with tempfile.TemporaryDirectory(prefix="upheld-disk-") as folder:
        os.chmod(folder, 0o755)
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m,mode=755", "tmpfs", folder]
        ).returncode:
            print("No tmpfs can be mounted, so the disk will not be filled.")
            yield Path(folder), False
            return
        try:
            yield Path(folder), True
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, load):
    """Keeps the disk full until writes have been refused for a while."""
    enough = load.answers[503] + 100
    with (disk / "ballast").open("wb", buffering=0) as ballast:

        def refused_enough():
            with suppress(OSError):
                while True:
                    ballast.write(bytes(1 << 20))
            return load.answers[503] > enough

        load.service.wait_for(refused_enough)
    (disk / "ballast").unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m bench.kills", description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="Both, unless given.")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for database in [arguments.database] if arguments.database else ["postgresql", "sqlite"]:
        storm(database, arguments.kills, arguments.seed)
