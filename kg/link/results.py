"""What linking gives: documents with their mentions, and for each mention the candidates that were weighed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kg.text.annotation import Status
from kg.text.documents import Document


@dataclass(frozen=True, slots=True)
class Candidate:
    """An entity that a mention may mean, with the evidence for it. The four parts of the evidence run from 0 to 1."""

    iri: str
    label: str
    score: float
    name: str
    """The entity's name that the words matched."""
    match: str
    """How they matched it, such as `synonym, inflected`."""
    similarity: float
    prior: float
    """Its share of the candidates' popularity, or of this name's uses in annotated documents."""
    context: float
    coherence: float
    related: tuple[str, ...] = ()
    """The other mentions that speak for it most."""
    description: str = ""
    """Its class and what it links to, which tell namesakes apart."""

    @property
    def title(self) -> str:
        return f"{self.label} ({self.description})" if self.description else self.label

    @property
    def why(self) -> str:
        """The evidence in a line."""
        parts = [f'matches "{self.name}" ({self.match})', f"prior {self.prior:.2f}"]
        parts += [f"context {self.context:.2f}"] if self.context else []
        parts += [f"related to {', '.join(self.related)}"] if self.related else []
        return "; ".join(parts)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__slots__}
        return fields | {"related": list(self.related), "why": self.why}


@dataclass(frozen=True, slots=True)
class Mention:
    """The words at `start:end` and the entity that they name; `iri` is None where the graph lacks it."""

    start: int
    end: int
    text: str
    iri: str | None
    label: str | None
    score: float
    status: Status | None = None
    evidence: Candidate | None = None
    """Why the winner won. Filled, like `rivals`, when rivals are asked for."""
    rivals: tuple[Candidate, ...] = ()

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            name: getattr(self, name) for name in ("start", "end", "text", "iri", "label", "score")
        }
        if self.status:
            found["status"] = self.status.value
        if self.evidence:
            found |= {"evidence": self.evidence.to_json(), "rivals": [rival.to_json() for rival in self.rivals]}
        return found


@dataclass(frozen=True, slots=True)
class LinkedDocument:
    """A document and its mentions, in the order of the text. Iterating gives the mentions."""

    document: Document
    mentions: tuple[Mention, ...]
    language: str = field(default="en", repr=False)

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def text(self) -> str:
        return self.document.text

    def __iter__(self) -> Iterator[Mention]:
        return iter(self.mentions)

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "mentions": [mention.to_json() for mention in self.mentions]}
