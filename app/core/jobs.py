"""The kinds of work. `app` names a job by its kind; `workers.jobs` says what runs it."""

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
