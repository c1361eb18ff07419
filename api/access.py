"""What a route may ask for: the graph to read, the graph to write, and the workers."""

import asyncio
import base64
import binascii
import secrets
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from kg import KgError, KnowledgeGraph
from kg.workers.pool import Pool


class TokenError(KgError):
    """A request that needs the token and lacks it."""

    status = 401


@dataclass(frozen=True)
class Service:
    """Everything that one server holds."""

    graph: KnowledgeGraph
    workers: Pool
    token: str
    public_reads: bool
    check_host: bool
    updating: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Updates queue here, so that waiting for their turn does not take up the workers."""

    def has_token(self, authorization: str) -> bool:
        """Whether an Authorization header gives the token, as a bearer token or as the Basic password."""
        scheme, _, given = authorization.strip().encode("latin-1").partition(b" ")
        if scheme.lower() == b"basic":
            try:
                given = base64.b64decode(given).partition(b":")[2]
            except binascii.Error:
                return False
        return scheme.lower() in (b"basic", b"bearer") and secrets.compare_digest(given.strip(), self.token.encode())


def service(request: HTTPConnection) -> Service:
    found: Service = request.app.state.service
    return found


def require_token(request: HTTPConnection) -> None:
    """Refuse a request without the token. Writes and history need it."""
    if not service(request).has_token(request.headers.get("authorization", "")):
        raise TokenError("writes and history need the server's token: send `Authorization: Bearer TOKEN`")


_described = HTTPBearer(auto_error=False, description="KG_TOKEN, or the token shown when the server started.")


async def _graph(request: Request) -> KnowledgeGraph:
    return service(request).graph


async def _writer(request: Request, _: Annotated[object, Depends(_described)]) -> KnowledgeGraph:
    require_token(request)
    return service(request).graph


async def _workers(request: Request) -> Pool:
    return service(request).workers


Graph = Annotated[KnowledgeGraph, Depends(_graph)]
"""The graph, for reading its present state."""
Writer = Annotated[KnowledgeGraph, Depends(_writer)]
"""The graph, for a caller who has the token: for writes and for history."""
Workers = Annotated[Pool, Depends(_workers)]
"""Processes that can be stopped, for work whose cost the caller controls."""
