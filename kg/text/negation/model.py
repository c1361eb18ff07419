"""What a negation detector gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from kg.text.annotation import Status
from kg.text.tokens import Span


@dataclass(frozen=True, slots=True)
class Negation:
    """A cue, in one or more parts, and the words that it negates or casts doubt on.

    `presupposed` holds the parts of the scope that stand all the same: the mass in "no flow within the mass".
    """

    cue: tuple[Span, ...]
    scope: Span
    status: Literal["negated", "uncertain"]
    presupposed: tuple[Span, ...] = field(default=(), repr=False, compare=False)

    def affects(self, start: int, end: int) -> bool:
        """Whether the mention at `start:end` falls under this cue."""
        return self.scope.overlaps(start, end) and not any(part.covers(start, end) for part in self.presupposed)

    def to_json(self) -> dict[str, Any]:
        return {"cue": [list(part) for part in self.cue], "scope": list(self.scope), "status": self.status}


@dataclass(frozen=True, slots=True)
class NegationResult:
    """The negations of one document."""

    id: str
    negations: tuple[Negation, ...]
    text: str = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "negations": [negation.to_json() for negation in self.negations]}


class Detector(Protocol):
    """The rules, or a trained model."""

    def find(self, text: str) -> list[Negation]:
        """The negations of a text, in order."""


def status_of(negations: Iterable[Negation], start: int, end: int) -> Status:
    """What the text claims about the mention at `start:end`. Of several scopes, the narrowest decides.

    A cue inside the mention is part of its name ("absence of speech", "non-Hodgkin lymphoma") and does not count.
    """
    mention = Span(start, end)
    found = [item for item in negations if item.affects(start, end) and not mention.covers(*item.cue[0])]
    if not found:
        return Status.PRESENT
    narrowest = min(found, key=lambda item: item.scope.end - item.scope.start)
    return Status.ABSENT if narrowest.status == "negated" else Status.UNCERTAIN
