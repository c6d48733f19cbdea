"""What the script did, and the label that follows from it. It shares no code with the service."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tests.fakes.github import Pull
from tests.harness.workspace import MATURE, PROVISIONAL, REVERTED, UNLABELED

WINDOWS = {"patient": timedelta(days=7), "hasty": timedelta(days=2)}


@dataclass(eq=False)
class Undo:
    """A landing that reverts some work, or claims to."""

    commit: str
    at: datetime
    verified: bool
    decisions: dict[str, bool] = field(default_factory=dict)
    """By workspace: whether its admin last said that it counts."""

    def counts_in(self, workspace):
        return self.decisions.get(workspace, self.verified)


@dataclass(eq=False)
class Work:
    """A pull request, and the run that made it."""

    pull: Pull
    run: dict
    carrier: "Work | None" = None
    carries: bool = False
    landed_at: datetime | None = None
    undone: bool = False
    undos: list[Undo] = field(default_factory=list)
    sent: bool = False

    def expected(self, workspace, now):
        """The run's label in short, and its business time."""
        top = self.carrier or self
        if self.landed_at is None or (top.landed_at is None and top.pull.closed_at):
            return UNLABELED, None
        if top.landed_at is None:
            return PROVISIONAL, self.landed_at
        last_second = top.landed_at + WINDOWS[self.run["agent"]]
        if times := [undo.at for undo in top.undos if undo.counts_in(workspace) and undo.at <= last_second]:
            return REVERTED, min(times)
        return MATURE if now > last_second else PROVISIONAL, self.landed_at
