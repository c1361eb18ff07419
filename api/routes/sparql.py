"""The SPARQL 1.1 Protocol and its Service Description."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from kg import InputError
from kg.facade.attached import Sent
from kg.store.journal import Revision

from .. import jobs
from ..access import require_token, service
from ..description import describe_service
from ..negotiation import GRAPH_TYPES, TABLE_TYPES, choose, documents, entity_tag, named_formats, negotiate, tag_matches
from ..streaming import JobResponse

router = APIRouter(tags=["SPARQL"])

Fields = dict[str, list[str]]
_FORM = "application/x-www-form-urlencoded"
_RDFLIB_DEFAULT = "urn:x-rdflib:default"  # what an rdflib Dataset sends when it means the default graph
_DIRECT = {"application/sparql-query": "query", "application/sparql-update": "update"}
_MAY_VARY = re.compile(r"\b(?:now|rand|uuid|struuid|service)\b|\\u", re.IGNORECASE)


def _parameter(name: str, description: str, schema: object = None) -> dict[str, Any]:
    return {"name": name, "in": "query", "description": description, "schema": schema or {"type": "string"}}


_IRIS = {"type": "array", "items": {"type": "string"}}
_PARAMETERS = [
    _parameter("query", "The query. Without one, the answer is the service description."),
    _parameter("default-graph-uri", "Graphs whose union is the default graph.", _IRIS),
    _parameter("named-graph-uri", "The named graphs.", _IRIS),
    _parameter("format", "A format's name or media type, in place of the Accept header."),
    _parameter("inferred", "Whether the query sees inferences.", {"type": "boolean", "default": True}),
    _parameter("at", "A past revision; needs the token.", {"type": "integer", "minimum": 0}),
    _parameter("timeout", "Seconds, if fewer than the server allows.", {"type": "number", "exclusiveMinimum": 0}),
]
_TEXT = {"schema": {"type": "string"}}
_FORM_SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}, "update": {"type": "string"}}}
_BODY = {"content": {**dict.fromkeys(_DIRECT, _TEXT), _FORM: {"schema": _FORM_SCHEMA}}}
ANSWERS = documents(*TABLE_TYPES, *GRAPH_TYPES) | {304: {"description": "The answer with this entity tag still holds."}}


@router.get("/sparql", responses=ANSWERS, openapi_extra={"parameters": _PARAMETERS})
@router.head("/sparql", include_in_schema=False)
async def sparql_get(request: Request) -> Response:
    """Run a query. A parameter `$name=TERM` binds the variable `?name`."""
    fields = _fields(request.scope["query_string"])
    if "update" in fields:
        raise HTTPException(405, "send an update with POST", {"Allow": "POST"})
    if "query" not in fields:
        named = named_formats(name)[1] if (name := _one(fields, "format")) else None
        media_type, format = negotiate(GRAPH_TYPES, request.headers.get("accept", ""), named and named[0])
        description = describe_service(_endpoint(request), service(request).graph, format)
        return Response(description, media_type=media_type, headers={"Vary": "Accept"})
    return _query(request, fields)


@router.post("/sparql", responses=ANSWERS, openapi_extra={"parameters": _PARAMETERS[1:], "requestBody": _BODY})
async def sparql_post(request: Request) -> Response:
    """Run a query, or with the token an update."""
    fields = _fields(request.scope["query_string"])
    media_type, _, charset = request.headers.get("content-type", "").lower().replace(" ", "").partition(";")
    if media_type not in (_FORM, *_DIRECT) or ("charset" in charset and not re.search("utf-?8|ascii", charset)):
        raise HTTPException(415, f"the Content-Type must be {', '.join(_DIRECT)} or {_FORM}, in UTF-8")
    body = await request.body()
    for name, values in (_fields(body) if media_type == _FORM else {_DIRECT[media_type]: [body.decode()]}).items():
        fields.setdefault(name, []).extend(values)
    if ("query" in fields) == ("update" in fields):
        raise InputError("send either a `query` or an `update`")
    if "query" in fields:
        return _query(request, fields)
    options = _options(request, fields, "using-graph-uri", "using-named-graph-uri")
    options["message"] = _one(fields, "message")
    return JSONResponse((await run_update(request, _one(fields, "update") or "", options, _timeout(fields))).to_json())


def run_query(
    request: Request, text: str, options: dict[str, Any], format: str | None, timeout: float | None
) -> Response:
    """Answer a query from a worker, in the format that the client likes best."""
    server, accept = service(request), request.headers.get("accept", "")
    if options.get("at") is not None:
        require_token(request)
    choices = named_formats(format) if format else _choices(accept)
    headers = {"Vary": "Accept", "Cache-Control": "no-cache"}
    if request.method != "POST" and not _MAY_VARY.search(text) and not server.graph.attachment:
        tag = entity_tag(server.graph, text, options, choices)
        headers["ETag"] = f"W/{tag}"
        if tag_matches(request.headers.get("if-none-match"), tag):
            return Response(status_code=304, headers=headers)
    pieces = server.workers.stream(jobs.query, text, options, *choices, timeout=_within(request, timeout))
    return JobResponse(pieces, headers)


async def run_update(request: Request, text: str, options: dict[str, Any], timeout: float | None) -> Revision | Sent:
    """Apply an update in a worker, and give its revision."""
    require_token(request)
    server = service(request)
    async with server.updating:
        return await server.workers.call(jobs.update, text, options, timeout=_within(request, timeout))


@lru_cache(maxsize=64)
def _choices(accept: str) -> tuple[tuple[str, str] | None, ...]:
    return choose(TABLE_TYPES, accept), choose(GRAPH_TYPES, accept)


def _query(request: Request, fields: Fields) -> Response:
    options = _options(request, fields, "default-graph-uri", "named-graph-uri")
    if at := _one(fields, "at"):
        if not re.fullmatch("[0-9]{1,18}", at):
            raise InputError(f"`at` must be a revision number, not {at!r}")
        options["at"] = int(at)
    if inferred := _one(fields, "inferred"):
        if inferred.lower() not in ("true", "false"):
            raise InputError(f"`inferred` must be true or false, not {inferred!r}")
        options["inferred"] = inferred.lower() == "true"
    # SPARQLWrapper sends `format` several times, beside an Accept header that says the same.
    format = fields["format"][0] if len(fields.get("format", ())) == 1 else None
    return run_query(request, _one(fields, "query") or "", options, format, _timeout(fields))


def _options(request: Request, fields: Fields, default_graphs: str, named_graphs: str) -> dict[str, Any]:
    options: dict[str, Any] = {"base": _endpoint(request)}
    for option, name in (("default_graphs", default_graphs), ("named_graphs", named_graphs)):
        if (graphs := fields.get(name)) and (option, graphs) != ("default_graphs", [_RDFLIB_DEFAULT]):
            options[option] = [f"<{graph}>" for graph in graphs]
    if params := {name[1:]: _one(fields, name) for name in fields if name.startswith("$")}:
        options["params"] = params
    return options


def _fields(encoded: bytes) -> Fields:
    return parse_qs(encoded.decode(), errors="strict")


def _one(fields: Fields, name: str) -> str | None:
    if len(values := fields.get(name, ())) > 1:
        raise InputError(f"`{name}` is given {len(values)} times")
    return values[0] if values else None


def _timeout(fields: Fields) -> float | None:
    text = _one(fields, "timeout")
    if text and not (re.fullmatch(r"[0-9]*\.?[0-9]+(e[+-]?[0-9]+)?", text) and float(text) > 0):
        raise InputError(f"`timeout` must be a positive number of seconds, not {text!r}")
    return float(text) if text else None


def _within(request: Request, timeout: float | None) -> float | None:
    return timeout and min(timeout, service(request).graph.settings.timeout)


def _endpoint(request: Request) -> str:
    return f"{request.scope['scheme']}://{request.headers.get('host', 'localhost')}/sparql"
