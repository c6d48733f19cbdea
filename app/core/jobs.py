"""The kinds of work, and the wait after a failure. `workers.lanes` says what runs each kind."""

from enum import StrEnum


class Kind(StrEnum):
    DELIVERIES = "deliveries"
    """Apply the stored webhooks."""
    DELIVERY = "delivery"
    """One webhook that failed, set aside so that it blocks no other."""
    INSTALLATION = "installation"
    FIND_INSTALLATIONS = "find_installations"
    SYNC = "sync"
    RELABEL_AGENT = "relabel_agent"
    RELABEL_KEY = "relabel_key"
    """The payload is the record key."""
    RELABEL_REPOSITORY = "relabel_repository"
    """The subject is a pick's id."""
    ADOPT = "adopt"
    """Match a hosted agent's lists against every known pull request."""
    MATURE = "mature"
    JUDGE = "judge"
    EXPORT = "export"
    PRUNE = "prune"


def back_off(doublings: int, longest: float) -> float:
    """Seconds to wait before trying again: one, then twice as many each time, up to `longest`."""
    return min(1 << min(doublings, 20), longest)
