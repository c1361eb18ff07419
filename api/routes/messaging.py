"""What requirements leave unsaid, and the neighbours of a concept."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from kg.errors import TooLargeError

from ..access import Graph, require_token

router = APIRouter(prefix="/api", tags=["Requirements"])

MOST_CHARACTERS = 1_000_000


class Text(BaseModel):
    id: str | None = None
    text: str


class RequirementsRequest(BaseModel):
    documents: list[Text] = Field(max_length=10_000)
    corpus: list[str] = Field(default=[], max_length=10_000, description="Requirements to learn suggestions from.")
    starter: bool = Field(default=True, description="Also suggest from the invented starter corpus.")
    save: bool = Field(default=False, description="Write what was found into the store. Needs the token.")


class Suggestion(BaseModel):
    text: str
    type: str
    number: Literal["singular", "plural", "collective"]
    score: float
    source: Literal["corpus", "starter", "ontology"]
    example: str | None


class MissingRole(BaseModel):
    role: str
    name: str
    question: str
    suggestions: list[str] = Field(description="Best first.")
    groups: dict[str, list[Suggestion]] = Field(description="The suggestions by semantic type.")
    related: list[str]


class Located(BaseModel):
    text: str
    start: int
    end: int


class Filler(Located):
    head: str
    number: str
    refers_to: str | None
    concept: str | None
    type: str | None


class Predication(BaseModel):
    lemma: str
    sense: str | None
    roles: dict[str, str]
    missing: list[MissingRole]
    start: int
    end: int
    priority: str | None
    negated: bool
    passive: bool
    demanded: bool
    arguments: dict[str, Filler]
    objects: list[str]


class VagueQuantity(Located):
    about: str | None
    low: int | float | None
    high: int | float | None
    unit: str | None


class PlacedSentence(Located):
    line: int


class RequirementProblem(BaseModel):
    text: str
    message: str
    severity: str


class Requirement(PlacedSentence):
    priority: str | None
    persona: str | None
    gaps: int
    problems: list[RequirementProblem]


class RequirementsAnalysis(BaseModel):
    id: str
    complete: bool
    predicates: list[Predication]
    vague: list[VagueQuantity]
    requirements: list[Requirement]
    off_topic: list[PlacedSentence]


class Neighbour(BaseModel):
    text: str
    type: str
    score: float
    source: str
    iri: str | None


@router.post("/requirements", response_model=list[RequirementsAnalysis])
def requirements(body: RequirementsRequest, graph: Graph, request: Request) -> list[dict[str, Any]]:
    """Each document's predicates, missing roles with suggestions, and vague quantities."""
    if body.save:
        require_token(request)
    if sum(len(document.text) for document in body.documents) + sum(map(len, body.corpus)) > MOST_CHARACTERS:
        raise TooLargeError(f"one request may hold at most {MOST_CHARACTERS:,} characters of text")
    documents = [document.model_dump() for document in body.documents]
    found = graph.requirements(documents, corpus=body.corpus, starter=body.starter, save=body.save)
    return [analysis.to_json() for analysis in found]


class GapAnswer(BaseModel):
    start: int = Field(description="Of the predicate or the vague word.")
    role: str | None = Field(default=None, description="The missing role; null for a vague word.")
    text: str


class RefineRequest(BaseModel):
    text: str = Field(max_length=MOST_CHARACTERS)
    answers: list[GapAnswer] = Field(max_length=10_000)


@router.post("/requirements/refine")
def refine(body: RefineRequest, graph: Graph) -> Text:
    """A text with the answers to its gaps and vague words written in."""
    return Text(text=graph.refine_requirements(body.text, [(one.start, one.role, one.text) for one in body.answers]))


@router.get("/requirements/expand", response_model=list[Neighbour])
def expand(
    graph: Graph, word: Annotated[str, Query(max_length=200)], limit: Annotated[int, Query(ge=1, le=100)] = 10
) -> list[dict[str, Any]]:
    """The nouns nearest to a word, in the ontology and the corpus."""
    return [neighbour.to_json() for neighbour in graph.expand_concept(word, limit=limit)]
