"""The change feed."""

from app.core.actors import Role
from app.reports import changes
from app.reports.paging import Page, Paged
from app.web.api.endpoint import Api, Call

api = Api()


@api.endpoint("GET", "/changes", Role.MEMBER)
def list_changes(call: Call, query: Paged) -> Page[changes.ChangeView]:
    """List every change of a winning label, oldest first. `next_cursor` is never null: resume from it."""
    with call.db.read() as tx:
        return changes.list_changes(tx, call.actor, query)
