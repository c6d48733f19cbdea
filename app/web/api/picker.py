"""The GitHub connection, and picking repositories through it."""

from app.core.actors import Role
from app.core.inputs import BigId, Name
from app.facts.github import picking
from app.reports.paging import Page, Paged, page_of
from app.reports.picker import Pickable, picker
from app.reports.repositories import RepositoryView, list_repositories
from app.web.api.endpoint import Api, Call
from app.workspaces.registration import Connection, connection_of

api = Api()


class Search(Paged):
    search: Name | None = None


@api.endpoint("GET", "/github", Role.MEMBER)
def read_connection(call: Call) -> Connection:
    """Say which GitHub App the server has. Only the operator can register one."""
    return connection_of(call.db, call.actor)


@api.endpoint("GET", "/github/repositories", Role.MEMBER)
def list_pickable(call: Call, query: Search) -> Page[Pickable]:
    """List the repositories that can be picked, those that runs mention first.

    Send a member's GitHub token in the header `X-GitHub-Token`. The list holds what that person maintains.
    """
    offers = picking.offers_to(call.db, call.actor, _github_token(call))
    with call.db.read() as tx:
        return page_of(picker(tx, call.actor, offers, query.search).pickable, query)


@api.endpoint("POST", "/repositories", Role.MEMBER)
def pick_repositories(call: Call, body: picking.Choice) -> Page[RepositoryView]:
    """Pick repositories, all or none.

    Send the GitHub token of a member who maintains them in the header `X-GitHub-Token`.
    """
    picked = {each.id for each in picking.pick_offered(call.db, call.actor, _github_token(call), body)}
    with call.db.read() as tx:
        return Page([each for each in list_repositories(tx, call.actor) if each.id in picked], None)


@api.endpoint("DELETE", "/repositories/{id}", Role.MEMBER)
def drop_repository(call: Call, id: BigId) -> None:
    """Drop a repository. Its labels stay, and nothing new is shown.

    Send the GitHub token of a member who maintains it in the header `X-GitHub-Token`.
    """
    picking.drop_maintained(call.db, call.actor, _github_token(call), id)


def _github_token(call: Call) -> str:
    return call.request.headers.get("x-github-token", "").strip()
