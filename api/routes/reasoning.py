"""Reasoning, proofs, checks, patterns and rules. Work on a caller's rule runs in a worker that can be stopped."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from kg import KnowledgeGraph, NotFoundError

from ..access import Graph, Workers, Writer

router = APIRouter(prefix="/api", tags=["Reasoning"])

_AROUND_HERMIT = 5  # seconds, so that HermiT's own limit is reached before the worker's and reads "unknown"


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ReasonRequest(_Request):
    profile: Literal["owl-rl", "rdfs", "rules", "off"] | None = None
    trivial: bool | None = None


class ReasoningStatus(BaseModel):
    profile: str
    trivial: bool
    rules: int
    inferred: int


class Proof(BaseModel):
    triple: list[str]
    rule: str
    text: str
    premises: list[Proof]
    graphs: list[str | None] | None = Field(None, description="Where an asserted triple is; null is the unnamed graph.")
    cut: bool | None = Field(None, description="The premises are left out; ask about this triple for them.")


class Axiom(BaseModel):
    triple: list[str]
    text: str
    graphs: list[str | None]


class Finding(BaseModel):
    kind: Literal["inconsistency", "unsatisfiable"]
    rule: str
    message: str
    subjects: list[str]
    consequences: list[str]
    axioms: list[Axiom]


class CheckReport(BaseModel):
    verdict: str
    count: int = Field(description="The number of findings, of which `limit` are listed.")
    findings: list[Finding]
    unused: dict[str, int]
    missing_imports: list[str]


class Pattern(_Request):
    property: str
    path: str


class Rule(_Request):
    name: str
    query: str = Field(description="A SPARQL CONSTRUCT query.")


class QueryText(_Request):
    query: str


def _why(graph: KnowledgeGraph, s: str, p: str, o: str) -> dict[str, Any]:
    if proof := graph.why(s, p, o):
        return proof.to_json()
    raise NotFoundError("that triple is not asserted, and does not follow")


def _reason(graph: KnowledgeGraph, options: dict[str, Any]) -> dict[str, Any]:
    return graph.reason(**options).to_json()


def _check(graph: KnowledgeGraph, limit: int, dl: bool = False) -> dict[str, Any]:
    return graph.check(dl=dl, timeout=graph.settings.timeout).to_json(limit)


def _expand(graph: KnowledgeGraph, query: str) -> str:
    return graph.pattern_expand(query)


def _add_rule(graph: KnowledgeGraph, name: str, query: str) -> dict[str, Any]:
    return graph.rule_add(name, query).to_json()


@router.get("/reason", response_model=ReasoningStatus)
def reasoning(graph: Graph) -> dict[str, Any]:
    """How the store reasons."""
    return graph.reasoning().to_json()


@router.post("/reason", response_model=ReasoningStatus)
async def reason(_: Writer, workers: Workers, request: ReasonRequest | None = None) -> dict[str, Any]:
    """Turn reasoning on or off."""
    return await workers.call(_reason, (request or ReasonRequest()).model_dump())


@router.get("/why", response_model=Proof, response_model_exclude_unset=True)
async def why(workers: Workers, s: str, p: str, o: str) -> dict[str, Any]:
    """The proof of a triple, given as IRIs, prefixed names or literals."""
    return await workers.call(_why, s, p, o)


@router.get("/check", response_model=CheckReport)
async def check(workers: Workers, limit: Annotated[int, Query(ge=0)] = 50) -> dict[str, Any]:
    """Contradictions and unsatisfiable classes, by OWL 2 RL and EL."""
    return await workers.call(_check, limit)


@router.post("/check", response_model=CheckReport)
async def check_dl(
    graph: Writer, workers: Workers, dl: bool = False, limit: Annotated[int, Query(ge=0)] = 50
) -> dict[str, Any]:
    """The same check; with `dl`, also by HermiT, within the server's timeout."""
    return await workers.call(_check, limit, dl, timeout=2 * graph.settings.timeout + _AROUND_HERMIT)


@router.get("/pattern", response_model=list[Pattern])
def pattern_list(graph: Graph) -> list[dict[str, Any]]:
    """The declared patterns."""
    return [pattern.to_json() for pattern in graph.pattern_list()]


@router.post("/pattern", response_model=Pattern)
def pattern_add(graph: Writer, pattern: Pattern) -> dict[str, Any]:
    """Declare that a property stands for a path."""
    return graph.pattern_add(pattern.property, pattern.path).to_json()


@router.delete("/pattern", response_model=list[Pattern])
def pattern_remove(graph: Writer, property: str, path: str | None = None) -> list[dict[str, Any]]:
    """Remove a property's patterns, or only the one with this path."""
    return [pattern.to_json() for pattern in graph.pattern_remove(property, path)]


@router.post("/pattern/expand")
async def pattern_expand(workers: Workers, request: QueryText) -> QueryText:
    """A query with its patterns spelt out, as plain SPARQL."""
    return QueryText(query=await workers.call(_expand, request.query))


@router.get("/rule", response_model=list[Rule])
def rule_list(graph: Graph) -> list[dict[str, Any]]:
    """The store's own rules."""
    return [rule.to_json() for rule in graph.rule_list()]


@router.post("/rule", response_model=Rule)
async def rule_add(_: Writer, workers: Workers, rule: Rule) -> dict[str, Any]:
    """Add a rule, or replace the one of that name."""
    return await workers.call(_add_rule, rule.name, rule.query)


@router.delete("/rule", status_code=204)
def rule_remove(graph: Writer, name: str) -> None:
    """Remove a rule."""
    graph.rule_remove(name)
