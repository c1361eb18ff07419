"""Linking text to the graph's entities. Texts travel in the body, so no log holds them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from kg.errors import InputError, TooLargeError
from kg.link.options import Measure, Method

from ..access import Graph, require_token
from ..negotiation import documents

if TYPE_CHECKING:
    from kg import KnowledgeGraph
    from kg.link.results import LinkedDocument

router = APIRouter(prefix="/api", tags=["Linking"])

MOST_CHARACTERS = 2_000_000
MOST_GIVEN_SPANS = 20_000


class GivenMention(BaseModel):
    start: int
    end: int
    iri: str | None = None


class LinkText(BaseModel):
    id: str | None = None
    text: str
    mentions: list[GivenMention] | None = Field(default=None, description="Spans to link, or gold links.")


class LinkRequest(BaseModel):
    """Give `documents`, or one `text`, or `nif`."""

    model_config = ConfigDict(extra="forbid")

    documents: list[LinkText] = Field(default=[], max_length=10_000)
    text: str | None = None
    nif: str | None = Field(default=None, description="Documents as NIF in Turtle.")
    under: list[str] | str = Field(default=[], description="Link only to their kinds, parts and instances.")
    given_spans: bool = False
    overlaps: bool = False
    lang: Literal["en", "es"] | None = Field(default=None, description="Default: guessed for each document.")
    method: Method = Method.PAGERANK
    relatedness: Measure = Measure.COMBINED
    popularity: str | None = Field(default=None, description="The property that gives priors.")
    unknown: bool | None = Field(default=None, description="Give capitalised names that the graph lacks.")
    negation: bool = Field(default=False, description="Give each mention a status.")
    rivals: int = Field(default=3, ge=0, le=40, description="With 0, links come without evidence.")
    min_score: float = Field(default=0, ge=0, le=1)
    train: list[LinkText] = Field(default=[], max_length=10_000, description="Annotated documents to learn from.")
    format: Literal["json", "nif", "annotation", "turtle"] = "json"
    save: bool = Field(default=False, description="Write the texts and their links into the store. Needs the token.")


class LinkCandidate(BaseModel):
    iri: str
    label: str
    description: str
    score: float
    name: str
    match: str
    similarity: float
    prior: float
    context: float
    coherence: float
    related: list[str]
    why: str


class LinkMention(BaseModel):
    start: int
    end: int
    text: str
    iri: str | None
    label: str | None
    score: float
    status: Literal["present", "absent", "uncertain"] | None = None
    evidence: LinkCandidate | None = None
    rivals: list[LinkCandidate] = []


class LinkedText(BaseModel):
    id: str
    mentions: list[LinkMention]


class LinkScores(BaseModel):
    documents: int
    gold: int
    found: int
    precision: float
    recall: float
    f1: float
    accuracy: float
    span_f1: float
    f1_interval: tuple[float, float]


def _linked(graph: KnowledgeGraph, asked: LinkRequest) -> Iterator[LinkedDocument]:
    from kg.link.nif import nif_documents
    from kg.store.formats import read_snapshot

    if bool(asked.documents) + (asked.text is not None) + (asked.nif is not None) != 1:
        raise InputError('give one of "documents", "text" and "nif"')
    texts = [*asked.documents, *asked.train]
    if sum(len(one.text) for one in texts) + len(asked.text or asked.nif or "") > MOST_CHARACTERS:
        raise TooLargeError(f"one request may hold at most {MOST_CHARACTERS:,} characters of text")
    if sum(len(one.mentions or ()) for one in texts) > MOST_GIVEN_SPANS:
        raise TooLargeError(f"one request may hold at most {MOST_GIVEN_SPANS:,} mentions")
    documents: Any = [one.model_dump() for one in asked.documents] or asked.text
    if asked.nif is not None:
        documents = nif_documents(read_snapshot(data=asked.nif, format="ttl"), "nif")
    options = asked.model_dump(exclude={"documents", "text", "nif", "format", "save"})
    return graph.iter_link(documents, processes=1, **{**options, "train": options["train"] or None})


@router.post("/link", response_model=list[LinkedText], responses=documents("application/ld+json", "text/turtle"))
def link(asked: LinkRequest, graph: Graph, request: Request) -> Any:
    """The entities that each text mentions, with labels, evidence and rivals."""
    from kg.link import writing

    if asked.save:
        require_token(request)
    results = list(_linked(graph, asked))
    if asked.save:
        graph.save_links(results)
    if asked.format == "json":
        return [linked.to_json() for linked in results]
    if asked.format == "annotation":
        return JSONResponse([writing.web_annotations(linked) for linked in results], media_type="application/ld+json")
    return Response(b"".join(writing.as_rdf(results, as_nif=asked.format == "nif")), media_type="text/turtle")


@router.post("/link/evaluate")
def evaluate_link(asked: LinkRequest, graph: Graph) -> LinkScores:
    """Precision, recall and F1 against the documents' own mentions."""
    from kg.link.evaluation import score

    if asked.save:
        raise InputError("scoring saves nothing: use /api/link")
    return LinkScores(**score(_linked(graph, asked.model_copy(update={"rivals": 0}))).to_json())
