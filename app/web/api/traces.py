"""OTLP over HTTP. Its answers and errors are that standard's, in the encoding that the request came in.

Protobuf is imported on first use, since many servers never get a trace.
"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

from app.core.actors import Role
from app.core.errors import Refusal
from app.web.api.endpoint import Api, Call
from app.workspaces.github_app import github_urls

if TYPE_CHECKING:
    from google.protobuf.message import Message

PATH = "/traces"
JSON, PROTOBUF = "application/json", "application/x-protobuf"
api = Api()


class UnsupportedType(Refusal):
    status = 415


@api.endpoint("POST", PATH, Role.INGEST, media_type=PROTOBUF)
def send_traces(call: Call, body: bytes) -> Response:
    """Take in OpenTelemetry spans, as OTLP in protobuf or JSON. A trace is a run."""
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    from app.facts.traces.intake import store_spans
    from app.facts.traces.otlp import read_spans

    media_type = _media_type(call.request)
    if media_type not in (JSON, PROTOBUF):
        raise UnsupportedType(f"Content-Type: must be {PROTOBUF} or {JSON}.")
    hosts = frozenset({"github.com", urlsplit(github_urls(call.db.settings)[0]).hostname or ""})
    reading = read_spans(body, is_json=media_type == JSON, github_hosts=hosts, now=datetime.now(UTC))
    with call.db.write() as tx:
        store_spans(tx, call.actor, reading)
    answer = ExportTraceServiceResponse()
    if reading.warnings:
        answer.partial_success.rejected_spans = reading.rejected
        answer.partial_success.error_message = " ".join(reading.warnings)
    return _answer(call.request, answer)


def otlp_error(request: Request, status: int, detail: str, headers: dict[str, str] | None) -> Response:
    from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]

    return _answer(request, Status(message=detail), status, headers)


def _answer(
    request: Request, message: "Message", status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    from google.protobuf.json_format import MessageToJson

    if _media_type(request) == PROTOBUF:
        return Response(message.SerializeToString(), status, headers, PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, headers, JSON)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
