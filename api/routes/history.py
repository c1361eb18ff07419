"""Revisions, backups and prefixes. All but the list of prefixes need the token."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi import Path as InPath
from pydantic import BaseModel, ConfigDict
from starlette.concurrency import run_in_threadpool

from kg.store.journal import Revision

from ..access import Graph, Writer
from ..streaming import download

router = APIRouter(prefix="/api", tags=["History"])

_LARGEST = 2**62
Quad = tuple[str, str, str, str]


class Changes(BaseModel):
    """A page of a revision's quads, as terms; the unnamed graph is the empty string."""

    revision: Revision
    added: list[Quad]
    removed: list[Quad]


class Purge(BaseModel):
    """The quads to erase: those that match every part given."""

    model_config = ConfigDict(extra="forbid")
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    graph: str | None = None
    about: str | None = None
    dry_run: bool = False


class Purged(BaseModel):
    quads: int
    examples: list[Quad]


@router.get("/log")
def log(
    graph: Writer,
    limit: Annotated[int | None, Query(ge=1, le=_LARGEST)] = None,
    until: Annotated[int | None, Query(ge=0, le=_LARGEST, description="The newest revision to list.")] = None,
) -> list[Revision]:
    """The revisions, newest first."""
    return graph.log(limit, until=until)


@router.get("/log/{revision}")
def changes(
    graph: Writer,
    revision: Annotated[int, InPath(ge=1, le=_LARGEST)],
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
    limit: Annotated[int, Query(ge=1, le=100_000)] = 1000,
) -> Changes:
    """What one revision added and removed."""
    found = graph.changes(revision)
    added, removed = (quads.slice(offset, limit).rows() for quads in (found.added, found.removed))
    return Changes(revision=graph.log(1, until=revision)[0], added=added, removed=removed)


@router.post("/revert")
def revert(graph: Writer, revision: Annotated[int, Body()], message: Annotated[str | None, Body()] = None) -> Revision:
    """Undo one revision, as a new revision."""
    return graph.revert(revision, message)


@router.post("/purge")
def purge(graph: Writer, chosen: Purge) -> Purged:
    """Erase quads from the store and all its history. This cannot be undone."""
    found = graph.purge(**chosen.model_dump())
    return Purged(quads=found.height, examples=found.head(20).rows())


_SQLITE = {"application/vnd.sqlite3": {"schema": {"type": "string", "format": "binary"}}}
_BACKUP = _SQLITE | {"application/octet-stream": _SQLITE["application/vnd.sqlite3"]}


@router.get("/backup", response_class=Response, responses={200: {"content": _SQLITE}})
def backup(graph: Writer) -> Response:
    """The store and its history as one file."""
    return download(graph.backup, next(iter(_SQLITE)))


@router.post("/restore", status_code=204, openapi_extra={"requestBody": {"required": True, "content": _BACKUP}})
async def restore(request: Request, graph: Writer, force: bool = False) -> None:
    """Make the store what a backup holds. A store with a history of its own is replaced only with `force`."""
    with TemporaryDirectory(prefix="ontoloom-") as folder:
        with (file := Path(folder, "upload")).open("wb") as out:
            async for piece in request.stream():
                out.write(piece)
        await run_in_threadpool(graph.restore, file, force=force)


@router.get("/prefix")
def prefixes(graph: Graph, built_in: bool = False) -> dict[str, str]:
    """The remembered prefixes, and with `built_in` every usable one."""
    return dict(graph.prefixes) if built_in else graph.prefixes.remembered


@router.post("/prefix", status_code=204)
def prefix(graph: Writer, prefix: Annotated[str, Body()], namespace: Annotated[str | None, Body()] = None) -> None:
    """Bind a prefix, or with no namespace forget it."""
    graph.prefix(prefix, namespace)
