"""A stretch of a report as units: terms of the ontology, sizes, and the words between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from kg.domains.ultrasound.sizes import Size, find_sizes
from kg.domains.ultrasound.spelling import correction
from kg.domains.ultrasound.vocabulary import Concept, Kind, Name, vocabulary, word_key
from kg.text.tokens import Token, word_set

HEADS = (Kind.ENTITY, Kind.STATE)
AUXILIARIES = word_set(
    "is are was were be been being appears appear appeared remains remain seems looks could can cannot"
)
VERBS = AUXILIARIES | word_set(
    "has have had shows show showed demonstrates demonstrate demonstrated contains contain measures measure measured "
    "reveals reveal exhibits displays"
)
SEEN = word_set(
    "seen identified noted present detected visualized visualised demonstrated evident observed found appreciated "
    "visible apparent"
)
JOINERS = word_set(", and or nor / &")
PREPOSITIONS = word_set(
    "in within inside of at from involving throughout on along to into through around near surrounding over"
)
ARTICLES = word_set("the a an")


@dataclass(eq=False, slots=True)
class Unit:
    """`names` are a term's possible readings until `concept` is settled. `negated` is for words like "nondilated"."""

    start: int
    end: int
    norm: str
    kind: Kind = Kind.WORD
    concept: Concept | None = None
    names: tuple[Name, ...] = ()
    size: Size | None = None
    negated: bool = False
    #: Whether a sign before it may or may not deny it.
    doubted: bool = False

    def read_as(self, concept: Concept | None) -> None:
        """Settle the reading; without a concept the unit is a plain word."""
        self.concept, self.kind = concept, concept.kind if concept else Kind.WORD

    def is_a(self, *labels: str) -> bool:
        return self.concept is not None and self.concept.label in labels


EDGE = Unit(0, 0, "")
"""What lies before the first unit and after the last."""


def at(units: Sequence[Unit], position: int) -> Unit:
    return units[position] if 0 <= position < len(units) else EDGE


def read_units(text: str, tokens: Sequence[Token]) -> list[Unit]:
    """The units of a sentence. A misspelt term is read as the term."""
    tokens = [_respelt(token) for token in tokens]
    matches = {match.first: match for match in vocabulary().terms.find(tokens)}
    sizes = {size.start: size for size in find_sizes(text, tokens[0].start, tokens[-1].end)}
    units: list[Unit] = []
    for position, token in enumerate(tokens):
        if units and token.start < units[-1].end:
            continue
        if size := sizes.get(token.start):
            units.append(Unit(size.start, size.end, "", Kind.SIZE, size=size))
        elif match := matches.get(position):
            norm = " ".join(part.norm for part in tokens[match.first : match.last])
            name = min(match.values, key=lambda name: name.short)
            units.append(Unit(match.start, match.end, norm, name.concept.kind, name.concept, match.values))
        else:
            units.append(_word(token))
    return units


def _respelt(token: Token) -> Token:
    right = correction(token.norm) if len(token.norm) > 4 and token.is_word else None
    return token._replace(norm=right) if right else token


def _word(token: Token) -> Unit:
    """A plain word, or a finding with its negation written on: "nondilated", "unobstructed"."""
    unit = Unit(token.start, token.end, token.norm)
    rest = token.norm.removeprefix("non" if token.norm.startswith("non") else "un")
    if rest != token.norm and word_key(rest) in vocabulary().term_words:
        for match in vocabulary().terms.find([token._replace(norm=rest)]):
            if match.value.concept.kind in HEADS:
                unit.read_as(match.value.concept)
                unit.negated = True
    return unit
