"""A sentence as items: the ontology's phrases, numbers and unknown words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from kg.domains.weather.concepts import Concept
from kg.text.phrases import PhraseMatcher
from kg.text.tokens import Token, tokenize

if TYPE_CHECKING:
    from kg.domains.weather.numbers import Quantity
    from kg.domains.weather.places import Place

type Senses = dict[str, tuple[Concept, ...]]

# The role that a phrase with several has until its neighbours say otherwise.
_PREFERRED = ("subject", "change", "hedge", "term", "degree", "compass", "time", "qualifier", "area", "name", "whole")
_LAST = ("comparator", "limit", "place adjective", "decade part", "numeral", "unit", "negative", "decade", "degrees")
_SECOND = ("continuation", "trailing bound")
_NO_SENSES: Senses = {}


@dataclass(slots=True, eq=False)
class Item:
    """A stretch of a sentence, its role there, and everything that its words can mean."""

    role: str
    start: int
    end: int
    senses: Senses
    #: The folded text of a number, sign or unknown word.
    text: str = ""
    quantity: Quantity | None = None
    place: Place | None = None
    #: Set on a known word or a place that no claim could be made of.
    unread: bool = False
    #: Set on a cue that follows what it governs: "is not expected".
    looks_back: bool = False

    @property
    def concept(self) -> Concept:
        return self.senses[self.role][-1]


@dataclass(frozen=True, eq=False)
class _Entry:
    role: str
    senses: Senses


class Lexicon:
    """The phrases of one language."""

    def __init__(self, phrases: Iterable[tuple[str, Concept]]) -> None:
        meanings: dict[str, dict[Concept, None]] = defaultdict(dict)
        for phrase, concept in phrases:
            meanings[" ".join(token.norm for token in tokenize(phrase) if token.norm != "-")][concept] = None
        self._matcher = PhraseMatcher((phrase, _entry(list(concepts))) for phrase, concepts in meanings.items())

    def items(self, tokens: list[Token]) -> list[Item]:
        """The items of a sentence, the longest phrase winning."""
        items: list[Item] = []
        done = 0
        for first, last, entries in self._matcher.longest(tokens):
            if first > done:
                items += map(_bare, tokens[done:first])
            entry = entries[0]
            items.append(Item(entry.role, tokens[first].start, tokens[last - 1].end, entry.senses))
            done = last
        items += map(_bare, tokens[done:])
        return items


def _entry(concepts: list[Concept]) -> _Entry:
    senses = {one.role: tuple(other for other in concepts if other.role == one.role) for one in concepts}
    order = [*_PREFERRED, *(role for role in senses if role not in _LAST + _SECOND), *_LAST, *_SECOND]
    return _Entry(min(senses, key=order.index), senses)


def _bare(token: Token) -> Item:
    role = "digits" if token.is_number else "unknown" if token.is_word else "sign"
    return Item(role, token.start, token.end, _NO_SENSES, token.norm)


#: Stands for what lies beyond either end of a sentence.
EDGE = Item("edge", 0, 0, _NO_SENSES)


def beside(items: list[Item], at: int, step: int, skipping: frozenset[str] = frozenset()) -> Item:
    """The nearest item before (`step` -1) or after (1) a position whose role is not skipped."""
    at += step
    while 0 <= at < len(items):
        if items[at].role not in skipping:
            return items[at]
        at += step
    return EDGE


@cache
def roles(listing: str) -> frozenset[str]:
    """The roles of a list written with commas."""
    return frozenset(listing.split(", "))
