"""The workspace's pending work."""

from typing import Annotated

import msgspec

from app.core.actors import Role
from app.core.inputs import Flag, Input, Name, Word
from app.core.jobs import Kind
from app.reports.paging import Page, Paged, page_of
from app.web.api.endpoint import Api, Call
from app.workspaces import work

api = Api()


class WorkFilter(Paged):
    failing: Flag = False


class WhichWork(Input):
    kind: Annotated[Kind, Word] | None = None
    subject: Name | None = None


class Retried(msgspec.Struct):
    retried: int


@api.endpoint("GET", "/work", Role.ADMIN)
def list_work(call: Call, query: WorkFilter) -> Page[work.WorkView]:
    """List the workspace's pending jobs, each with the error of its last attempt."""
    with call.db.read() as tx:
        return page_of(work.list_work(tx, work.own_work(call.actor), failing=query.failing), query)


@api.endpoint("POST", "/work/retry", Role.ADMIN)
def retry_work(call: Call, body: WhichWork) -> Retried:
    """Try failed jobs again now: all of them, or those of one kind and subject."""
    with call.db.write() as tx:
        return Retried(work.retry_work(tx, work.own_work(call.actor), body.kind, body.subject))
