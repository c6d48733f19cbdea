"""Whether the process is alive, whether it can do its work, and how that work stands."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from app.db.schema import require_current
from app.web.api.endpoint import actor_of


async def alive(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


def ready(request: Request) -> Response:
    require_current(request.app.state.db)
    return JSONResponse({"status": "ok"})


def scrape(request: Request) -> Response:
    from app.reports.metrics import metrics

    actor = actor_of(request)
    with request.app.state.db.read() as tx:
        return Response(metrics(tx, actor), media_type="text/plain; version=0.0.4")


routes = [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", scrape)]
