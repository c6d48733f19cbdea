"""Picked repositories."""

from app.core.actors import Role
from app.core.inputs import BigId, Flag, Input
from app.facts.github.picks import set_enabled
from app.reports import repositories
from app.reports.paging import Page, Paged, page_of
from app.web.api.endpoint import Api, Call

api = Api()


class RepositoryPatch(Input):
    enabled: Flag


@api.endpoint("GET", "/repositories", Role.MEMBER)
def list_repositories(call: Call, query: Paged) -> Page[repositories.RepositoryView]:
    """List the workspace's repositories, each with its last sync and any problem."""
    with call.db.read() as tx:
        return page_of(repositories.list_repositories(tx, call.actor), query)


@api.endpoint("PATCH", "/repositories/{id}", Role.ADMIN)
def patch_repository(call: Call, id: BigId, body: RepositoryPatch) -> repositories.RepositoryView:
    """Pause a repository, or resume it. While it is paused its labels stay, and nothing new is shown."""
    with call.db.write() as tx:
        set_enabled(tx, call.actor, id, body.enabled)
        return repositories.list_repositories(tx, call.actor, id)[0]
