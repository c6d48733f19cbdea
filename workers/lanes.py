"""Which module runs each kind of work, and which kinds share threads."""

from importlib import import_module
from typing import NamedTuple

from app.core.jobs import Kind
from workers.job import JobFunction


class Lane(NamedTuple):
    """Slow work in one lane never keeps another lane waiting."""

    threads: int
    jobs: dict[Kind, str]
    patience: float = 900
    """A job that begins no transaction for this many seconds has hung."""


LANES = (
    Lane(
        2,
        {
            Kind.DELIVERIES: "github.deliveries:apply_stored",
            Kind.DELIVERY: "github.deliveries:apply_set_aside",
            Kind.MATURE: "mature:mature",
        },
    ),
    Lane(
        8,
        {
            Kind.SYNC: "github.sync:sync_repository",
            Kind.INSTALLATION: "github.installation:refresh_installation",
            Kind.FIND_INSTALLATIONS: "github.installation:find_installations",
        },
        # A first fetch may take an hour.
        patience=7200,
    ),
    Lane(
        2,
        {
            Kind.RELABEL_AGENT: "relabel:relabel_agent",
            Kind.RELABEL_KEY: "relabel:relabel_key",
            Kind.RELABEL_REPOSITORY: "relabel:relabel_repository",
            Kind.ADOPT: "relabel:adopt_pulls",
            Kind.PRUNE: "prune:prune",
        },
    ),
    Lane(4, {Kind.EXPORT: "exports.job:export"}),
    Lane(2, {Kind.JUDGE: "judge.job:judge"}),
)


def lane_of(kind: Kind) -> Lane:
    return next(lane for lane in LANES if kind in lane.jobs)


def function_for(kind: Kind) -> JobFunction:
    """Imported on first use, so that a worker holds only the libraries of the work that it gets."""
    module, _, name = lane_of(kind).jobs[kind].partition(":")
    function: JobFunction = getattr(import_module(f"workers.{module}"), name)
    return function
