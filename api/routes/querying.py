"""Queries and updates as JSON requests, and the named queries."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from kg import InputError
from kg.facade.attached import Sent
from kg.sparql.catalog import NamedQuery, named_query
from kg.store.journal import Revision

from ..access import Graph, Writer
from .sparql import ANSWERS, run_query, run_update

router = APIRouter(prefix="/api", tags=["SPARQL"])


class Operation(BaseModel):
    model_config = ConfigDict(extra="forbid")
    params: dict[str, str | bool | int | float] = Field({}, description="Values for variables, bound as terms.")
    base: str | None = None
    default_graphs: list[str] = []
    named_graphs: list[str] = []
    timeout: float | None = Field(None, gt=0, description="Seconds, if fewer than the server allows.")

    def options(self, *more: str) -> dict[str, Any]:
        return self.model_dump(include={"params", "base", "default_graphs", "named_graphs", *more})


class QueryRequest(Operation):
    query: str | None = Field(None, description="The query's text.")
    name: str | None = Field(None, description="A named query, in place of `query`.")
    format: str | None = Field(None, description="A format's name, in place of the Accept header.")
    at: int | None = Field(None, description="A past revision; needs the token.")
    inferred: bool = True


class UpdateRequest(Operation):
    update: str
    message: str | None = None


@router.post("/query", response_class=Response, responses=ANSWERS)
async def query(request: Request, asked: QueryRequest) -> Response:
    """Run a query, given as text or by its name."""
    if (asked.query is None) == (asked.name is None):
        raise InputError("send either a `query` or the `name` of one")
    text = named_query(asked.name or "").text if asked.query is None else asked.query
    return run_query(request, text, asked.options("at", "inferred"), asked.format, asked.timeout)


@router.post("/update")
async def update(request: Request, _: Writer, asked: UpdateRequest) -> Revision | Sent:
    """Apply an update, as one revision or not at all."""
    return await run_update(request, asked.update, asked.options("message"), asked.timeout)


@router.get("/queries")
def queries(graph: Graph) -> list[NamedQuery]:
    """The queries that run by name, with their parameters."""
    return graph.queries()
