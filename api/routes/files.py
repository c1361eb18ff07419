"""Loading and exporting."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from kg.store.formats import SYNTAXES, syntax_named
from kg.store.journal import Revision

from ..access import Graph, Writer, require_token
from ..negotiation import documents
from ..streaming import download
from ..uploads import UPLOAD_BODY, uploaded

router = APIRouter(prefix="/api", tags=["Files"])

_DOCUMENT = documents(*(one.media_type for one in SYNTAXES.values()))


class Loaded(BaseModel):
    """What a load did. `problems` lists the parts of the files that gave no triples."""

    revision: int
    added: int
    removed: int
    problems: list[str]


@router.post("/load", openapi_extra=UPLOAD_BODY)
async def load(
    request: Request,
    knowledge: Writer,
    format: Annotated[str | None, Query(description="By default, the Content-Type's or the content's.")] = None,
    graph: Annotated[str | None, Query(description="The graph for triples that name none.")] = None,
    base: Annotated[str | None, Query(description="What relative IRIs resolve against.")] = None,
    replace: Annotated[bool, Query(description="Empty `graph` first.")] = False,
    skip_bad: Annotated[bool, Query(description="Load what is sound and list the rest.")] = False,
    message: str | None = None,
) -> Loaded:
    """Load the body, or the files of a form, as one revision or not at all."""
    sources, declared = await uploaded(request)
    done = await run_in_threadpool(
        knowledge.load,
        *sources,
        format=format or declared,
        graph=graph,
        base=base,
        replace=replace,
        skip_bad=skip_bad,
        message=message,
        report=lambda _: None,
    )
    return Loaded(revision=done.revision, added=done.added, removed=done.removed, problems=[*map(str, done.problems)])


@router.get("/export", response_class=Response, responses=_DOCUMENT)
def export(
    request: Request,
    knowledge: Graph,
    format: Annotated[str, Query(examples=list(SYNTAXES))] = "nq",
    graph: Annotated[str | None, Query(description="Only this graph.")] = None,
    at: Annotated[int | None, Query(description="A past revision; needs the token.")] = None,
    inferred: bool = False,
) -> Response:
    """The store as a file."""
    if at is not None:
        require_token(request)
    options = {"format": format, "graph": graph, "at": at, "inferred": inferred}
    return download(lambda file: knowledge.export(file, **options), syntax_named(format).media_type)


@router.post("/install")
def install(
    knowledge: Writer,
    domains: Annotated[list[Literal["ultrasound", "weather", "messaging"]], Body()],
    samples: Annotated[bool, Body()] = False,
) -> Revision:
    """Load shipped ontologies and their shapes, and with `samples` their invented data."""
    return knowledge.install(*domains, samples=samples)
