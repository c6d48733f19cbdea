"""The one next step: what can be done now that would help most."""

from enum import StrEnum
from functools import cached_property
from urllib.parse import quote

import sqlalchemy as sa
from msgspec import Struct

from app.core.counting import traits
from app.core.counting.counts import Counts
from app.core.text import counted
from app.db.tables.workspaces import stored
from app.db.transactions import Tx
from app.settings import Settings
from app.workspaces.github_app import STORED_AS


class Step(StrEnum):
    SEND_RUN = "send_run"
    ADD_RECORD_KEY = "add_record_key"
    CONNECT_GITHUB = "connect_github"
    PICK_REPOSITORY = "pick_repository"
    REVIEW_REVERT = "review_revert"
    SAMPLED_CHECKS = "sampled_checks"


class NextStep(Struct):
    code: Step
    text: str
    url: str


class Guide:
    """Finds next steps on this server, and links to their pages."""

    def __init__(self, tx: Tx, settings: Settings, public_url: str) -> None:
        self._tx, self._settings, self._public_url = tx, settings, public_url

    def next_step(self, counts: Counts, agent: str | None, checks_on: bool) -> NextStep | None:
        """`agent` is the one that the step is most for. Runs that only wait for GitHub need no step."""
        n = counts.having
        page = _page_of(agent) if agent else None
        setup = f"{page}/setup" if page else "/settings/outcomes"
        if not n[traits.RUN]:
            return self._step(Step.SEND_RUN, "Send a run, tagged with its pull request.", setup)
        if n[traits.FLAGGED]:
            text = f"Review a revert: {counted(n[traits.FLAGGED], 'pull request')} may have been undone."
            return self._step(Step.REVIEW_REVERT, text, "/reverts")
        unread, keyless, unanswered = n[traits.UNREAD], n[traits.NO_KEY], n[traits.NO_OUTCOME]
        if unread and unread >= max(keyless, unanswered):
            what = f"Upheld cannot read the pull requests of {counted(unread, 'run')}."
            if self.has_app:
                return self._step(
                    Step.PICK_REPOSITORY, f"Pick a repository: {what}", "/settings/repositories"
                )
            return self._step(Step.CONNECT_GITHUB, f"Connect GitHub: {what}", "/settings/github")
        if keyless and keyless >= unanswered and not checks_on:
            text = f"Add a record key, such as github_pr: nothing ties {counted(keyless, 'run')} to a result."
            return self._step(Step.ADD_RECORD_KEY, text, setup)
        if keyless or unanswered:
            text = f"Do sampled checks: {counted(keyless + unanswered, 'run')} ended without an outcome."
            return self._step(Step.SAMPLED_CHECKS, text, f"{page}/checks" if page else "/agents")
        return None

    def setup_link(self, agent: str) -> str:
        return f"{self._public_url}{_page_of(agent)}/setup"

    @cached_property
    def has_app(self) -> bool:
        registered = sa.select(stored.c.name).where(stored.c.name == STORED_AS)
        return bool(self._settings.github_app_id or self._tx.row(registered))

    def _step(self, code: Step, text: str, path: str) -> NextStep:
        return NextStep(code, text, f"{self._public_url}{path}")


def _page_of(agent: str) -> str:
    return f"/agents/{quote(agent, safe='')}"


def unanswered_runs(counts: Counts) -> int:
    return counts.having[traits.NO_KEY] + counts.having[traits.NO_OUTCOME]
