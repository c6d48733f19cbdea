"""Builds OTLP requests for tests, fuzzers and benchmarks."""

import base64
import copy
import json

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

START = 1_772_000_000 * 10**9
GPT_4O = {
    "gen_ai.request.model": "gpt-4o",
    "gen_ai.usage.input_tokens": 1000,
    "gen_ai.usage.output_tokens": 100,
}
GPT_4O_USD = 0.0035


def trace_id(number):
    return f"{0xABC << 116 | number:032x}"


def span(number, parent=None, attributes=None, *, trace=1, start=0, end=60, name="work", **fields):
    return {
        "traceId": trace_id(trace),
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(START + start * 10**9),
        "endTimeUnixNano": str(START + end * 10**9),
        "attributes": pairs(attributes or {}),
        **fields,
    }


def request(*spans, resource=None):
    resource = {"attributes": pairs({"service.name": "fixer"} if resource is None else resource)}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def as_json(message):
    return json.dumps(message).encode()


def as_protobuf(message):
    message = copy.deepcopy(message)
    for one in message["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for field in ("traceId", "spanId", "parentSpanId"):
            one[field] = base64.b64encode(bytes.fromhex(one[field])).decode()
    return ParseDict(message, ExportTraceServiceRequest()).SerializeToString()


def pairs(attributes):
    return [{"key": name, "value": _value(value)} for name, value in attributes.items()]


def _value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(one) for one in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    kind = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]
    return {kind: str(value) if kind == "intValue" else value}
