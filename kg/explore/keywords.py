"""From a query's words to the elements of the graph that they may mean, and the likeliest readings of the whole.

Costs are on the scale of links: a match that costs 1 is as much worse than a perfect one as a path one link longer.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from kg.errors import InputError, TooLargeError
from kg.explore.arrays import Array, id_series, locate
from kg.explore.atlas import Atlas
from kg.explore.index import Hits, query_words, saturation
from kg.explore.names import NAMING
from kg.explore.postings import SMALL_WORDS
from kg.explore.reach import MARK_BITS
from kg.explore.schema import below, used_classes, used_properties, with_value
from kg.store.prefixes import Prefixes
from kg.store.terms import RDF
from kg.text.tokens import words

MOST_KEYWORDS = 16
MISSING = 10.0
"""The cost of leaving a keyword out."""

_IRI = re.compile(r'(?<!\S)[^\s":]{0,40}:[^\s"]+')
_SEPARATE = 0.5  # each further phrase that the query is cut into
_SCATTERED = 0.9
_SMALL_WORD_ABSENT = 0.15
_OBSCURITY, _WELL_KNOWN = 0.12, 300  # a resource with fewer mentions than this pays for the logarithm of the ratio
_ATTRIBUTE = 0.5
_VOCABULARY_SLACK, _MOST_VOCABULARY = 0.6, 8  # classes and properties that match a phrase nearly as well as the best
_LOOSEST_VOCABULARY = 2.5
_MOST_ORIGINS = 50_000
_MOST_READINGS = 10


class Way(IntEnum):
    """How a resource comes to match a phrase."""

    TEXT = 0
    """`detail` is a row of the name table."""
    INSTANCE = 1
    """`detail` is its class."""
    ATTRIBUTE = 2
    """`detail` is a property that it has a value for."""


@dataclass(frozen=True)
class Origins:
    """The resources that match a phrase."""

    nodes: Array
    costs: Array
    ways: Array
    details: Array

    def __getitem__(self, chosen: Array) -> Origins:
        return Origins(self.nodes[chosen], self.costs[chosen], self.ways[chosen], self.details[chosen])


class Phrase:
    """Neighbouring keywords that one text holds together."""

    def __init__(self, atlas: Atlas, keywords: tuple[str, ...], rows: Array, costs: Array, whole: bool) -> None:
        self.keywords = keywords
        self._atlas, self._rows, self._costs, self._whole = atlas, rows, costs, whole
        self.properties = self._vocabulary(used_properties(atlas.snapshot))
        """The cost of each property that the phrase may name."""
        self._classes = self._vocabulary(used_classes(atlas.snapshot))
        self.least = min([float(self._text_costs.min()), *self._classes.values(), *self.properties.values()])

    def _vocabulary(self, ids: Array) -> dict[int, float]:
        index = self._atlas.index
        near = np.flatnonzero((index.kinds[self._rows] < len(NAMING)) & (self._costs < _LOOSEST_VOCABULARY))
        near = near[locate(ids, index.resources[self._rows[near]])[1]]
        near = near[np.argsort(self._costs[near], kind="stable")][:_MOST_VOCABULARY][::-1]
        near = near[self._costs[near] <= self._costs[near].min(initial=np.inf) + _VOCABULARY_SLACK]
        return dict(zip(index.resources[self._rows[near]].tolist(), self._costs[near].tolist(), strict=True))

    @cached_property
    def _text_costs(self) -> Array:
        mentions = self._atlas.index.mentions[self._rows]
        costs: Array = self._costs + _OBSCURITY * np.log(np.maximum(1, _WELL_KNOWN / mentions))
        return costs

    @cached_property
    def origins(self) -> Origins:
        """Resources with such a text, instances of such a class, and resources with a value for such a property."""
        snapshot, rows, costs = self._atlas.snapshot, self._rows, self._text_costs
        resources = self._atlas.index.resources[rows]
        if not self._whole:  # beside other keywords, a class stands for its instances and a property for its uses
            costs = costs + np.isin(resources, [*self._classes, *self.properties])
        if len(rows) > _MOST_ORIGINS:
            best = np.sort(np.argpartition(costs, _MOST_ORIGINS)[:_MOST_ORIGINS])
            rows, costs, resources = rows[best], costs[best], resources[best]
        parts = [(resources, costs, Way.TEXT, rows)]
        for id, cost in self._classes.items():
            typed = snapshot.match(p=RDF.type, o=below(snapshot, id_series([id]))["o"])
            parts.append(
                (typed["s"].to_numpy(), np.array(cost + 0.5 * self._whole), Way.INSTANCE, typed["o"].to_numpy())
            )
        for id, cost in self.properties.items():
            # Beside other keywords a link is covered by crossing it, which leaves the values.
            subjects = snapshot.match(p=id)["s"].to_numpy() if self._whole else with_value(snapshot, id)
            parts.append((subjects, np.array(cost + _ATTRIBUTE), Way.ATTRIBUTE, np.array(id)))
        return Origins(*(np.concatenate([np.broadcast_to(p[at], len(p[0])) for p in parts]) for at in range(4)))


@dataclass(frozen=True)
class Reading:
    """One way to take a query: phrases that name resources, phrases that name properties, and keywords left out."""

    things: tuple[Phrase, ...] = ()
    properties: tuple[Phrase, ...] = ()
    missing: tuple[str, ...] = ()

    @property
    def overhead(self) -> float:
        """What every answer under this reading costs, apart from its things and links."""
        properties = sum(min(phrase.properties.values()) for phrase in self.properties)
        return _SEPARATE * max(len(self.things) - 1, 0) + properties + MISSING * len(self.missing)

    @property
    def least(self) -> float:
        """No answer under this reading costs less."""
        return self.overhead + sum(phrase.least for phrase in self.things)


class Query:
    """A keyword query, looked up in the label index. Words in double quotes must be exact and in one text.

    An IRI of the graph, full or prefixed, is one keyword that matches just its resource.
    """

    def __init__(self, atlas: Atlas, text: str, prefixes: Prefixes) -> None:
        self._atlas, index = atlas, atlas.index
        written = _IRI.findall(text)[:MOST_KEYWORDS]
        self.iris = {iri: hits for iri in written if (hits := _best_name(atlas, iri, prefixes))}
        text = _IRI.sub(lambda found: "" if found[0] in self.iris else found[0], text)
        self._words = [*self.iris, *query_words(text)]
        self.keywords = [word for word in self._words if word not in SMALL_WORDS] or self._words
        if not self.keywords:
            raise InputError("give at least one word to search for")
        if len(self.keywords) > MOST_KEYWORDS:
            raise TooLargeError(f"a search takes at most {MOST_KEYWORDS} keywords")
        self._quoted = [set(words(part)) for part in re.findall(r'["“]([^"“”]*)["”]', text)]
        exact = {word for word in self._words if word not in self.keywords}.union(*self._quoted)
        plain = self._words[len(self.iris) :]
        self.variants = {word: index.variants(word, exact=word in exact) for word in plain}
        self._hits = {word: index.hits(variants) for word, variants in self.variants.items()} | self.iris
        self.spellings = {word: {index.words[at] for at in found} for word, found in self.variants.items()}
        self.unmatched = [word for word in self.keywords if not len(self._hits[word].rows)]

    def readings(self) -> list[Reading]:
        """The cheapest few readings for each number of keywords left out, cheapest first."""
        keywords = [word for word in self.keywords if word not in self.unmatched]
        partial: list[list[Reading]] = [[Reading(missing=tuple(self.unmatched))], *([] for _ in keywords)]
        for first, keyword in enumerate(keywords):
            before = _likeliest(partial[first])
            partial[first + 1] += [Reading(r.things, r.properties, (*r.missing, keyword)) for r in before]
            for phrase in self._phrases(keywords, first):
                after = partial[first + len(phrase.keywords)]
                after += [Reading((*r.things, phrase), r.properties, r.missing) for r in before]
                if phrase.properties:
                    roomy = [r for r in before if len(r.properties) < MARK_BITS]
                    after += [Reading(r.things, (*r.properties, phrase), r.missing) for r in roomy]
        return _likeliest([reading for reading in partial[-1] if reading.things])

    def _phrases(self, keywords: list[str], first: int) -> list[Phrase]:
        """The phrases that start at one keyword."""
        phrases, hits = [], self._hits[keywords[first]]
        for last in range(first + 1, len(keywords) + 1):
            span = tuple(keywords[first:last])
            hits = _both(hits, self._hits[span[-1]]) if len(span) > 1 else hits
            if not len(hits.rows):
                break
            if all(quote.isdisjoint(span) or quote.intersection(self.keywords) <= set(span) for quote in self._quoted):
                whole = len(span) == len(keywords)
                phrases.append(Phrase(self._atlas, span, hits.rows, self._costs(span, hits), whole))
        return phrases

    def _costs(self, span: tuple[str, ...], hits: Hits) -> Array:
        """Minus the logarithm of each text's BM25 score, against that of a label made of just these words."""
        index, rows = self._atlas.index, hits.rows
        small = self._small_words_around(span)
        present = sum((locate(self._hits[word].rows, rows)[1] for word in small), np.zeros(len(rows)))
        length = np.maximum((index.lengths[rows] - 0.1 * present) / len(span), 1)
        fit = np.minimum(saturation(hits.counts, length), 1 / length**0.1)
        costs: Array = -np.log(fit * hits.quality * index.weights(rows)) + _SMALL_WORD_ABSENT * (len(small) - present)
        # In a long text, words that occur together need not be about one thing.
        costs += _SCATTERED * (len(span) - 1) * (1 - 1 / length) ** 2
        return costs

    def _small_words_around(self, span: tuple[str, ...]) -> list[str]:
        """The small words inside a phrase, and those that open or close the query beside it."""
        first = 0 if span[0] == self.keywords[0] else self._words.index(span[0])
        last = len(self._words) if span[-1] == self.keywords[-1] else self._words.index(span[-1])
        return [word for word in self._words[first:last] if word not in self.keywords]


def _best_name(atlas: Atlas, iri: str, prefixes: Prefixes) -> Hits | None:
    """The first row that the index has for the resource of an IRI."""
    try:
        id = atlas.snapshot.terms.id(f"<{prefixes.expand(iri)}>")
    except InputError:
        return None
    rows = np.flatnonzero(atlas.index.resources == id)[:1] if id is not None else np.array([])
    return Hits(rows, np.ones(1), np.ones(1)) if len(rows) else None


def _both(left: Hits, right: Hits) -> Hits:
    if len(left.rows) > len(right.rows):
        left, right = right, left
    at, found = locate(right.rows, left.rows)
    at = at[found]
    return Hits(
        left.rows[found], left.quality[found] * right.quality[at], np.minimum(left.counts[found], right.counts[at])
    )


def _likeliest(readings: list[Reading]) -> list[Reading]:
    kept: dict[int, list[Reading]] = {}
    for reading in sorted(readings, key=lambda reading: reading.least):
        kept.setdefault(len(reading.missing), []).append(reading)
    return [reading for missing in sorted(kept) for reading in kept[missing][:_MOST_READINGS]]
