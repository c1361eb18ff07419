"""RDF documents in a request's body."""

from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from kg import InputError
from kg.store.formats import SYNTAXES, Source, syntax_named

_BINARY = {"schema": {"type": "string", "format": "binary"}}
_FILES = {"schema": {"type": "object", "properties": {"file": {"type": "array", "items": _BINARY["schema"]}}}}
UPLOAD_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {**{syntax.media_type: _BINARY for syntax in SYNTAXES.values()}, "multipart/form-data": _FILES},
    }
}
TABLE_BODY: dict[str, Any] = {
    "requestBody": {"required": True, "content": dict.fromkeys(("text/csv", "application/octet-stream"), _BINARY)}
}
# What clients send when they do not know the syntax, which is then told from the content.
_VAGUE = ("", "text/plain", "application/octet-stream", "application/x-www-form-urlencoded", "application/gzip")


async def uploaded(request: Request) -> tuple[list[Source], str | None]:
    """The documents of a plain or multipart body, and their format where the Content-Type names it."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        async with request.form() as form:
            files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
            if not files:
                raise InputError("the form holds no file")
            return [Source(file.filename or "the upload", await file.read()) for file in files], None
    try:
        format = None if media_type in _VAGUE else syntax_named(media_type).name
    except InputError:
        known = ", ".join(syntax.media_type for syntax in SYNTAXES.values())
        raise HTTPException(415, f"the Content-Type must be one of {known}") from None
    return [Source("the request", await request.body())], format
