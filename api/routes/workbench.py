"""The workbench's pages and files, the address of each resource, and the IRIs under the configured base."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlencode, urlsplit

from fastapi import APIRouter, FastAPI, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse

from kg.pages import render
from kg.store.formats import syntax_named

from ..access import Graph, Service, require_token, service
from ..negotiation import GRAPH_TYPES, documents, negotiate

BUNDLE = Path(__file__).parents[1] / "workbench" / "bundle"
PAGES = """
    / /query /search /themes /paths /browse /patterns /ontologies /ontologies/classes /ontologies/reuse /ontologies/edit
    /quality /quality/reasoning /history /text /text/ultrasound /text/weather /text/requirements /import /docs
""".split()  # noqa: SIM905

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_FILE_TYPES = {".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2", ".svg": "image/svg+xml"}
_RESOURCE_TYPES = {**GRAPH_TYPES, "text/html": "html"}


class Session(BaseModel):
    version: str
    has_token: bool = Field(description="Whether this request carried the server's token.")
    public_reads: bool
    read_only: bool
    remote: bool = Field(description="Whether the data is that of another engine.")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """The base's route is added last, since it takes every path under the base that no other route does."""
    if base := app.state.service.graph.settings.base_iri:
        app.add_route(f"{unquote(urlsplit(base).path) or '/'}{{rest:path}}", _dereference, include_in_schema=False)
    yield


router = APIRouter(tags=["Browsing"], lifespan=_lifespan)


def page() -> Response:
    """The one document behind every view. It holds no data, so it needs no token."""
    if not (index := BUNDLE / "index.html").is_file():
        return HTMLResponse(render("pages/unbuilt.html", title="The workbench is not built"))
    nonce = secrets.token_urlsafe(16)
    headers = {"Content-Security-Policy": _POLICY.format(nonce=nonce), "Cache-Control": "no-cache", "Vary": "Accept"}
    return HTMLResponse(index.read_text("utf-8").replace("{nonce}", nonce), headers=headers)


for _path in PAGES:
    router.add_api_route(_path, page, methods=["GET", "HEAD"], include_in_schema=False)


@router.get("/workbench/session")
async def session(request: Request) -> Session:
    """What this caller may do."""
    server = service(request)
    return Session(
        version=request.app.version,
        has_token=_has_token(server, request),
        public_reads=server.public_reads,
        read_only=server.graph.store.read_only and not server.graph.attachment,
        remote=bool(server.graph.attachment),
    )


@router.get("/workbench/{name}", include_in_schema=False)
def bundled(name: str) -> Response:
    """A file of the bundle. Its name holds a hash of its content, so it never changes."""
    file = next((file for file in BUNDLE.glob("*-*") if file.name == name), None)
    if file is None:
        raise HTTPException(404, "the workbench has no such file")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(file, headers=headers, media_type=_FILE_TYPES.get(file.suffix, "text/plain"))


@router.get("/resource", response_class=Response, responses=documents(*_RESOURCE_TYPES))
@router.head("/resource", include_in_schema=False)
def resource(
    request: Request,
    graph: Graph,
    iri: Annotated[str, Query(max_length=8000, description="A full or prefixed IRI.")],
    format: Annotated[str | None, Query(description="A format's name, in place of the Accept header.")] = None,
) -> Response:
    """A resource as a page or as RDF, by the Accept header."""
    asked = format if format in (None, "html") else syntax_named(format).name
    media_type, chosen = negotiate(_RESOURCE_TYPES, request.headers.get("accept", ""), asked)
    if chosen == "html":
        return page()
    if not service(request).public_reads:
        require_token(request)
    return Response(graph.document(iri, chosen), media_type=media_type, headers={"Vary": "Accept"})


def _dereference(request: Request) -> Response:
    """See the resource that this path names on the base's host."""
    server = service(request)
    base = urlsplit(server.graph.settings.base_iri)
    iri = f"{base.scheme}://{base.netloc}{request.scope['raw_path'].decode()}"
    # Clients escape an IRI's letters. Which spelling the store knows is told only to those who may read it.
    may_read = server.public_reads or _has_token(server, request)
    if may_read and server.graph.store.snapshot().terms.id(f"<{unquote(iri)}>") is not None:
        iri = unquote(iri)
    return RedirectResponse(f"/resource?{urlencode({'iri': iri})}", 303)


def _has_token(server: Service, request: Request) -> bool:
    return server.has_token(request.headers.get("authorization", ""))
