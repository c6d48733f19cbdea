"""Applies stored webhooks in bulk. A merge becomes a label here, with no call to GitHub."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
import structlog

from app.core.errors import Unavailable
from app.core.github import Pull, owners_differ
from app.core.jobs import Kind
from app.db.sql import among
from app.db.tables.github import repositories
from app.db.tables.work import deliveries
from app.db.transactions import Tx
from app.db.work import LeaseLost
from app.facts.github.pulls import store_pulls
from app.facts.github.repositories import lock_repositories
from app.facts.github.syncs import watched_branches
from app.github.payloads import AccessChanged, PullChanged, Pushed, read_event
from app.labels.wanted import ask_for_sync
from workers.job import Job, Stopping

# About 600 merges: enough to spread the cost of a commit, and few enough to let other writers in soon.
_BATCH_BYTES = 400_000
_BATCH_ROWS = 1000
# About 500 webhooks a second.
_BURST_BYTES, _BURST_ROWS, _BURST_SECONDS = 30_000, 50, 0.1
_MOST_DELAY = timedelta(seconds=3)
_SIZES = sa.select(deliveries.c.id, sa.func.length(deliveries.c.events), deliveries.c.received_at)
log = structlog.get_logger()


def apply_stored(job: Job) -> datetime | None:
    _let_burst_pass(job)
    with job.read() as tx:
        ids, is_all = _oldest(tx)
        stored = sa.select(deliveries.c.events).where(among(deliveries.c.id, ids)).order_by(deliveries.c.id)
        lines, now = [line for events in tx.column(stored) for line in events.split(b"\n")], tx.now
    if ids:
        _apply_or_split(job, lines, ids)
    return None if is_all else now


def apply_set_aside(job: Job) -> None:
    with job.write() as tx:
        _apply(tx, [(job.claim.payload or "").encode()])


def _let_burst_pass(job: Job) -> None:
    """GitHub never repeats a webhook that waited too long, so answering gets the lock and the cores first."""
    seen = 0
    while True:
        with job.read() as tx:
            newest = tx.rows(_SIZES.order_by(deliveries.c.id.desc()).limit(_BURST_ROWS))
            lately = tx.now - timedelta(seconds=_BURST_SECONDS)
            if sum(size for id_, size, at in newest if id_ > seen and at >= lately) < _BURST_BYTES:
                return
            if tx.row(_SIZES.order_by(deliveries.c.id).limit(1)).received_at < tx.now - _MOST_DELAY:
                return
        seen = newest[0].id
        time.sleep(_BURST_SECONDS)


def _oldest(tx: Tx) -> tuple[list[int], bool]:
    """The rows of the next batch, and whether they are all that wait."""
    ids, total = [], 0
    for id_, size, _ in tx.rows(_SIZES.order_by(deliveries.c.id).limit(_BATCH_ROWS)):
        ids.append(id_)
        total += size
        if total >= _BATCH_BYTES:
            return ids, False
    return ids, len(ids) < _BATCH_ROWS


def _apply_or_split(job: Job, lines: Sequence[bytes], done: Sequence[int]) -> None:
    """Halves a batch that fails, until the event at fault stands alone. Applying one twice is harmless."""
    try:
        with job.write() as tx:
            _apply(tx, lines)
            _delete(tx, done)
    except (Unavailable, LeaseLost, Stopping):
        raise
    except Exception as error:
        if len(lines) > 1:
            _apply_or_split(job, lines[: len(lines) // 2], ())
            _apply_or_split(job, lines[len(lines) // 2 :], done)
            return
        subject = hashlib.sha256(lines[0]).hexdigest()[:16]
        log.warning("webhook set aside", subject=subject, error=type(error).__name__)
        with job.write() as tx:
            tx.enqueue(Kind.DELIVERY, subject, payload=lines[0].decode(errors="replace"))
            _delete(tx, done)


def _delete(tx: Tx, ids: Sequence[int]) -> None:
    tx.run(deliveries.delete().where(among(deliveries.c.id, ids)))


def _apply(tx: Tx, lines: Sequence[bytes]) -> None:
    events = [read_event(line) for line in lines]
    named = {event.repository.id for event in events if event.repository and event.repository.id}
    followed = set().union(*lock_repositories(tx, named).values())
    known = {
        row.id: row for row in tx.rows(sa.select(repositories).where(among(repositories.c.id, followed)))
    }
    told: list[tuple[int, Pull]] = []
    pushed: dict[int, set[str]] = defaultdict(set)
    rewound: set[int] = set()
    changed: set[int] = set()
    for event in events:
        repository = known.get(event.repository.id) if event.repository else None
        if isinstance(event, AccessChanged) and event.installation and event.installation.id:
            tx.enqueue(Kind.INSTALLATION, event.installation.id)
        if repository is None:
            continue
        if isinstance(event, AccessChanged) or _has_other_owner(event, repository):
            changed.add(repository.id)
        elif isinstance(event, Pushed):
            pushed[repository.id].add(event.branch)
            if event.forced and event.branch == repository.default_branch:
                rewound.add(repository.id)
        else:
            told.append((repository.id, event.pull_request.plain(repository.id)))
    to_peek = {repository_id for repository_id, _ in store_pulls(tx, told)}
    for repository_id in pushed.keys() - to_peek:
        if pushed[repository_id] & watched_branches(tx, repository_id, known[repository_id].default_branch):
            to_peek.add(repository_id)
    for repository_id in to_peek:
        tx.enqueue(Kind.SYNC, repository_id)
    # A peek cannot see that a force push took off what was merged since the last sync.
    for repository_id in changed | rewound:
        ask_for_sync(tx, repository_id)
    for repository_id in changed:
        tx.enqueue(Kind.INSTALLATION, known[repository_id].installation_id)


def _has_other_owner(event: PullChanged | Pushed, repository: Any) -> bool:
    """It may have moved, and then its old workspaces must learn nothing more. A sync finds out."""
    name = event.repository.full_name
    return name is not None and owners_differ(name, repository.full_name)
