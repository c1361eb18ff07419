"""The SPARQL 1.1 Graph Store Protocol. `?default` is the unnamed graph, never the union."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any
from uuid import uuid4

import polars as pl
from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from kg import InputError, KnowledgeGraph, NotFoundError
from kg.store.formats import Source, read, syntax_named, write
from kg.store.terms import UNNAMED, Term, iri

from ..access import Graph, Writer
from ..negotiation import DATASET_TYPES, GRAPH_TYPES, documents, entity_tag, negotiate, tag_matches
from ..streaming import download
from ..uploads import UPLOAD_BODY, uploaded

router = APIRouter(tags=["Graph Store"])

_DOCUMENT = documents(*GRAPH_TYPES)
_CREATED: dict[int | str, dict[str, Any]] = {201: {"description": "The graph did not exist before."}}


async def _target(
    request: Request,
    graph: Annotated[str | None, Query(description="A named graph's IRI.")] = None,
    default: Annotated[str | None, Query(description="If present, the unnamed graph.")] = None,
) -> Term | None:
    """The graph that a request is about; None for the whole store."""
    path = request.scope["raw_path"].decode()
    direct = f"{request.url.scheme}://{request.url.netloc}{path}" if request.path_params.get("path") else None
    if sum(way is not None for way in (graph, default, direct)) > 1:
        raise InputError("name the graph in one way only: by path, by ?graph= or by ?default")
    name = direct or graph
    return UNNAMED if default is not None else None if name is None else iri(name)


Target = Annotated[Term | None, Depends(_target)]


@router.get("/store", response_class=Response, responses=_DOCUMENT)
@router.head("/store", include_in_schema=False)
@router.api_route("/store/{path:path}", methods=["GET", "HEAD"], include_in_schema=False)
def get_graph(request: Request, knowledge: Graph, target: Target) -> Response:
    """One graph's asserted triples, or with none named the whole store."""
    tag, snapshot = entity_tag(knowledge), knowledge.snapshot()
    quads = snapshot.match(g=target) if target is None else snapshot.match(g=target).drop("g")
    if target and quads.is_empty():
        raise NotFoundError(f"there is no graph {target}")
    media_type, format = negotiate(DATASET_TYPES if target is None else GRAPH_TYPES, request.headers.get("accept", ""))
    headers = {"ETag": f'{tag[:-1]}-{format}"', "Vary": "Accept", "Cache-Control": "no-cache"}
    if tag_matches(request.headers.get("if-none-match"), headers["ETag"]):
        return Response(status_code=304, headers=headers)
    frames = snapshot.frames(quads.sort(pl.col("^g$"), "s"))
    return download(lambda file: write(frames, file, format, knowledge.prefixes), media_type, headers)


@router.put("/store", status_code=204, responses=_CREATED, openapi_extra=UPLOAD_BODY)
@router.put("/store/{path:path}", include_in_schema=False)
async def put_graph(request: Request, knowledge: Writer, target: Target) -> Response:
    """Replace one graph, as one revision that holds only the differences."""
    return await run_in_threadpool(_write, request, knowledge, _named(target), *await uploaded(request))


@router.post("/store", status_code=204, responses=_CREATED, openapi_extra=UPLOAD_BODY)
@router.post("/store/{path:path}", include_in_schema=False)
async def post_graph(request: Request, knowledge: Writer, target: Target) -> Response:
    """Add to a graph. With none named, triples make a new graph, and quads go to their own graphs."""
    sources, format = await uploaded(request)
    if target is None and not any((syntax_named(format) if format else one.syntax()).graphs for one in sources):
        target = iri(f"{request.url.scheme}://{request.url.netloc}{request.url.path.rstrip('/')}/{uuid4()}")
    return await run_in_threadpool(_write, request, knowledge, target, sources, format)


@router.delete("/store", status_code=204)
@router.delete("/store/{path:path}", include_in_schema=False)
def delete_graph(request: Request, knowledge: Writer, target: Target) -> Response:
    """Remove one graph."""
    return _write(request, knowledge, _named(target), [], None)


def _named(target: Term | None) -> Term:
    if target is None:
        raise InputError("name a graph with ?graph=IRI, or the unnamed one with ?default")
    return target


def _write(
    request: Request, knowledge: KnowledgeGraph, target: Term | None, sources: list[Source], format: str | None
) -> Response:
    name = "the store" if target is None else target or "the unnamed graph"
    problems: list[str] = []
    with knowledge.transaction(f"{request.method} {name}") as transaction:
        before = transaction.snapshot.match(g=target)
        existed = not target or not before.is_empty()
        _check_preconditions(request, entity_tag(knowledge), existed)
        if request.method == "DELETE" and not existed:
            raise NotFoundError(f"there is no graph {target}")
        if request.method != "POST":
            transaction.remove(before)
        if sources:
            base = target[1:-1] if target else None
            reading = read(*sources, format=format, graph=target, base=base, settings=knowledge.settings)
            transaction.add(reading if target is None else _within(target, reading))
            problems = [*map(str, reading.problems)]
            if problems and not reading.count:
                raise InputError(f"nothing could be loaded: {problems[0]}")
    created = bool(target and not existed and transaction.result.added)
    headers = {"Location": target[1:-1]} if created and target and target.isascii() else None
    if problems:
        return JSONResponse({"problems": problems}, 201 if created else 200, headers)
    return Response(status_code=201 if created else 204, headers=headers)


def _within(target: Term, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A request about one graph changes no other."""
    for frame in frames:
        if len(others := frame["g"].filter(frame["g"] != target)):
            raise InputError(f"the body holds another graph, {others[0]}; POST a dataset to /store, naming no graph")
        yield frame


def _check_preconditions(request: Request, tag: str, exists: bool) -> None:
    """A tag ends in the format that it was served with, which makes no difference to a write."""

    def holds(header: str) -> bool:
        return exists and (header.strip() == "*" or tag[:-1] in header)

    expected, unwanted = request.headers.get("if-match"), request.headers.get("if-none-match")
    if (expected is not None and not holds(expected)) or (unwanted is not None and holds(unwanted)):
        raise HTTPException(412, "the store is not as the request expects; nothing was written")
