"""One attempt at a job, and the record of how it ended."""

import structlog

from app.core.errors import Refusal
from app.db import work
from app.logs import redacted
from workers.job import Job, Services, Stopping
from workers.lanes import function_for

log = structlog.get_logger()


def run_job(services: Services, claim: work.Claim) -> Exception | None:
    """Run one claimed job to its end. Returns the error for which it will be tried again, if any."""
    db = services.db
    try:
        with services.watching(claim):
            again_at = function_for(claim.kind)(Job(services, claim))
        work.finish(db, claim, again_at)
    except work.LeaseLost:
        log.warning("another worker took the job over", kind=claim.kind, subject=claim.subject)
    except Stopping:
        work.give_back(db, claim)
    except Exception as error:
        expected = isinstance(error, Refusal)
        text = redacted(str(error) if expected else f"{type(error).__name__}: {error}")[:1000]
        log.error("job failed", kind=claim.kind, subject=claim.subject, error=text, exc_info=not expected)
        work.fail(db, claim, text)
        return error
    return None
