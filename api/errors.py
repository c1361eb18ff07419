"""Every failure is answered as JSON with an `error` message."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from kg import KgError


class Failure(BaseModel):
    """What went wrong. A rejected write also carries its validation results, and a syntax error its position."""

    model_config = ConfigDict(extra="allow")
    error: str


FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "Bad input, no token (401), or a rejected write (422)."},
    503: {"model": Failure, "description": "Stopped at the time or memory limit."},
}


def failure(request: HTTPConnection, error: Exception) -> JSONResponse:
    """The answer to a request that raised."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": _text(error.detail)}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        return JSONResponse({"error": _text("; ".join(problems))}, 400)
    if isinstance(error, UnicodeError):
        return JSONResponse({"error": "the request holds text that is not valid UTF-8"}, 400)
    if not isinstance(error, KgError):
        return JSONResponse({"error": "the server failed; its log has the cause"}, 500)
    # A Basic challenge would make a browser interrupt a script's request with a dialog of its own.
    scheme = "Bearer" if request.headers.get("sec-fetch-mode", "navigate") != "navigate" else "Basic"
    headers = {"WWW-Authenticate": f'{scheme} realm="Ontoloom"'} if error.status == 401 else None
    return JSONResponse({**error.details(), "error": _text(error)}, error.status, headers)


def _text(message: object) -> str:
    return str(message).encode(errors="replace").decode()
