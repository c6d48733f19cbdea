"""Runs git with none of the machine's or the user's configuration, and never without a time limit."""

import hashlib
import os
import re
import signal
import subprocess
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

from app.core.errors import Unavailable

OLDEST_GIT = (2, 38)
TIMEOUT_SECONDS = 600

# These can go on for long without a word. The others end once their pipes close.
_LINGERING = ("fetch", "ls-remote", "gc")

# What git needs to start and to reach a server through a proxy or a private certificate authority.
_INHERITED = re.compile(
    r"PATH|TMPDIR|LD_LIBRARY_PATH|GIT_EXEC_PATH|GIT_(PROXY_)?SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)"
    r"|CURL_CA_BUNDLE|(?i:(https?|all|no)_proxy)"
)
# Git walks commits newest first, so throwaway ones that come after all others end its walk at once.
_SIGNED = "Upheld <upheld@localhost> 4000000000 +0000"
_FIXED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    # A fetch that misses an object would start another, which against a plain file server never ends.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}


class GitFailed(Exception):
    """Git ended with an error. The message is what it printed."""


class GitTimedOut(Unavailable):
    pass


class Git:
    """Git in one bare repository that belongs to Upheld."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        self._environment = {**inherited, **_FIXED, "GIT_DIR": str(folder.absolute())}

    def create(self, object_format: str = "sha1") -> None:
        self.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")

    def write_commit(self, tree: str, parent: str) -> str:
        """A throwaway commit. Starting `git commit-tree` for it would cost as much as the replay itself."""
        text = f"tree {tree}\nparent {parent}\nauthor {_SIGNED}\ncommitter {_SIGNED}\n\nreplay\n"
        stored = f"commit {len(text)}\0{text}".encode()
        commit = hashlib.new("sha1" if len(tree) == 40 else "sha256", stored).hexdigest()
        file = self.folder / "objects" / commit[:2] / commit[2:]
        try:
            file.parent.mkdir(exist_ok=True)
            (draft := file.with_name("tmp_obj_replay")).write_bytes(zlib.compress(stored))
            draft.replace(file)
        except OSError as error:
            raise GitFailed(f"A commit cannot be written: {error}") from None
        return commit

    def run(self, *arguments: str, lines: Iterable[str] = (), config: Mapping[str, str] | None = None) -> str:
        return self.attempt(*arguments, lines=lines, config=config, allowed=(0,))[1]

    def attempt(
        self,
        *arguments: str,
        lines: Iterable[str] = (),
        config: Mapping[str, str] | None = None,
        allowed: tuple[int, ...] = (0, 1),
        timeout: float = TIMEOUT_SECONDS,
    ) -> tuple[int, str]:
        """Gives the exit status and the output of a command for which a status of 1 is an answer."""
        given = "".join(f"{line}\n" for line in lines).encode()
        with (
            self.start(*arguments, config=config) as process,
            _tethered(process.pid) if arguments[0] in _LINGERING else nullcontext(),
        ):
            try:
                output, errors = process.communicate(given, timeout)
            except subprocess.TimeoutExpired:
                raise GitTimedOut(f"git {arguments[0]} took more than {timeout:.0f} s.") from None
            finally:
                if process.returncode is None:
                    # The whole group, because a fetch leaves its transport running.
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode < 0:
            raise Unavailable(f"git {arguments[0]} was stopped by signal {-process.returncode}.")
        if process.returncode not in allowed:
            raise GitFailed(errors.decode(errors="replace").strip()[-1000:])
        return process.returncode, output.decode(errors="backslashreplace")

    def start(
        self, *arguments: str, config: Mapping[str, str] | None = None, errors: int = subprocess.PIPE
    ) -> subprocess.Popen[bytes]:
        """Settings go through the environment, which keeps a token out of arguments and files."""
        environment = {**self._environment, "GIT_CONFIG_COUNT": str(len(config or ()))}
        for index, (key, value) in enumerate((config or {}).items()):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment,
            cwd="/",
            start_new_session=True,
        )


@contextmanager
def _tethered(group: int) -> Iterator[None]:
    """A shell kills the process group when its pipe closes, which it does however this process ends."""
    command = ["/bin/sh", "-c", f"read line || kill -s KILL -- -{group}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={}, cwd="/", start_new_session=True) as tether:
        try:
            yield
        finally:
            tether.kill()


@cache
def require_git() -> str:
    """Gives git's version, or refuses if git is missing or too old to replay."""
    wanted = ".".join(map(str, OLDEST_GIT))
    try:
        said = subprocess.run(["git", "version"], capture_output=True, text=True, timeout=60).stdout
    except FileNotFoundError:
        raise Unavailable(f"git is not installed. Install git {wanted} or later.") from None
    version = re.search(r"(\d+)\.(\d+)[.\d]*", said)
    if not version or (int(version[1]), int(version[2])) < OLDEST_GIT:
        raise Unavailable(
            f"{said.strip() or 'This git'} is too old to replay. Install git {wanted} or later."
        )
    return version[0]
