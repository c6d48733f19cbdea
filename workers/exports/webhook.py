"""Every change of the feed, in order, as a webhook signed the way Standard Webhooks has it."""

from datetime import UTC, datetime
from typing import Any

import httpx2
import msgspec
import sqlalchemy as sa
from standardwebhooks import Webhook

from app.db.tables.exports import Export
from app.db.tables.github import picks, repositories, reverts
from app.db.transactions import Tx
from app.labels.changes import changes_after
from workers.exports.calls import Gone, call
from workers.exports.turns import Turn, advance
from workers.job import Job

CHANGES_A_TURN = 200


def send_changes(job: Job, export: Export, client: httpx2.Client, secret: str) -> datetime | None:
    with job.read() as tx:
        changes = tx.rows(changes_after(export.workspace_id, export.position).limit(CHANGES_A_TURN))
        bodies = [_body(tx, export, change) for change in changes]
    signer, position, turn = Webhook(secret), export.position, Turn()
    try:
        for change, body in zip(changes, bodies, strict=True):
            if body:
                # The time tells this export from one with the same id in another database.
                message_id = f"msg_{int(export.created_at.timestamp())}_{export.id}_{change.position}"
                _post(client, export.url, signer, message_id, body)
            position = change.position
            if turn.is_over():
                return datetime.now(UTC)
    finally:
        if position > export.position:
            with job.write() as tx:
                advance(tx, export, position)
    return datetime.now(UTC) if len(changes) == CHANGES_A_TURN else None


def _body(tx: Tx, export: Export, change: Any) -> bytes | None:
    if change.revert_id is None:
        label = change.label and msgspec.Raw(change.label)
        event, data = "label.changed", {"run_id": change.run_id, "trace_id": change.trace_id, "label": label}
    elif revert := _unresolved_revert(tx, export.workspace_id, change.revert_id):
        event, data = "revert.unresolved", revert
    else:
        return None
    return msgspec.json.encode({"type": event, "timestamp": change.changed_at, "data": data})


def _unresolved_revert(tx: Tx, workspace_id: int, revert_id: str) -> dict[str, Any] | None:
    """None for one that a recheck has since withdrawn or verified."""
    row = tx.row(
        sa.select(reverts, repositories.c.full_name)
        .join_from(picks, repositories, repositories.c.id == picks.c.view_id)
        .join(reverts, reverts.c.repository_id == picks.c.view_id)
        .where(picks.c.workspace_id == workspace_id, reverts.c.id == revert_id)
    )
    if row is None or not row.found or row.kind is None:
        return None
    return {
        "id": row.id,
        "status": "unresolved",
        "repository": row.full_name,
        "pull_request": row.target_number and f"{row.full_name}#{row.target_number}",
        **{name: getattr(row, name) for name in ("kind", "commit", "share_undone", "occurred_at", "reason")},
    }


def _post(client: httpx2.Client, url: str, signer: Webhook, message_id: str, body: bytes) -> None:
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(message_id, now, body),
    }
    if call(client, "POST", url, content=body, headers=headers, expect=[410]).is_error:
        raise Gone("It answered 410, so it is turned off. Add it again to go on where it stopped.")
