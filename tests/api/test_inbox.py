import psycopg
import pytest
import sqlalchemy as sa

from app.core.errors import Unavailable
from app.db import engines
from app.db.inbox import Inbox
from app.db.tables.work import deliveries, work


def stored(upheld):
    with upheld.db.read() as tx:
        events = tx.column(sa.select(deliveries.c.events).order_by(deliveries.c.id))
        return events, tx.column(sa.select(work.c.kind).where(work.c.due_at <= tx.now))


def test_events_are_committed_with_a_request_for_their_job(upheld):
    Inbox(upheld.db).store([b"one", b"two"])

    events, due = stored(upheld)
    assert events == [b"one\ntwo"]
    assert "deliveries" in due


def test_a_locked_database_refuses_the_events_and_then_takes_the_next(upheld, monkeypatch):
    monkeypatch.setattr(engines, "WAIT_SECONDS", 0.05)
    inbox = Inbox(upheld.db)
    with upheld.db.write() as tx:
        if upheld.db.settings.on_postgresql:
            tx.run(sa.text("LOCK TABLE work"))
        with pytest.raises(Unavailable):
            inbox.store([b"refused"])

    inbox.store([b"taken"])

    assert stored(upheld)[0] == [b"taken"]


def test_a_connection_that_the_server_dropped_loses_no_event(upheld):
    inbox = Inbox(upheld.db)
    inbox.store([b"before"])
    if upheld.db.settings.on_postgresql:
        with psycopg.connect(upheld.db.settings.database_url.replace("+psycopg", "")) as server:
            server.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

    inbox.store([b"after"])

    assert stored(upheld)[0] == [b"before", b"after"]
