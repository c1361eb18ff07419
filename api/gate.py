"""The checks that every request passes first: host, origin, token and size."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kg import KgError, NotAllowedError
from kg.settings import MEGABYTE

from .access import Service, TokenError
from .errors import failure
from .routes.sparql import sparql_get, sparql_post

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_UPLOADS = ("/store", "/api/load", "/api/restore", "/api/map", "/api/onto/add")
_DATA = ("/sparql", "/store", "/api/", "/mcp")  # /resource checks for itself, since its page holds no data
# For a lookup, the framework's routing and dependencies would cost a quarter of the server's time.
_SHORTCUTS = {("GET", "/sparql"): sparql_get, ("POST", "/sparql"): sparql_post}
_SAFETY_HEADERS = (
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"content-security-policy", b"default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"),
)


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._settings = service.graph.settings
        self._names = {*LOOPBACK_NAMES, *(name.lower() for name in self._settings.server_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        path = route_path(scope)
        upload = path.startswith(_UPLOADS)
        limit = (self._settings.max_request_mb if upload else self._settings.max_query_mb) * MEGABYTE
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit, upload)
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(pair for pair in _SAFETY_HEADERS if pair[0] not in own)]
            await send(message)

        try:
            self._admit(request)
            length = request.headers.get("content-length", "")
            if length.isdecimal() and int(length) > limit:
                raise _too_large(limit, upload)
        except (KgError, HTTPException) as error:
            return await failure(request, error)(scope, receive, marked)
        if route := _SHORTCUTS.get((scope["method"], path)):
            return await _answer(route, scope, counted, marked)
        return await self._app(scope, counted, marked)

    def _admit(self, request: HTTPConnection) -> None:
        headers, host = request.headers, request.headers.get("host", "")
        if self._service.check_host and _host_name(host) not in self._names:
            raise NotAllowedError("this server answers only to loopback names; list any other in KG_SERVER_NAMES")
        origin = headers.get("origin")
        if origin is None:
            # Browsers send no origin with an embedded image or script, but say where it was asked from.
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            foreign = foreign and headers.get("sec-fetch-dest") != "document"
        else:
            foreign = origin.partition("://")[2] != host and not {origin, "*"} & {*self._settings.allow_origins}
        if foreign:
            raise NotAllowedError("pages of other origins have no access; allow one with --allow-origin")
        private = not self._service.public_reads and route_path(request.scope).startswith(_DATA)
        if private and not self._service.has_token(headers.get("authorization", "")):
            raise TokenError("this server needs its token for reading too: send `Authorization: Bearer TOKEN`")


async def _answer(route: Callable[[Request], Awaitable[Response]], scope: Scope, receive: Receive, send: Send) -> None:
    """Run a route as the application would. Its responses raise these errors only before they have begun."""
    request = Request(scope, receive)
    try:
        await (await route(request))(scope, receive, send)
    except (KgError, HTTPException, UnicodeError) as error:
        await failure(request, error)(scope, receive, send)


def route_path(scope: Scope) -> str:
    """The path as the routes see it, without the prefix that the application is mounted under."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    return path.removeprefix(root) if path.startswith(f"{root}/") else path


@lru_cache(maxsize=64)
def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _too_large(limit: int, upload: bool) -> HTTPException:
    setting = "KG_MAX_REQUEST_MB" if upload else "KG_MAX_QUERY_MB"
    return HTTPException(413, f"the request is larger than {limit // MEGABYTE:,} MB, the limit set by {setting}")
