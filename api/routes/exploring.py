"""Search, completion, themes, related resources, paths, descriptions and the profile. Every result carries labels."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import BaseModel, Field

from ..access import Graph
from ..negotiation import documents

router = APIRouter(prefix="/api", tags=["Exploring"])

Iri = Annotated[str, Query(max_length=8000, description="A full or prefixed IRI.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Language = Annotated[str, Query(max_length=35, description="The language to show labels in.")]


class Labelled(BaseModel):
    iri: str
    label: str


class Counted(Labelled):
    count: int


class Completion(Labelled):
    matched: str = Field(description="The name that matched, which may be a synonym.")
    score: float
    classes: list[Labelled]


class Subgraph(BaseModel):
    score: float
    triples: list[tuple[str, str, str]] = Field(description="Terms in N-Triples syntax.")
    labels: dict[str, str] = Field(description="The text to show for each term.")


class RelatedResource(Labelled, Subgraph):
    """A resource, with the path that leads to it."""


class Answer(Subgraph):
    focus: Labelled
    matches: dict[str, str] = Field(description="The term that each keyword matched.")
    missing: list[str] = Field(description="The keywords that this answer leaves out.")
    query: str = Field(description="SPARQL that finds answers of this shape.")
    patterns: list[tuple[str, str, str]] = Field(description="Links made by patterns, whose paths are in `triples`.")


class Answers(BaseModel):
    answers: list[Answer]
    unmatched: dict[str, list[str]] = Field(description="Keywords that match nothing, with near spellings.")
    corrected: dict[str, str] = Field(description="Misspelled keywords, with what was searched instead.")


class Theme(BaseModel):
    theme: str
    label: str
    size: int
    density: float
    conductance: float
    classes: list[Counted]
    central: list[Labelled]
    members: list[str] = Field(description="The best connected members; `size` counts them all.")


class Bridge(BaseModel):
    left: str
    right: str
    links: int


class Themes(BaseModel):
    themes: list[Theme]
    total: int
    modularity: float
    coverage: float
    assigned: float
    bridges: list[Bridge]


class LinkedValue(BaseModel):
    term: str
    label: str
    graphs: list[str | None] = Field(description="The graphs that state the link; null is the unnamed graph.")


class Links(BaseModel):
    property: Labelled
    direction: Literal["out", "in"]
    total: int
    values: list[LinkedValue]


class Description(Labelled):
    classes: list[Labelled]
    uses: int
    links: list[Links]


class PropertyUse(Counted):
    subjects: int
    objects: int
    literals: int


class Vocabulary(BaseModel):
    namespace: str
    prefix: str | None
    terms: int


class ClassLink(BaseModel):
    source: Labelled
    property: Labelled
    target: Labelled
    count: int


class Profile(BaseModel):
    triples: int
    subjects: int
    objects: int
    classes: list[Counted]
    properties: list[PropertyUse]
    languages: dict[str, int]
    vocabularies: list[Vocabulary]
    links: list[ClassLink]


class ThemeChoice(BaseModel):
    theme: str | None = Field(None, max_length=100, description="A theme's number, such as 2 or 2.1.")
    together: list[str] = Field([], max_length=20, description="Properties whose links are never cut.")
    same_value: list[str] = Field([], max_length=20, description="Properties whose shared values group resources.")
    method: Literal["leiden", "mcode"] = "leiden"
    resolution: float | None = Field(None, ge=1e-6, le=1000)
    language: str = Field("en", max_length=35)


class SearchRequest(ThemeChoice):
    words: str = Field(max_length=2000)
    limit: int = Field(10, ge=1, le=1000)


class ThemesRequest(ThemeChoice):
    limit: int = Field(20, ge=1, le=1000)
    members: int = Field(100, ge=0, description="How many members of each theme to list.")


class MemberRequest(ThemeChoice):
    iri: str = Field(max_length=8000)


@router.get("/search", response_model=Answers)
def search(graph: Graph, request: Annotated[SearchRequest, Query()]) -> Any:
    """Small connected subgraphs that cover the keywords, perhaps inside one theme."""
    return graph.search(**request.model_dump()).to_json()


@router.get("/complete", response_model=list[Completion])
def complete(
    graph: Graph, text: Annotated[str, Query(max_length=2000)], limit: Limit = 10, language: Language = "en"
) -> Any:
    """Resources whose names go on from what has been typed."""
    return [found.to_json() for found in graph.complete(text, limit=limit, language=language)]


@router.get("/themes", response_model=Themes)
def themes(graph: Graph, request: Annotated[ThemesRequest, Query()]) -> Any:
    """The largest themes of the graph, or the parts of one theme."""
    return graph.themes(**request.model_dump(exclude={"members"})).to_json(request.members)


@router.get("/themes/of")
def themes_of(graph: Graph, request: Annotated[MemberRequest, Query()]) -> list[str]:
    """The numbers of the top-level themes that hold a resource."""
    return graph.themes_of(**request.model_dump(exclude={"theme", "language"}))


@router.get("/related", response_model=list[RelatedResource])
def related(
    graph: Graph,
    iri: Iri,
    limit: Limit = 10,
    of_class: str | None = None,
    pulses: Annotated[int, Query(ge=1, le=10)] = 3,
    class_filter: Literal["wide", "neighbours", "off"] = "wide",
    category: Annotated[list[str] | None, Query(max_length=20)] = None,
    language: Language = "en",
) -> Any:
    """The resources most related to one, each with the path that explains it."""
    found = graph.related(
        iri,
        limit=limit,
        of_class=of_class,
        pulses=pulses,
        class_filter=class_filter,
        categories=category or (),
        language=language,
    )
    return [item.to_json() for item in found]


@router.get("/connect", response_model=list[Subgraph])
def connect(
    graph: Graph,
    start: Iri,
    end: Iri,
    limit: Limit = 5,
    longest: Annotated[int, Query(ge=1, le=20)] = 6,
    language: Language = "en",
) -> Any:
    """The most informative paths between two resources."""
    return [path.to_json() for path in graph.connect(start, end, limit=limit, longest=longest, language=language)]


@router.get("/describe", response_model=Description)
def describe(
    graph: Graph,
    iri: Iri,
    limit: Limit = 20,
    offset: Annotated[int, Query(ge=0)] = 0,
    property: str | None = None,
    direction: Literal["out", "in"] | None = None,
    language: Language = "en",
) -> Any:
    """A resource with a page of each property's outgoing and incoming links."""
    found = graph.describe(iri, limit=limit, offset=offset, property=property, direction=direction, language=language)
    return found.to_json()


@router.get("/profile", response_model=Profile)
def profile(graph: Graph, inferred: bool = False, language: Language = "en") -> Any:
    """Classes, properties, languages, vocabularies and the links between classes."""
    return graph.profile(inferred=inferred, language=language).to_json()


@router.get("/profile/void", response_class=Response, responses=documents("text/turtle"))
def void(graph: Graph) -> Response:
    """The profile as VoID."""
    return Response(graph.profile().to_void(), media_type="text/turtle")
