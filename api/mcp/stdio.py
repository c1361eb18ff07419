"""The server on standard input and output, for a client that starts it as a command."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp.server.stdio import stdio_server

from kg import InputError, KnowledgeGraph
from kg.workers.blocking import limited

from .server import create_server


def serve(graph: KnowledgeGraph, *, allow_writes: bool) -> None:
    """Serve until the client closes standard input."""
    if allow_writes and graph.store.path is None:
        raise InputError("writes need a store: a write to a graph in memory would not last")

    async def call(job: Callable[..., Any], *arguments: object) -> Any:
        return await asyncio.to_thread(limited, graph, job, *arguments, timeout=graph.settings.timeout)

    async def run() -> None:
        refusal = None if allow_writes else "this server is read-only; its operator can start it with --allow-writes"
        server = create_server(graph, call, refusal=refusal)
        async with stdio_server() as (requests, responses):
            await server.run(requests, responses, server.create_initialization_options())

    asyncio.run(run())
