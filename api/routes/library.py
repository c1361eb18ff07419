"""The ontology library and reuse from it. Terms and texts travel in the body, and no request reaches BioPortal."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from kg import KnowledgeGraph
from kg.resources import DOMAINS, shipped
from kg.store.journal import Revision

from ..access import Graph, Workers, Writer
from ..uploads import TABLE_BODY, UPLOAD_BODY, uploaded

router = APIRouter(prefix="/api/onto", tags=["Ontology library"])

Weight = Annotated[float, Query(ge=0)]
Json = dict[str, Any]
_COPIES = "https://w3id.org/ontoloom/library/"


class LibrarySubmission(BaseModel):
    released: str | None
    version: str | None


class LibraryEntry(LibrarySubmission):
    ontology: str
    name: str
    title: str | None
    licence: str | None
    triples: int
    imported: bool
    revisions: int | None
    submissions: list[LibrarySubmission]


class AddedOntology(BaseModel):
    ontology: str
    name: str
    file: str
    status: Literal["new", "updated", "unchanged", "history"]
    released: str | None


class LibraryAdditions(BaseModel):
    ontologies: list[AddedOntology]
    releases: int
    unknown: list[str]
    missing_imports: list[str]
    problems: list[str]


class OntologyQuality(BaseModel):
    """Scores run from 1 to 100 and shares from 0 to 1; null is unknown."""

    ontology: str
    name: str
    title: str | None
    social: float
    authority: float
    history: float | None
    linking_ontologies: int
    links: int
    imports: int
    reused_terms: int
    cross_references: int
    linked_from: dict[str, int]
    years: float | None
    revisions: int | None
    matches: int | None
    triples: int
    classes: int
    properties: int
    obsolete: int
    terms: int
    depth: int
    labelled: float | None
    defined: float | None
    with_synonyms: float | None


class TreeClass(BaseModel):
    iri: str
    label: str
    children: int
    definition: str | None


class TreeLevel(BaseModel):
    total: int
    classes: list[TreeClass]


class CorpusText(BaseModel):
    id: str | None = None
    text: str


class TermsRequest(BaseModel):
    documents: list[CorpusText]
    limit: int | None = Field(default=None, ge=1)
    min_frequency: int = Field(default=1, ge=1)
    language: Literal["en", "es"] | None = None


class RankedTerm(BaseModel):
    term: str
    score: float
    frequency: int
    documents: int
    words: int


class TermList(BaseModel):
    terms: list[str]
    sources: list[str] = Field(default=[], description="Short names or IRIs, in rank order. Default: all that fit.")


class RecommendRequest(TermList):
    sets: int | None = Field(default=None, description="Rank sets of up to this many ontologies.")
    by: Literal["score", "wins"] = "score"
    weights: dict[str, float] = Field(default={}, description="coverage, acceptance, detail, specialisation.")
    limit: int | None = Field(default=None, ge=1)


class Recommended(BaseModel):
    ontology: str | None
    name: str
    ontologies: list[str]
    names: list[str]
    score: float
    coverage: float
    acceptance: float
    detail: float
    specialisation: float
    terms: int
    wins: int


class ModuleRequest(TermList):
    iri: str | None = None
    annotations: Literal["labels", "names", "all"] = "all"
    format: Literal["ttl", "rdf", "nt", "jsonld", "ofn", "obo"] = "ttl"


class ReviewDecision(BaseModel):
    term: str
    choice: str = Field(default="", description="IRIs joined by +, a candidate's number from 1, accept, new or skip.")
    parent: str = Field(default="", description="For a new class: an IRI, or another term that is marked as new.")
    note: str = ""


class ReuseRequest(ModuleRequest):
    top: int | None = Field(default=None, ge=1)
    decisions: list[ReviewDecision] = []


class ExtractRequest(ModuleRequest):
    method: Literal["ancestors", "bottom", "top", "star"] = "ancestors"
    intermediates: bool = True


class ModuleFile(BaseModel):
    iri: str
    classes: int
    triples: int
    unlicensed: list[str]
    text: str


class ReusedConcept(BaseModel):
    iri: str
    label: str
    source: str
    match: str
    words: str
    definition: str | None


class MappedTerm(BaseModel):
    term: str
    match: Literal["label", "synonym", "partial", "none", "chosen", "new", "skipped"]
    status: Literal["matched", "ambiguous", "loose", "partial", "unmatched", "decided"]
    concepts: list[ReusedConcept]
    candidates: list[ReusedConcept]
    decision: ReviewDecision | None


class TermCoverage(BaseModel):
    name: str
    ontology: str
    classes: int | None
    label: int
    synonym: int
    partial: int
    decided: int
    none: int
    covered: int
    share: float


class Reused(BaseModel):
    module: ModuleFile
    coverage: TermCoverage
    sources: list[TermCoverage]
    terms: list[MappedTerm]
    merged: dict[str, str]


def _weights(
    authority: Weight = 0.5,
    history: Weight = 0.5,
    linking_ontologies: Weight = 0.5,
    links: Weight = 0.5,
    years: Weight = 0.5,
    revisions: Weight = 0.5,
) -> dict[str, float]:
    return dict(locals())


def _listing(graph: KnowledgeGraph, verb: str, arguments: Json) -> list[Json]:
    return [one.to_json() for one in getattr(graph, verb)(**arguments)]


def _reuse(graph: KnowledgeGraph, arguments: Json, format: str) -> Json:
    from kg.authoring.reuse.mapping import Decision

    decisions = [Decision(**one) for one in arguments.pop("decisions")]
    result = graph.onto_reuse(**arguments, decisions=decisions)
    return result.to_json() | {"module": result.module.to_json() | {"text": result.module.serialize(format)}}


def _extract(graph: KnowledgeGraph, arguments: Json, format: str) -> Json:
    module = graph.onto_extract(**arguments)
    return module.to_json() | {"text": module.serialize(format)}


@router.get("/list", response_model=list[LibraryEntry])
def list_ontologies(graph: Graph) -> list[Json]:
    """The library's ontologies, with their submissions."""
    return [one.to_json() for one in graph.onto_list()]


@router.get("/quality", response_model=list[OntologyQuality])
def quality(
    graph: Graph,
    weights: Annotated[dict[str, float], Depends(_weights)],
    keyword: Annotated[list[str] | None, Query(max_length=32, description="All must occur. Repeatable.")] = None,
    balanced: Annotated[bool, Query(description="Scale each count before it is weighted.")] = False,
    today: Annotated[str | None, Query(description="The day up to which years are counted.")] = None,
) -> list[Json]:
    """The ranking by social quality, under the given weights."""
    keywords = filter(str.strip, keyword or ())
    return [one.to_json() for one in graph.onto_quality(*keywords, weights=weights, balanced=balanced, today=today)]


@router.get("/tree")
def tree(
    graph: Graph,
    ontology: Annotated[str | None, Query(description="A short name or IRI. Default: the default graph.")] = None,
    parent: Annotated[str | None, Query(description="The class to look under. Default: the roots.")] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 500,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> TreeLevel:
    """One level of a class hierarchy, in order of label."""
    found = graph.onto_tree(ontology, parent)
    return TreeLevel(total=len(found), classes=[TreeClass(**one.to_json()) for one in found[offset : offset + limit]])


@router.post("/terms", response_model=list[RankedTerm])
async def terms(workers: Workers, body: TermsRequest) -> list[Json]:
    """The ranked terms of a corpus."""
    return await workers.call(_listing, "onto_terms", body.model_dump())


@router.post("/recommend", response_model=list[Recommended])
async def recommend(workers: Workers, body: RecommendRequest) -> list[Json]:
    """The ontologies, or sets of them, that suit the terms."""
    return await workers.call(_listing, "onto_recommend", body.model_dump())


@router.post("/reuse", response_model=Reused)
async def reuse(workers: Workers, body: ReuseRequest) -> Json:
    """Map the terms and build a module. To review it, send the terms again with `decisions`. Nothing is stored."""
    return await workers.call(_reuse, body.model_dump(exclude={"format"}), body.format)


@router.post("/extract", response_model=ModuleFile)
async def extract(workers: Workers, body: ExtractRequest) -> Json:
    """A module of terms, given as IRIs or labels."""
    return await workers.call(_extract, body.model_dump(exclude={"format"}), body.format)


@router.post("/add", response_model=LibraryAdditions, openapi_extra=UPLOAD_BODY)
async def add(
    request: Request,
    knowledge: Writer,
    released: Annotated[str | None, Query(description="The release date. Default: the file's.")] = None,
    name: Annotated[str | None, Query(description="The short name.")] = None,
    graph: Annotated[str | None, Query(description="Default: the ontology's IRI.")] = None,
    licence: str | None = None,
    skip_bad: bool = False,
) -> Json:
    """Put the body, or the files of a form, into the library, as one revision or not at all."""
    sources, format = await uploaded(request)
    options: Json = {"released": released, "name": name, "graph": graph, "licence": licence, "skip_bad": skip_bad}
    return (await run_in_threadpool(knowledge.onto_add, *sources, format=format, **options)).to_json()


@router.post("/add/shipped")
def add_shipped(knowledge: Writer) -> Revision:
    """Put copies of the three shipped ontologies into the library, as one revision. Installed ones stay as they are."""
    with knowledge.transaction("add the shipped ontologies to the library") as transaction:
        for domain in DOMAINS:
            folder = shipped("ontologies", domain)
            text = b"\n".join(file.read_bytes() for file in (folder / f"{domain}.ttl", *folder.glob("reused.ttl")))
            knowledge.onto_add(data=text, format="ttl", name=domain, graph=f"<{_COPIES}{domain}>")
    return transaction.result


@router.post("/add/releases", response_model=LibraryAdditions, openapi_extra=TABLE_BODY)
async def add_releases(request: Request, knowledge: Writer, date_order: Literal["dmy", "mdy"] | None = None) -> Json:
    """Add the release dates in the body: CSV or xlsx with the columns ontology and date."""
    table = await request.body()
    return (await run_in_threadpool(knowledge.onto_add, releases=table, date_order=date_order)).to_json()


@router.post("/remove")
def remove(knowledge: Writer, ontologies: Annotated[list[str], Body(embed=True)]) -> Revision:
    """Take ontologies out of the library."""
    return knowledge.onto_remove(*ontologies)
