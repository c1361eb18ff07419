"""What pages about resources need: labels, hierarchies, facets, a fact's origins, and validation a page at a time."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from kg.store.journal import Revision

from .. import page_jobs as jobs
from ..access import Graph, Workers, Writer
from .exploring import Counted, Iri, Labelled, Language, Limit
from .validation import CheckedShape, SkippedShape

router = APIRouter(prefix="/api", tags=["Browsing"])

Offset = Annotated[int, Query(ge=0, le=2**31)]
Level = Literal["violation", "warning", "info"]


class LabelsRequest(BaseModel):
    terms: list[str] = Field(max_length=1000, description="Terms in N-Triples syntax.")
    language: str = Field("en", max_length=35)


class Branch(Labelled):
    children: int
    instances: int = Field(description="Its instances and those of the classes under it.")


class Hierarchy(BaseModel):
    lineages: list[list[Labelled]] = Field(description="For each parent, a way down to it from a root.")
    children: list[Branch]
    total: int = Field(description="The number of children.")
    instances: int


class FacetsRequest(BaseModel):
    of_class: str
    having: list[tuple[str, str]] = Field([], max_length=100, description="Pairs of a property and a value.")
    text: str = Field("", max_length=200, description="Words that the label must hold.")
    limit: int = Field(25, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=2**31)
    values: int = Field(8, ge=1, le=200, description="How many values of each facet to list.")
    language: str = Field("en", max_length=35)


class LabelledTerm(BaseModel):
    term: str
    label: str


class FacetValue(LabelledTerm):
    count: int
    chosen: bool


class Facet(BaseModel):
    property: Labelled
    values: list[FacetValue]
    total: int


class Instance(LabelledTerm):
    cells: list[list[str]] = Field(description="A few terms for each column.")


class Listing(Labelled):
    total: int
    instances: list[Instance]
    columns: list[Labelled]
    facets: list[Facet]


class ClassesAndProperties(BaseModel):
    classes: list[Counted]
    properties: list[Counted]


class Origin(BaseModel):
    graph: str | None = Field(description="Null is the unnamed graph.")
    revision: Revision


class OutlineRequest(BaseModel):
    shapes: str | None = Field(None, description="The text of a shapes document. Default: the store's shapes.")
    inferred: bool = False
    language: str = Field("en", max_length=35)


class ResultsRequest(OutlineRequest):
    group: int = Field(ge=0, description="A place in the outline's `groups`.")
    limit: int = Field(20, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=2**31)


class ConstraintResults(BaseModel):
    shape: str
    constraint: str
    level: Level
    path: str | None
    message: str
    count: int


class ReportOutline(BaseModel):
    conforms: bool
    counts: dict[str, int]
    groups: list[ConstraintResults]
    checked: list[CheckedShape]
    skipped: list[SkippedShape]
    notes: list[str]


class Cause(BaseModel):
    text: str
    causes: list[Cause]


class ExplainedResult(BaseModel):
    focus: str
    path: str | None
    value: str | None
    message: str
    level: Level
    shape: str
    causes: list[Cause]


@router.post("/labels")
def labels(graph: Graph, request: LabelsRequest) -> dict[str, str]:
    """The text to show for each term that the graph knows."""
    return graph.labels(request.terms, language=request.language)


@router.get("/hierarchy", response_model=Hierarchy)
def hierarchy(
    graph: Graph, iri: str | None = None, limit: Limit = 100, offset: Offset = 0, language: Language = "en"
) -> Any:
    """The ancestors and children of a class, property or concept; without `iri`, the root classes."""
    return graph.hierarchy(iri, limit=limit, offset=offset, language=language).to_json()


@router.post("/facets", response_model=Listing)
def facets(graph: Graph, request: FacetsRequest) -> Any:
    """A page of a class's instances, with the values that narrow them."""
    return graph.facets(**request.model_dump()).to_json()


@router.get("/vocabulary", response_model=ClassesAndProperties)
def vocabulary(graph: Graph, language: Language = "en") -> Any:
    """The commonest 5,000 classes, and as many properties."""
    return graph.vocabulary(language=language).to_json()


@router.get("/graphs")
def graphs(graph: Graph) -> dict[str, int]:
    """The number of triples in each graph. The unnamed graph's key is the empty string."""
    return graph.graph_sizes()


@router.get("/origins", response_model=list[Origin])
def origins(graph: Writer, s: str, p: str, o: str) -> Any:
    """Each graph that asserts a triple, with the revision that added it there."""
    return [origin.to_json() for origin in graph.origins(s, p, o)]


@router.post("/validate/outline", response_model=ReportOutline | None)
async def validation_outline(workers: Workers, request: OutlineRequest) -> Any:
    """How many results each constraint has. Null if there are no shapes."""
    return await workers.call(jobs.outline, request.shapes, request.inferred, request.language)


@router.post("/validate/results", response_model=list[ExplainedResult])
async def validation_results(workers: Workers, request: ResultsRequest) -> Any:
    """A page of one constraint's results, with their root causes."""
    chosen = request.shapes, request.inferred, request.language
    return await workers.call(jobs.results, *chosen, request.group, request.offset, request.limit)


@router.get("/validate/resource", response_model=list[ExplainedResult])
async def violations(workers: Workers, iri: Iri, limit: Limit = 200, language: Language = "en") -> Any:
    """The results that the store's shapes give for one resource."""
    return await workers.call(jobs.violations, iri, language, limit)


class Draft(BaseModel):
    text: str


class Syntax(BaseModel):
    kind: Literal["select", "ask", "construct", "describe", "update"] | None = Field(description="Null if ill-formed.")
    error: str | None = None
    line: int | None = None
    column: int | None = None


@router.post("/query/syntax", response_model=Syntax, tags=["SPARQL"])
async def syntax(workers: Workers, draft: Draft) -> Any:
    """Whether a text is a query or an update, or where it goes wrong. Nothing is run."""
    return await workers.call(jobs.syntax, draft.text)
