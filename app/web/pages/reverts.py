"""The queue of reverts, and an admin's decisions on them."""

from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import Invalid
from app.core.inputs import Id, Input, Reason, Word
from app.core.ledger import RevertStatus
from app.core.text import counted
from app.facts.reverts.decisions import decide_reverts
from app.facts.reverts.named import NamedRevert, name_revert
from app.reports.repositories import list_repositories
from app.reports.reverts import RevertFilter, count_reverts, get_revert, list_reverts
from app.web.pages.formats import segment
from app.web.pages.links import github_url
from app.web.pages.page import Pages, Visit

pages = Pages()
_PAGE_SIZE = 25
_DECISIONS = {
    "confirm": (RevertStatus.CONFIRMED, "Confirmed {}."),
    "dismiss": (RevertStatus.DISMISSED, "Dismissed {}."),
    "undo": (None, "Undid the decision on {}."),
}


class Decision(Input):
    decision: Annotated[Literal["confirm", "dismiss", "undo"], Word]
    reason: Reason | None = None


class Decisions(Decision):
    revert: list[Id] = Field(default_factory=list, max_length=1000)


@pages.get("/reverts")
def show_reverts(visit: Visit, query: RevertFilter) -> Response:
    wanted = query if "limit" in query.model_fields_set else query.model_copy(update={"limit": _PAGE_SIZE})
    with visit.db.read() as tx:
        reverts, counts = list_reverts(tx, visit.actor, wanted), count_reverts(tx, visit.actor)
        watching = any(counts.values()) or bool(list_repositories(tx, visit.actor))
    return visit.render(
        "reverts.html",
        reverts=reverts,
        counts=counts,
        watching=watching,
        query=query,
        github_url=github_url(visit.db),
    )


@pages.post("/reverts", Role.ADMIN, show_reverts)
def decide_several(visit: Visit, form: Decisions) -> Response:
    if not form.revert:
        raise Invalid("No revert is selected. Tick the box of each one that you mean.")
    return _decide(visit, list(dict.fromkeys(form.revert)), form, _list(visit))


@pages.get("/reverts/new", Role.ADMIN)
def show_naming(visit: Visit) -> Response:
    return visit.render("revert_new.html")


@pages.post("/reverts/new", Role.ADMIN, show_naming)
def confirm_named(visit: Visit, form: NamedRevert) -> Response:
    revert_id = name_revert(visit.db, visit.actor, form)
    return visit.redirect(f"/reverts/{segment(revert_id)}", "Confirmed 1 revert.")


@pages.get("/reverts/{id}")
def show_revert(visit: Visit, id: Id) -> Response:
    with visit.db.read() as tx:
        revert = get_revert(tx, visit.actor, id)
    return visit.render("revert.html", revert=revert, github_url=github_url(visit.db))


@pages.post("/reverts/{id}", Role.ADMIN, show_revert)
def decide_alone(visit: Visit, id: Id, form: Decision) -> Response:
    return _decide(visit, [id], form, f"/reverts/{segment(id)}")


@pages.post("/reverts/{id}/in-list", Role.ADMIN, show_revert)
def decide_in_list(visit: Visit, id: Id, form: Decision) -> Response:
    return _decide(visit, [id], form, _list(visit))


def _decide(visit: Visit, ids: list[str], form: Decision, back: str) -> Response:
    status, done = _DECISIONS[form.decision]
    with visit.db.write() as tx:
        decide_reverts(tx, visit.actor, ids, status, form.reason or "")
    return visit.redirect(back, done.format(counted(len(ids), "revert")))


def _list(visit: Visit) -> str:
    """The page of the list that the form was on."""
    return f"/reverts?{visit.request.url.query}".removesuffix("?")
