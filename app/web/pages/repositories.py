"""The workspace's repositories, and the picker."""

from datetime import UTC, datetime

from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import Refusal, Unauthorized
from app.core.github import FIRST_READ
from app.core.inputs import BigId, Flag, Input, Name
from app.facts.github import picking
from app.facts.github.picks import set_enabled
from app.reports.picker import picker
from app.reports.repositories import list_repositories
from app.web.pages.page import Pages, Visit
from app.web.problems import public_words
from app.workspaces.github_app import load_github_app

pages = Pages()
_HERE = "/settings/repositories"


class Search(Input):
    search: Name | None = None


class Following(Input):
    enabled: Flag


@pages.get(_HERE)
def show_repositories(visit: Visit, query: Search) -> Response:
    connected, offers = bool(load_github_app(visit.db)), picking.Offers(datetime.now(UTC))
    failure: Refusal | None = None
    if connected:
        try:
            offers = picking.offers_to(visit.db, visit.actor, _github_token(visit))
        except Refusal as refusal:
            # What is picked already is shown even while GitHub is down.
            failure = refusal
    with visit.db.read() as tx:
        return visit.render(
            "repositories.html",
            connected=connected,
            picked=list_repositories(tx, visit.actor),
            picker=picker(tx, visit.actor, offers, query.search),
            maintained={offer.repository.id for offer in offers.found},
            problems=offers.problems,
            failure=failure and public_words(failure),
            sign_in_ended=isinstance(failure, Unauthorized),
            search=query.search,
        )


@pages.get(f"{_HERE}/progress")
def show_progress(visit: Visit) -> Response:
    """The part of the page that changes during a first read. It asks nothing of GitHub."""
    with visit.db.read() as tx:
        return visit.render("repository_progress.html", picked=list_repositories(tx, visit.actor))


@pages.post(_HERE, Role.MEMBER, shown_on=show_repositories)
def pick(visit: Visit, form: picking.Choice) -> Response:
    picked = picking.pick_offered(visit.db, visit.actor, _github_token(visit), form)
    what = picked[0].full_name if len(picked) == 1 else f"{len(picked):,} repositories"
    return visit.redirect(_HERE, f"Picked {what}. Upheld now reads the last {FIRST_READ.days} days.")


@pages.post(f"{_HERE}/{{id}}", Role.ADMIN, shown_on=show_repositories)
def pause_or_resume(visit: Visit, id: BigId, form: Following) -> Response:
    with visit.db.write() as tx:
        set_enabled(tx, visit.actor, id, form.enabled)
    paused = "Paused. Its labels stay, and nothing new is shown until it is resumed."
    return visit.redirect(_HERE, "Resumed. Upheld now catches up with it." if form.enabled else paused)


@pages.post(f"{_HERE}/{{id}}/drop", Role.MEMBER, shown_on=show_repositories)
def drop(visit: Visit, id: BigId) -> Response:
    picking.drop_maintained(visit.db, visit.actor, _github_token(visit), id)
    return visit.redirect(_HERE, "Dropped. Its labels stay, and a maintainer can pick it again.")


def _github_token(visit: Visit) -> str | None:
    stored = visit.viewer.github_token if visit.viewer else None
    return visit.db.vault.decrypt(stored) if stored else None
