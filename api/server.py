"""Binding a socket and running the application on it."""

import ipaddress
import logging
import os
import secrets
import socket
import sys
from dataclasses import replace

import uvicorn

from kg import InputError, KnowledgeGraph
from kg.graph import RemoteGraph

from .app import create_app
from .streaming import CutOffError


def serve(graph: KnowledgeGraph, host: str, port: int, token: str | None, public_reads: bool | None) -> None:
    """Serve until interrupted."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        loopback = ipaddress.ip_address(address[0]).is_loopback
        if not loopback and public_reads is None:
            raise InputError(
                f"other machines can reach {host}: choose --reads public (anyone may read) or --reads token"
            )
        listener = socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host}, port {port}: {reason}; choose another --host or --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if loopback:
        graph.settings = replace(graph.settings, server_names=(*graph.settings.server_names, host))
    given = token or os.environ.get("KG_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(24)
    app = create_app(graph, token, public_reads=public_reads is not False, check_host=loopback)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    what = "read-only" if app.state.service.graph.store.read_only else f"the store in {graph.store.path}"
    what = f"the engine at {graph.endpoint.name}" if isinstance(graph, RemoteGraph) else what
    lines = [f"Ontoloom is at {url}/", f"  serving   {what}", f"  SPARQL    {url}/sparql"]
    lines += ["  token     as given"] if given else [f"  token     {token}", f"  sign in   {url}/#token={token}"]
    print(*lines, sep="\n", file=sys.stderr, flush=True)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    logging.getLogger("uvicorn.error").addFilter(_is_news)
    uvicorn.Server(config).run([listener])


def _is_news(record: logging.LogRecord) -> bool:
    """An answer that was cut off on purpose is no fault of the server."""
    return not (record.exc_info and isinstance(record.exc_info[1], CutOffError))
