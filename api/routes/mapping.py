"""Tables as RDF."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from kg import InputError

from ..access import Workers, Writer, service
from ..mapping_job import map_uploads

router = APIRouter(prefix="/api", tags=["Mapping"])

_BINARY = {"type": "string", "format": "binary"}
_SUFFIXES = {
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/jsonl": ".jsonl",
    "application/x-ndjson": ".jsonl",
    "application/octet-stream": "",
}
_FORM = {"type": "object", "properties": {"file": {"type": "array", "items": _BINARY}, "mapping": _BINARY}}
_CONTENT = {"multipart/form-data": {"schema": _FORM}} | {kind: {"schema": _BINARY} for kind in _SUFFIXES}


class Options(BaseModel):
    name: str | None = None
    """The file name of a table that is sent as the whole body."""
    base: str | None = None
    graph: str | None = None
    replace: bool = False
    dry_run: bool = False
    message: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    null: list[str] = []

    model_config = {"extra": "forbid", "use_attribute_docstrings": True}


class Mapped(BaseModel):
    """What a mapping did. `draft` is the Turtle of one that was drafted."""

    revision: int
    added: int
    removed: int
    rows: int
    notes: list[str]
    draft: str | None


@router.post("/map", openapi_extra={"requestBody": {"required": True, "content": _CONTENT}})
async def map_tables(request: Request, _: Writer, workers: Workers, options: Annotated[Options, Query()]) -> Mapped:
    """Turn the body, or a form's files, into triples. The form's `mapping` is R2RML or RML; without it, one is drafted.

    A mapping reads only what is sent with it, never a path or database of the server.
    """
    files, mapping = await _uploads(request, options.name)
    given = options.model_dump(exclude={"name", "null"}) | {"nulls": options.null, "mapping_text": mapping}
    async with service(request).updating:
        return Mapped(**await workers.call(map_uploads, files, given))


async def _uploads(request: Request, name: str | None) -> tuple[dict[str, bytes], str | bytes | None]:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "multipart/form-data":
        return {name or f"table{_SUFFIXES.get(media_type, '')}": await request.body()}, None
    files: dict[str, bytes] = {}
    mapping: str | bytes | None = None
    async with request.form() as form:
        for field, part in form.multi_items():
            if field == "mapping":
                mapping = await part.read() if isinstance(part, UploadFile) else part
            elif not isinstance(part, UploadFile):
                raise InputError(f"the form's {field} is not a file; upload each table, and put options in the address")
            elif (filename := part.filename or "table") in files:
                raise InputError(f"two files are called {filename}")
            else:
                files[filename] = await part.read()
    if not files:
        raise InputError("the form holds no table")
    return files, mapping
