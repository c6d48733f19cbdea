"""Where webhooks wait between their answer and their job."""

from collections.abc import Sequence

from app.core.jobs import Kind
from app.db.tables.work import deliveries
from app.db.transactions import Database


def store_events(db: Database, events: Sequence[bytes]) -> None:
    """One row and one commit for all of them."""
    with db.write() as tx:
        tx.connection().execute(deliveries.insert(), {"received_at": tx.now, "events": b"\n".join(events)})
        tx.enqueue(Kind.DELIVERIES)
