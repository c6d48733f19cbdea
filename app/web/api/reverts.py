"""Reverts, and admins' decisions on them."""

from app.core.actors import Role
from app.core.inputs import Id
from app.core.ledger import RevertStatus
from app.facts.reverts.decisions import decide_reverts
from app.facts.reverts.named import NamedRevert, name_revert
from app.reports import reverts
from app.reports.paging import Page
from app.web.api.endpoint import Api, Call
from app.web.api.outcomes import Why

api = Api()


@api.endpoint("GET", "/reverts", Role.MEMBER)
def list_reverts(call: Call, query: reverts.RevertFilter) -> Page[reverts.RevertView]:
    """List reverts: first the unresolved ones that would change a label, then newest first."""
    with call.db.read() as tx:
        return reverts.list_reverts(tx, call.actor, query)


@api.endpoint("POST", "/reverts", Role.ADMIN)
def confirm_named_revert(call: Call, body: NamedRevert) -> reverts.RevertView:
    """Confirm a revert that Upheld did not flag, by naming its commit or pull request."""
    revert_id = name_revert(call.db, call.actor, body)
    with call.db.read() as tx:
        return reverts.get_revert(tx, call.actor, revert_id)


@api.endpoint("GET", "/reverts/{id}", Role.MEMBER)
def get_revert(call: Call, id: Id) -> reverts.RevertView:
    """Read a revert, with its evidence and decisions."""
    with call.db.read() as tx:
        return reverts.get_revert(tx, call.actor, id)


@api.endpoint("POST", "/reverts/{id}/confirm", Role.ADMIN)
def confirm_revert(call: Call, id: Id, body: Why) -> reverts.RevertView:
    """Count a revert as if it had been proved."""
    return _decide(call, id, RevertStatus.CONFIRMED, body)


@api.endpoint("POST", "/reverts/{id}/dismiss", Role.ADMIN)
def dismiss_revert(call: Call, id: Id, body: Why) -> reverts.RevertView:
    """Do not count a revert, even a verified one."""
    return _decide(call, id, RevertStatus.DISMISSED, body)


@api.endpoint("POST", "/reverts/{id}/undo", Role.ADMIN)
def undo_decision(call: Call, id: Id, body: Why) -> reverts.RevertView:
    """Undo what was decided, so that the proof's word holds again."""
    return _decide(call, id, None, body)


def _decide(call: Call, revert_id: str, status: RevertStatus | None, why: Why) -> reverts.RevertView:
    with call.db.write() as tx:
        decide_reverts(tx, call.actor, [revert_id], status, why.reason or "")
        return reverts.get_revert(tx, call.actor, revert_id)
