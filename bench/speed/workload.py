"""A made-up company's runs, pull requests and outcomes, the same for the same seed."""

import random
import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any

from app.core.github import Pull

AGENTS, REPOSITORIES, DAYS = 200, 500, 180
FIRST_REPOSITORY = 7_000_000_000
_REPOSITORIES_PER_AGENT = 25
_DAYS_PER_VERSION = 14
# The busiest agent has a sixth of all runs, and most have few.
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, AGENTS + 1)))


@dataclass
class Batch:
    runs: list[dict[str, Any]] = field(default_factory=list)
    pulls: list[tuple[int, Pull]] = field(default_factory=list)
    outcomes: list[dict[str, Any]] = field(default_factory=list)


def repository_name(place: int) -> str:
    return f"acme/service-{place}"


class Workload:
    """Six runs in ten name a pull request, two a ticket, one reports on itself, and one says nothing."""

    def __init__(self, seed: int, first_number: int = 1) -> None:
        self._random = random.Random(seed)
        self._number = first_number

    def batch(self, count: int, start: datetime, end: datetime) -> Batch:
        batch = Batch()
        for place in range(count):
            self._add(batch, start + (end - start) * (place / count), end)
        return batch

    def _add(self, batch: Batch, at: datetime, latest: datetime) -> None:
        draw = self._random
        agent, kind = draw.choices(range(AGENTS), cum_weights=_WEIGHTS)[0], draw.random()
        run: dict[str, Any] = {
            "id": str(uuid.UUID(int=draw.getrandbits(128))),
            "agent": f"agent-{agent}",
            "version": f"1.{(at.toordinal() + agent) // _DAYS_PER_VERSION % 100}",
            "started_at": (at - timedelta(seconds=draw.uniform(5, 1800))).isoformat(),
            "ended_at": at.isoformat(),
            "cost_usd": round(draw.uniform(0.01, 3), 4),
        }
        # One run in ten is another try at the record before it.
        if batch.runs and draw.random() < 0.1:
            run |= {name: value for name, value in batch.runs[-1].items() if name in ("agent", "record_keys")}
        elif kind < 0.6:
            place = (agent * 37 + draw.randrange(_REPOSITORIES_PER_AGENT)) % REPOSITORIES
            run["record_keys"] = {"github_pr": f"{repository_name(place)}#{self._number}"}
            batch.pulls.append((FIRST_REPOSITORY + place, self._pull(at.replace(microsecond=0), latest)))
        elif kind < 0.8:
            run["record_keys"] = {"ticket": (ticket := f"T-{self._number}")}
            if draw.random() < 0.7:
                said = {"success": draw.random() < 0.8, "occurred_at": at.isoformat()}
                batch.outcomes.append({"key_type": "ticket", "key_value": ticket, **said})
        elif kind < 0.9:
            run["success"] = draw.random() < 0.85
        batch.runs.append(run)
        self._number += 1

    def _pull(self, at: datetime, latest: datetime) -> Pull:
        draw, number = self._random, self._number
        fate = draw.random()
        closed_at = min(at + timedelta(minutes=draw.randrange(600)), latest) if fate < 0.95 else None
        merged_at = closed_at if fate < 0.75 else None
        return Pull(
            number=number,
            title=f"Handle case {number} of the cart",
            body="",
            author="Copilot" if draw.random() < 0.1 else "fixer[bot]",
            head_ref=f"fix/{draw.getrandbits(32):x}",
            head_sha=f"{draw.getrandbits(160):040x}",
            from_fork=False,
            base_ref="main",
            created_at=at,
            updated_at=closed_at or at,
            closed_at=closed_at,
            merged_at=merged_at,
            merge_commit_sha=merged_at and f"{draw.getrandbits(160):040x}",
        )
