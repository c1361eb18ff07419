"""The Model Context Protocol over HTTP."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from kg.settings import MEGABYTE

from ..access import Service, service
from ..negotiation import documents

router = APIRouter(tags=["Assistants"])

_MESSAGE = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
_ANSWERS: dict[int | str, dict[str, Any]] = {
    **documents("application/json"),
    202: {"description": "The message was a notification."},
    "4XX": {"description": "A JSON-RPC error, or a refusal.", "content": _MESSAGE["content"], "model": None},
}


class _Exchange(Response):
    """One request and its answer. No session is kept, so the token is checked anew each time."""

    def __init__(self, server: Service, has_token: bool) -> None:
        self._server, self._has_token = server, has_token
        self.background = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from ..mcp.server import create_server

        graph = self._server.graph
        manager = StreamableHTTPSessionManager(
            create_server(graph, self._call, refusal=self._refusal()),
            json_response=True,
            stateless=True,
            max_request_body_size=graph.settings.max_query_mb * MEGABYTE,
            json_cancel_on_disconnect=True,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    def _refusal(self) -> str | None:
        graph = self._server.graph
        if graph.store.read_only or not graph.settings.mcp_writes:
            return "this server's tools are read-only; its operator can serve a store with KG_MCP_WRITES=true"
        return None if self._has_token else "writes need the server's token: send `Authorization: Bearer TOKEN`"

    async def _call(self, job: Callable[..., Any], *arguments: object) -> Any:
        from ..mcp.answers import update

        if job is not update:
            return await self._server.workers.call(job, *arguments)
        async with self._server.updating:
            return await self._server.workers.call(job, *arguments)


@router.post("/mcp", response_class=Response, responses=_ANSWERS, openapi_extra={"requestBody": _MESSAGE})
async def mcp(request: Request) -> Response:
    """The graph as tools for an assistant: a JSON-RPC message of the Model Context Protocol (streamable HTTP)."""
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise HTTPException(415, "the Content-Type must be application/json")
    await run_in_threadpool(import_module, "..mcp.server", __package__)  # slow, so neither at start nor on the loop
    server = service(request)
    return _Exchange(server, server.has_token(request.headers.get("authorization", "")))
