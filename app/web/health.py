"""Whether the process is alive, and whether it can do its work."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from app.db.schema import require_current


async def alive(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


def ready(request: Request) -> Response:
    require_current(request.app.state.db)
    return JSONResponse({"status": "ok"})


routes = [Route("/healthz", alive), Route("/readyz", ready)]
