"""Sampled quality checks: a person labels a random handful of an agent's unlabeled runs."""

from contextlib import suppress
from urllib.parse import urlencode

from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import NotFound
from app.core.inputs import Id, Input, Text
from app.core.text import counted
from app.facts import checks
from app.facts.agents import AgentPatch, set_agent
from app.reports.runs import get_run
from app.web.pages.formats import segment
from app.web.pages.page import Pages, Visit
from app.workspaces.agents import get_agent

pages = Pages()
_HAND = 5


class Held(Input):
    hand: Text | None = None
    """The runs still to check, so that an answer does not deal afresh. No id holds the `/` between them."""


class Checked(checks.Answer, Held):
    run: Id


@pages.get("/agents/{name}/checks")
def show_checks(visit: Visit, name: Id, query: Held) -> Response:
    hand = []
    with visit.db.read() as tx:
        agent = get_agent(tx, visit.actor, name)
        dealt = query.hand.split("/") if query.hand else checks.deal_checks(tx, visit.actor, name, _HAND)
        for run_id in dealt[:_HAND]:
            with suppress(NotFound):
                hand.append(get_run(tx, visit.actor, run_id))
        return visit.render("checks.html", agent=agent, hand=hand)


@pages.post("/agents/{name}/checks", Role.MEMBER, show_checks)
def answer_check(visit: Visit, name: Id, form: Checked) -> Response:
    answer = checks.Answer(**form.model_dump(exclude={"run", "hand"}))
    with visit.db.write() as tx:
        checks.answer_check(tx, visit.actor, form.run, answer)
    if not form.hand:
        return visit.redirect(_page_of(name), "Saved. That handful is done.")
    left = counted(form.hand.count("/") + 1, "run")
    return visit.redirect(f"{_page_of(name)}?{urlencode({'hand': form.hand})}", f"Saved. {left} to go.")


@pages.post("/agents/{name}/checks/on", Role.MEMBER)
def turn_on_checks(visit: Visit, name: Id) -> Response:
    with visit.db.write() as tx:
        get_agent(tx, visit.actor, name)
        set_agent(tx, visit.actor, name, AgentPatch(sample_checks=True))
    return visit.redirect(_page_of(name), "Sampled checks are on. New runs keep their input and output.")


def _page_of(agent: str) -> str:
    return f"/agents/{segment(agent)}/checks"
