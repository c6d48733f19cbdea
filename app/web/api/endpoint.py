"""One decorator makes a plain function both a route and a part of the OpenAPI document."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from app.core.actors import Actor, Role
from app.core.errors import Invalid, Unauthorized
from app.core.inputs import MAX_BATCH, parse
from app.db.transactions import Database
from app.web.bodies import API_LIMIT, from_json, read_body, unpacked
from app.workspaces.api_keys import authenticate

Handler = TypeVar("Handler", bound=Callable[..., Any])
encode = msgspec.json.Encoder(decimal_format="number").encode


@dataclass(frozen=True, slots=True)
class Call:
    db: Database
    actor: Actor
    request: Request


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A handler takes `call`, then its path's parameters, and perhaps `query` and `body`.

    A `body` that is a list takes one item or an array; one that is `bytes` is not parsed. The handler
    returns a value to send as JSON, None for 204, or a whole `Response`.
    """

    method: str
    path: str
    role: Role
    handler: Callable[..., Any]
    parameters: dict[str, Any]
    returns: Any
    media_type: str

    async def respond(self, request: Request) -> Response:
        db: Database = request.app.state.db
        if "body" not in self.parameters:
            return await run_in_threadpool(lambda: self._run(Call(db, self._admit(request), request), b""))
        call = Call(db, await run_in_threadpool(self._admit, request), request)
        body = await read_body(request.receive, API_LIMIT, request.headers.get("content-length"))
        return await run_in_threadpool(
            self._run, call, await unpacked(body, request.headers.get("content-encoding"))
        )

    def _admit(self, request: Request) -> Actor:
        actor = actor_of(request)
        actor.require(self.role, f"call {self.method} {self.path}")
        return actor

    def _run(self, call: Call, body: bytes) -> Response:
        arguments = {}
        for name, shape in self.parameters.items():
            if name == "body":
                arguments[name] = body if shape is bytes else _read_body(shape, from_json(body))
            elif name == "query":
                arguments[name] = parse(shape, query_of(call.request))
            else:
                arguments[name] = parse(shape, call.request.path_params[name], name)
        result = self.handler(call, **arguments)
        if isinstance(result, Response):
            return result
        return (
            Response(status_code=204)
            if result is None
            else Response(encode(result), media_type=self.media_type)
        )


class Api:
    """The endpoints of one module."""

    def __init__(self) -> None:
        self.endpoints: list[Endpoint] = []

    def endpoint(
        self, method: str, path: str, role: Role, media_type: str = "application/json"
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            hints = get_type_hints(handler, include_extras=True)
            del hints["call"]
            returns = hints.pop("return")
            self.endpoints.append(Endpoint(method, path, role, handler, hints, returns, media_type))
            return handler

        return register


def actor_of(request: Request) -> Actor:
    scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized(
            "Authorization: is missing. Send `Bearer <key>`, with a key from `upheld key create`."
        )
    with request.app.state.db.read() as tx:
        return authenticate(tx, secret.strip())


def query_of(request: Request) -> dict[str, str]:
    """The query's parameters, without the blank ones that a form leaves."""
    given: dict[str, str] = {}
    for name, value in request.query_params.multi_items():
        if value.strip() and given.setdefault(name, value) != value:
            raise Invalid(f"{name[:80]}: is given twice. Give one value.")
    return given


def _read_body(shape: Any, given: object) -> object:
    if get_origin(shape) is not list:
        return parse(shape, given)
    if not isinstance(given, list):
        return [parse(get_args(shape)[0], given)]
    if len(given) > MAX_BATCH:
        raise Invalid(f"body: one call takes at most {MAX_BATCH:,} items. Split it.")
    return parse(shape, given)
