"""The list of runs, a run's page, and what a member can do to a run."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import Invalid, NotFound
from app.core.inputs import BigId, Id
from app.core.labels import HistoryEntry
from app.facts import checks, retractions
from app.facts.outcomes import RunOutcome, store_run_outcome
from app.facts.runs import SentRun, erase_run, find_run, store_runs
from app.reports.paging import Page
from app.reports.reverts import reverts_of
from app.reports.runs import RunCriteria, RunFilter, RunView, get_run, key_types_in_use, list_runs
from app.web.api.outcomes import Why
from app.web.api.runs import KeyRetraction, TypedKey
from app.web.api.spreadsheets import runs_file
from app.web.pages.formats import segment
from app.web.pages.links import github_url, run_trace_link
from app.web.pages.page import Pages, Visit
from app.workspaces.agents import get_agent, list_agents

pages = Pages()
_PAGE_SIZE = 50


class Milestone(NamedTuple):
    what: str
    occurred_at: datetime


@pages.get("/runs")
def show_runs(visit: Visit, query: RunFilter) -> Response:
    wanted = query if "limit" in query.model_fields_set else query.model_copy(update={"limit": _PAGE_SIZE})
    runs: Page[RunView] = Page([], None)
    problem = None
    with visit.db.read() as tx:
        try:
            runs = list_runs(tx, visit.actor, wanted)
        except Invalid as error:
            problem = str(error).partition(": ")[2] or str(error)
        if query.key_value and not runs.items:
            with suppress(NotFound):
                return visit.redirect(_page_of(get_run(tx, visit.actor, query.key_value).id))
        agents = [agent.name for agent in list_agents(tx, visit.actor)]
        key_types = key_types_in_use(tx, visit.actor)
    return visit.render(
        "runs.html",
        runs=runs,
        query=query,
        filters=query.model_dump(mode="json", include={*RunCriteria.model_fields}, exclude_none=True),
        problem=problem,
        agents=agents,
        key_types=key_types,
    )


@pages.get("/runs.csv")
def download_runs(visit: Visit, query: RunCriteria) -> Response:
    return runs_file(visit.db, visit.actor, query)


@pages.get("/runs/{id}")
def show_run(visit: Visit, id: Id) -> Response:
    with visit.db.read() as tx:
        run = get_run(tx, visit.actor, id)
        template = get_agent(tx, visit.actor, run.agent).trace_url
        reverts = reverts_of(tx, visit.actor, run.pull_requests)
    return visit.render(
        "run.html",
        run=run,
        reverts=reverts,
        timeline=_timeline(run),
        trace_link=run_trace_link(template, run.agent, run.id, run.trace_id),
        github_url=github_url(visit.db),
    )


@pages.post("/runs/{id}/outcome", Role.MEMBER, show_run)
def label_run(visit: Visit, id: Id, form: checks.Answer) -> Response:
    with visit.db.write() as tx:
        find_run(tx, visit.actor.workspace_id, id)
        store_run_outcome(tx, visit.actor, id, RunOutcome(**form.model_dump()))
    return visit.redirect(_page_of(id), "Your label is saved.")


@pages.post("/runs/{id}/review", Role.MEMBER, show_run)
def review_inferred(visit: Visit, id: Id, form: checks.Review) -> Response:
    with visit.db.write() as tx:
        checks.review_inferred(tx, visit.actor, id, form)
    return visit.redirect(_page_of(id), "Your review is saved. The label now counts as Reported.")


@pages.post("/runs/{id}/outcomes/{outcome_id}/retract", Role.MEMBER, show_run)
def retract_outcome(visit: Visit, id: Id, outcome_id: BigId, form: Why) -> Response:
    with visit.db.write() as tx:
        retractions.retract_outcome(tx, visit.actor, id, outcome_id, form.reason or "")
    return visit.redirect(_page_of(id), "The label is retracted. The timeline keeps it.")


@pages.post("/runs/{id}/keys", Role.MEMBER, show_run)
def add_key(visit: Visit, id: Id, form: TypedKey) -> Response:
    record_key = form.read()
    with visit.db.write() as tx:
        find_run(tx, visit.actor.workspace_id, id)
        stored = store_runs(tx, visit.actor, [SentRun(id=id, record_keys=dict([record_key]))])
        if stored.warnings:
            raise Invalid(" ".join(stored.warnings))
    return visit.redirect(_page_of(id), "The key is added.")


@pages.post("/runs/{id}/keys/retract", Role.MEMBER, show_run)
def retract_key(visit: Visit, id: Id, form: KeyRetraction) -> Response:
    with visit.db.write() as tx:
        retractions.retract_key(tx, visit.actor, id, form.read(), form.reason or "")
    return visit.redirect(_page_of(id), "The key is retracted, and the label is worked out again.")


@pages.post("/runs/{id}/erase", Role.ADMIN, show_run)
def erase(visit: Visit, id: Id) -> Response:
    with visit.db.write() as tx:
        erase_run(tx, visit.actor, id)
    return visit.redirect("/runs", "The run is erased.")


def _page_of(run_id: str) -> str:
    return f"/runs/{segment(run_id)}"


def _timeline(run: RunView) -> list[Milestone | HistoryEntry]:
    first = "Run began" if run.started_at else "Run ended" if run.ended_at else "Run received"
    entries: list[Milestone | HistoryEntry] = [Milestone(first, run.began_at)]
    if run.ended_at and run.ended_at != run.began_at:
        entries.append(Milestone("Run ended", run.ended_at))
    return sorted([*entries, *run.history], key=lambda entry: entry.occurred_at)
