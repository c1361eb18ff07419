"""What searching and following links give back. Every result carries the labels needed to draw it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kg.store.terms import Term, lexical

type Triple = tuple[Term, Term, Term]


@dataclass(frozen=True)
class Resource:
    """A term with the text to show for it."""

    term: Term
    label: str

    @property
    def iri(self) -> str:
        return lexical(self.term)

    def to_json(self) -> dict[str, Any]:
        return {"iri": self.iri, "label": self.label}


@dataclass(frozen=True)
class Counted(Resource):
    """A class with its number of instances, or a property with its number of uses."""

    count: int

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"count": self.count}


@dataclass(frozen=True)
class Completion(Resource):
    """A resource whose name, `matched`, starts as the typed text does."""

    matched: str
    score: float
    classes: tuple[Resource, ...]

    def to_json(self) -> dict[str, Any]:
        classes = [resource.to_json() for resource in self.classes]
        return super().to_json() | {"matched": self.matched, "score": self.score, "classes": classes}


@dataclass(frozen=True)
class Subgraph:
    """A few connected triples, with a score between 0 and 1 and a label for each term."""

    score: float
    triples: tuple[Triple, ...]
    labels: dict[Term, str]

    def to_json(self) -> dict[str, Any]:
        return {"score": self.score, "triples": [list(triple) for triple in self.triples], "labels": self.labels}


@dataclass(frozen=True)
class Related(Subgraph):
    """A resource with its activation as `score`, and the path from the origin that brought it most."""

    resource: Resource

    @property
    def iri(self) -> str:
        return self.resource.iri

    def to_json(self) -> dict[str, Any]:
        return self.resource.to_json() | super().to_json()


@dataclass(frozen=True)
class Answer(Subgraph):
    """A subgraph that covers a search's keywords, apart from any `missing`. `query` finds others of its shape."""

    focus: Resource
    """The resource that the answer is most about."""
    matches: dict[str, Term]
    """The resource, literal, class or property that each keyword matched."""
    missing: tuple[str, ...]
    query: str
    patterns: dict[Triple, tuple[Triple, ...]]
    """Each link that holds by a pattern, with the path that stands for it in `triples`."""

    def to_json(self) -> dict[str, Any]:
        more = {"focus": self.focus.to_json(), "matches": self.matches, "missing": list(self.missing)}
        return super().to_json() | more | {"query": self.query, "patterns": [list(link) for link in self.patterns]}


@dataclass(frozen=True)
class Answers(Sequence[Answer]):
    """A search's answers, best first."""

    answers: tuple[Answer, ...]
    unmatched: dict[str, list[str]]
    """Each keyword that matches nothing, with near spellings that would."""
    corrected: dict[str, str]
    """Each keyword that was taken for a misspelling, with the word that was searched instead."""

    def __getitem__(self, at: Any) -> Any:
        return self.answers[at]

    def __iter__(self) -> Iterator[Answer]:
        return iter(self.answers)

    def __len__(self) -> int:
        return len(self.answers)

    def to_json(self) -> dict[str, Any]:
        answers = [answer.to_json() for answer in self.answers]
        return {"answers": answers, "unmatched": self.unmatched, "corrected": self.corrected}
