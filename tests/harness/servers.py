"""A PostgreSQL and a Redis of a test's own, which it may stop, kill or fill."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from glob import glob
from pathlib import Path

import redis

from tests.harness.backends import SECRET_KEY, NotFound, migrate
from tests.harness.processes import free_port


class OwnPostgreSQL:
    def __init__(self, within=None):
        self._within = within

    def __enter__(self):
        debian = sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)
        self._pg_ctl = shutil.which("pg_ctl", path=os.pathsep.join([*debian, os.environ["PATH"]]))
        if not self._pg_ctl:
            raise NotFound("PostgreSQL's pg_ctl was not found: install the server")
        self.folder = Path(tempfile.mkdtemp(prefix="upheld-postgresql-", dir=self._within))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.getuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._control("init", "-o", "--auth=trust --username=postgres --no-sync --encoding=UTF8 --no-locale")
        self.start()
        migrate(database_url=self.url, secret_key=SECRET_KEY)
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._control("start", "-o", options)

    def crash(self):
        """Stops it with no checkpoint, so that the next start replays its log."""
        self._control("stop", "--mode=immediate", check=False)

    def _control(self, *arguments, check=True):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [self._pg_ctl, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, user=self._user, cwd=self.folder, check=check, **quiet)


class OwnRedis:
    def __enter__(self):
        if not shutil.which("redis-server"):
            raise NotFound("redis-server was not found: install it")
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self.start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.crash()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        while self._process.poll() is None:
            with suppress(redis.ConnectionError):
                return self.client.ping()
            time.sleep(0.02)
        raise AssertionError("redis-server did not start")

    def crash(self):
        self._process.kill()
        self._process.wait()


def settings_for(postgresql, own_redis, folder):
    return {
        "UPHELD_DATA_DIR": folder,
        "DATABASE_URL": postgresql.url,
        "REDIS_URL": own_redis.url,
        "UPHELD_SECRET_KEY": SECRET_KEY,
    }
