"""The checks of `upheld doctor`. A check that needs what has already failed is left out."""

import shutil
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from tempfile import TemporaryFile
from typing import NamedTuple

import httpx2
import sqlalchemy as sa
from redis import RedisError

from app.cli.address import served_address
from app.core.errors import Refusal
from app.core.text import counted
from app.db import runners, schema
from app.db.tables.github import picks, repositories
from app.db.transactions import Database
from app.db.wake import rq_queue
from app.github import manifest
from app.github.client import AppStatus, GitHub
from app.proof.git import require_git
from app.settings import Settings
from app.workspaces.github_app import load_github_app, webhook_secret
from app.workspaces.stored_secrets import unreadable_secrets
from app.workspaces.work import WorkState, list_work

_GB = 1 << 30
_SKEW_SECONDS = 30
_LONG_WAIT = timedelta(minutes=5)
_SHOWN = 10


class Health(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "FAIL"


class Finding(NamedTuple):
    name: str
    health: Health
    text: str


OK, WARN, FAIL = Health
Said = tuple[Health, str]


def check_up(settings: Settings) -> Iterator[Finding]:
    yield _try("git", lambda: (OK, f"Version {require_git()}."))
    yield _try("data folder", lambda: _data_folder(settings))
    yield _try("Redis", lambda: _redis(settings))
    yield _try("public URL", lambda: _public_url(settings))
    try:
        db = Database(settings)
        schema.revision_of(db)
    except Refusal as refusal:
        yield Finding("database", FAIL, f"{refusal} Check DATABASE_URL and UPHELD_DATA_DIR.")
        return
    yield Finding("database", OK, "PostgreSQL." if settings.on_postgresql else f"{db.engine.url.database}")
    yield (current := _try("schema", lambda: _schema(settings)))
    if current.health is FAIL:
        return
    yield _try("secret key", lambda: _secret_key(db))
    yield _try("workers", lambda: _workers(db))
    yield _try("work", lambda: _work(db))
    yield from _github(db)
    yield from _repositories(db)


def _try(name: str, check: Callable[[], Said]) -> Finding:
    try:
        return Finding(name, *check())
    except Refusal as refusal:
        return Finding(name, FAIL, str(refusal))


def _data_folder(settings: Settings) -> Said:
    folder = settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b".")
    except OSError as error:
        return FAIL, f"{folder} cannot be written ({error.strerror}). Mend it, or set UPHELD_DATA_DIR."
    if (free := shutil.disk_usage(folder).free) < _GB:
        return WARN, f"{folder} has only {free >> 20} MB free. Make room: git caches may take 20 GB."
    return OK, f"{folder}, with {free // _GB:,} GB free."


def _redis(settings: Settings) -> Said:
    if not settings.redis_url:
        return OK, "Not used: `upheld serve` runs its own worker."
    try:
        rq_queue(settings).connection.ping()
    except RedisError as error:
        return FAIL, f"{error} Start Redis, or check REDIS_URL. Meanwhile workers find work by themselves."
    return OK, "It answers."


def _public_url(settings: Settings) -> Said:
    url = served_address(settings)
    local = manifest.is_local(url)
    try:
        reply = httpx2.get(f"{url}/healthz", timeout=5, trust_env=not local)
    except httpx2.HTTPError as error:
        return WARN, f"{url} does not answer ({error}). Start `upheld serve`, or check UPHELD_PUBLIC_URL."
    if reply.text != '{"status":"ok"}':
        return FAIL, f"{url} answers {reply.status_code}, but not as Upheld. Check UPHELD_PUBLIC_URL."
    if local:
        return OK, f"{url} answers. GitHub cannot reach it, so labels come with each sync."
    if url.startswith("http:"):
        return WARN, f"{url} carries keys and sign-ins unencrypted. Serve it through HTTPS."
    return OK, f"{url} answers."


def _schema(settings: Settings) -> Said:
    schema.open_database(settings).engine.dispose()
    return OK, f"Revision {schema.REVISION}."


def _secret_key(db: Database) -> Said:
    if lost := unreadable_secrets(db):
        return FAIL, f"It does not open {', '.join(lost)}. Give the earlier key as UPHELD_OLD_SECRET_KEY."
    if db.settings.old_secret_key:
        return WARN, "UPHELD_OLD_SECRET_KEY is set. Run `upheld rotate-key`, then unset it."
    return OK, "It opens all that is stored."


def _workers(db: Database) -> Said:
    with db.read() as tx:
        if alive := runners.alive(tx):
            return OK, f"{counted(len(alive), 'worker')} running."
    if db.settings.redis_url:
        return FAIL, "None is running. Start `upheld-worker`, with the settings of `upheld serve`."
    return WARN, "None is running. `upheld serve` starts one."


def _work(db: Database) -> Said:
    with db.read() as tx:
        jobs, long_ago = list_work(tx, sa.true(), failing=False), tx.now - _LONG_WAIT
    if failing := [job for job in jobs if job.error]:
        return WARN, f"{counted(len(failing), 'job')} failing. See why with `upheld work list --failing`."
    if late := [job for job in jobs if job.state is WorkState.DUE and job.due_at < long_ago]:
        return WARN, f"{counted(len(late), 'job')} waiting for over 5 minutes. Start another worker."
    return OK, "No job is failing or late."


def _github(db: Database) -> Iterator[Finding]:
    try:
        if (app := load_github_app(db)) is None:
            yield Finding("GitHub App", WARN, "None is set up. Run `upheld login`, and connect GitHub there.")
            return
        status = GitHub(app.credentials, app.api_url, app.web_url).status()
    except Refusal as refusal:
        yield Finding("GitHub App", FAIL, str(refusal))
        return
    yield Finding("GitHub App", OK, f"GitHub takes the key of {status.slug or 'the App'}.")
    yield _try("permissions", lambda: _permissions(status))
    yield _try("events", lambda: _events(db, status))
    yield _try("clock", lambda: _clock(status))
    yield _try("API version", lambda: _api_version(status))


def _permissions(status: AppStatus) -> Said:
    wanted = manifest.template()["default_permissions"]
    if missing := [name for name in wanted if name not in status.permissions]:
        mend = "Grant it in the App's settings on GitHub, then accept it in each installation."
        return FAIL, f"The App lacks read access to {', '.join(missing)}. {mend}"
    if more := [name for name, level in status.permissions.items() if level != "read"]:
        return WARN, f"The App may write {', '.join(more)}. Upheld only reads: lower it on GitHub."
    return OK, f"Reads {', '.join(wanted)}."


def _events(db: Database, status: AppStatus) -> Said:
    wanted = manifest.template()["default_events"]
    if not status.events and manifest.is_local(served_address(db.settings)):
        return OK, "None, as befits a local address."
    if missing := [name for name in wanted if name not in status.events]:
        mend = "Labels wait for the next sync until you subscribe in the App's settings on GitHub."
        return WARN, f"The App is not sent {', '.join(missing)}. {mend}"
    if not webhook_secret(db):
        return FAIL, "Every webhook is refused. Set UPHELD_GITHUB_WEBHOOK_SECRET to the App's secret."
    return OK, f"Subscribed to {', '.join(wanted)}."


def _clock(status: AppStatus) -> Said:
    if status.github_time is None:
        return WARN, "GitHub's answer has no date to compare with. Check any proxy on the way."
    ahead = (datetime.now(UTC) - status.github_time).total_seconds()
    if abs(ahead) > _SKEW_SECONDS:
        side = "ahead of" if ahead > 0 else "behind"
        return FAIL, f"This machine is {abs(ahead):,.0f} s {side} GitHub. Turn on time synchronisation."
    return OK, f"Within {_SKEW_SECONDS} s of GitHub's."


def _api_version(status: AppStatus) -> Said:
    if status.deprecation or status.sunset:
        end = f", and ends it on {status.sunset}" if status.sunset else ""
        return WARN, f"GitHub has deprecated the REST version that Upheld uses{end}. Upgrade Upheld."
    return OK, "GitHub announces no deprecation."


def _repositories(db: Database) -> Iterator[Finding]:
    followed = repositories.c.id.in_(sa.select(picks.c.view_id).where(picks.c.view_id > 0))
    with db.read() as tx:
        rows = tx.rows(sa.select(repositories).where(followed).order_by(repositories.c.full_name))
    troubled = [row for row in rows if row.problem]
    if rows:
        text = f"{len(rows):,} followed, {len(troubled):,} with a problem."
        yield Finding("repositories", WARN if troubled else OK, text)
    for row in troubled[:_SHOWN]:
        yield Finding("repository", FAIL if row.unreadable else WARN, f"{row.full_name}: {row.problem}")
