"""A finding while it is being read."""

from dataclasses import dataclass, field

from kg.domains.ultrasound.places import Phrase, Place
from kg.domains.ultrasound.sizes import Size
from kg.domains.ultrasound.vocabulary import Concept
from kg.text.annotation import Status
from kg.text.tokens import Span, word_set

ANAPHORS = word_set("this these it they which largest larger smallest biggest dominant each another one second")


@dataclass(eq=False, slots=True)
class Head:
    """A finding as it is being read. `position` is its unit's; `span` may cover more words."""

    position: int
    span: Span
    concept: Concept
    status: Status = Status.PRESENT
    qualities: list[Concept] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    side: str | None = None
    """The side of a finding whose site is not known."""
    phrase: Phrase | None = None
    sizes: dict[Place | None, list[Size]] = field(default_factory=dict)
