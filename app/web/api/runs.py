"""Runs."""

from app.core.actors import Role
from app.core.errors import Invalid
from app.core.inputs import Id, Input, Name, Reason, Text
from app.core.keys import RecordKey, read_key
from app.facts import retractions
from app.facts.runs import Accepted, SentRun, erase_run, store_runs
from app.reports import runs
from app.reports.paging import Page
from app.web.api.endpoint import Api, Call

api = Api()


class TypedKey(Input):
    key_type: Name
    key_value: Text

    def read(self) -> RecordKey:
        try:
            return read_key(self.key_type, self.key_value)
        except Invalid as error:
            raise Invalid(f"key_value: {error}.") from None


class KeyRetraction(TypedKey):
    reason: Reason | None = None


@api.endpoint("POST", "/runs", Role.INGEST)
def send_runs(call: Call, body: list[SentRun]) -> Accepted:
    """Send one run, or up to 1,000, all or none.

    Sending an id again updates the fields given, and adds its keys.
    """
    with call.db.write() as tx:
        return store_runs(tx, call.actor, body)


@api.endpoint("GET", "/runs", Role.MEMBER)
def list_runs(call: Call, query: runs.RunFilter) -> Page[runs.RunView]:
    """List runs, newest first."""
    with call.db.read() as tx:
        return runs.list_runs(tx, call.actor, query)


@api.endpoint("GET", "/runs/{id}", Role.MEMBER)
def get_run(call: Call, id: Id) -> runs.WholeRun:
    """Read a run, with its label, the candidates that lost, and its history."""
    with call.db.read() as tx:
        return runs.get_run(tx, call.actor, id)


@api.endpoint("DELETE", "/runs/{id}", Role.ADMIN)
def delete_run(call: Call, id: Id) -> None:
    """Erase a run, its text and its labels."""
    with call.db.write() as tx:
        erase_run(tx, call.actor, id)


@api.endpoint("POST", "/runs/{id}/keys/retract", Role.MEMBER)
def retract_key(call: Call, id: Id, body: KeyRetraction) -> runs.WholeRun:
    """Take back a record key that was sent by mistake."""
    with call.db.write() as tx:
        retractions.retract_key(tx, call.actor, id, body.read(), body.reason or "")
        return runs.get_run(tx, call.actor, id)
