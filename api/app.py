"""The FastAPI application."""

import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from kg import KgError, KnowledgeGraph
from kg.store.store import Store
from kg.workers.pool import Pool

from . import routes
from .access import Service
from .errors import FAILURES, failure
from .gate import Gate


class Health(BaseModel):
    status: Literal["ok"] = "ok"


def create_app(graph: KnowledgeGraph, token: str, *, public_reads: bool = True, check_host: bool = True) -> FastAPI:
    """The application for a graph. One in memory is served read-only, since no write to it would last.

    `check_host` refuses requests addressed to any name but a loopback one or one of the `server_names` setting.
    """
    copy = None if graph.store.path else TemporaryDirectory(prefix="ontoloom-")
    if copy:
        memory, graph = graph, KnowledgeGraph(copy.name, **vars(graph.settings), **graph.attachment)
        memory.store.copy_to(graph.store).read_only = True
    graph.vets_in_worker = True
    store: Store = graph.store
    assert store.path
    workers = Pool(store.path, graph.settings, read_only=store.read_only, **graph.attachment)
    service = Service(graph, workers, token, public_reads, check_host)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        workers.warm()
        try:
            yield
        finally:
            await workers.close()
            if copy:
                graph.close()
                copy.cleanup()

    app = FastAPI(
        title="Ontoloom",
        version=version("ontoloom"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service
    names = [module.name for module in pkgutil.iter_modules([str(Path(routes.__file__).parent)])]
    for name in sorted(names, key=lambda name: name != "sparql"):  # routes are tried in order
        app.include_router(import_module(f"{routes.__name__}.{name}").router, responses=FAILURES)

    @app.get("/health", tags=["Server"])
    async def health() -> Health:
        """Whether the server is up."""
        return Health()

    for kind in (KgError, HTTPException, RequestValidationError, UnicodeError, Exception):
        app.add_exception_handler(kind, failure)
    app.add_middleware(Gate, service=service)
    if origins := graph.settings.allow_origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["ETag"]
        )
    return app
