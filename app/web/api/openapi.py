"""The OpenAPI document, made from the endpoints' own types."""

from collections.abc import Sequence
from importlib.metadata import version
from inspect import getdoc
from typing import Any, get_args, get_origin

import msgspec
from pydantic import TypeAdapter
from starlette.responses import Response

from app.core.inputs import MAX_BATCH, adapter
from app.web.api.endpoint import Endpoint
from app.web.problems import MEDIA_TYPE, Problem

Schema = dict[str, Any]
_REF = "#/components/schemas/{}"
_PROBLEMS = {
    "400": "The body cannot be unpacked",
    "401": "No API key, or an unknown one",
    "403": "The key's role may not do this",
    "404": "Not in this workspace",
    "413": "The body is over the limit",
    "422": "A field is wrong; `detail` names it and the mend",
    "503": "Try again shortly",
}


def document(endpoints: Sequence[Endpoint], base: str) -> Schema:
    returned = [Problem, *(e.returns for e in endpoints if e.returns not in (Response, type(None)))]
    refs, components = msgspec.json.schema_components(returned, ref_template=_REF.format("{name}"))
    _mend_decimals(components)
    replies = dict(zip(returned, refs, strict=True))
    sent = {_item(e.parameters[n]) for e in endpoints for n in e.parameters if e.parameters[n] is not bytes}
    keyed, defined = TypeAdapter.json_schemas(
        [(shape, "validation", adapter(shape)) for shape in sent], ref_template=_REF.format("{model}")
    )
    components |= defined["$defs"]
    inputs = {shape: schema for (shape, _), schema in keyed.items()}
    paths: dict[str, Schema] = {}
    for endpoint in endpoints:
        operation = _operation(endpoint, inputs, replies, components)
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Upheld", "version": version("upheld")},
        "servers": [{"url": base}],
        "security": [{"apiKey": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(
    endpoint: Endpoint, inputs: dict[Any, Schema], replies: dict[Any, Schema], components: Schema
) -> Schema:
    summary, _, more = (getdoc(endpoint.handler) or "").partition("\n")
    problem = {MEDIA_TYPE: {"schema": replies[Problem]}}
    responses: Schema = {
        status: {"description": text, "content": problem} for status, text in _PROBLEMS.items()
    }
    operation: Schema = {
        "operationId": endpoint.handler.__name__,
        "summary": summary,
        "description": f"{more.strip()}\n\nLeast role: `{endpoint.role}`.".strip(),
        "parameters": [],
        "responses": responses,
    }
    for name, shape in endpoint.parameters.items():
        if name == "body":
            operation["requestBody"] = {"required": True, "content": _content(endpoint, shape, inputs)}
        elif name == "query":
            for field, schema in components[shape.__name__]["properties"].items():
                operation["parameters"].append({"name": field, "in": "query", "schema": _not_null(schema)})
        else:
            operation["parameters"].append(
                {"name": name, "in": "path", "required": True, "schema": inputs[shape]}
            )
    if endpoint.returns is type(None):
        responses["204"] = {"description": "Done"}
    else:
        schema = replies.get(endpoint.returns, {})
        responses["200"] = {"description": "Done", "content": {endpoint.media_type: {"schema": schema}}}
    if endpoint.parameters.get("body") is bytes:
        # Such a body belongs to another standard, which has answers and errors of its own.
        responses["415"] = {"description": "The Content-Type is neither of these", "content": {}}
        for response in responses.values():
            response["content"] = {**response["content"], **operation["requestBody"]["content"]}
    return operation


def _content(endpoint: Endpoint, shape: Any, inputs: dict[Any, Schema]) -> Schema:
    if shape is bytes:
        return {"application/json": {"schema": {"type": "object"}}, endpoint.media_type: {}}
    schema = inputs[_item(shape)]
    if get_origin(shape) is list:
        schema = {"anyOf": [schema, {"type": "array", "items": schema, "maxItems": MAX_BATCH}]}
    return {"application/json": {"schema": schema}}


def _item(shape: Any) -> Any:
    return get_args(shape)[0] if get_origin(shape) is list else shape


def _not_null(schema: Schema) -> Schema:
    first: Schema = schema.get("anyOf", [schema])[0]
    return first


def _mend_decimals(components: Schema) -> None:
    """msgspec describes a decimal as a string, and the API sends it as a number."""
    pending: list[Any] = [components]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and node.get("format") == "decimal":
            node["type"] = "number"
        pending += node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
