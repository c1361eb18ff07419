"""Concept expansion: a word's neighbours, by spreading activation over the ontology and the corpus together.

Only nouns are nodes, and a neighbour must share the word's semantic type or be linked to it directly. That is what
keeps "those" and "do not involve" out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from kg.domains.messaging.corpus import Example
from kg.domains.messaging.ontology import MSG, OTHER, Concept, Ontology, Role, label_key
from kg.errors import NotFoundError
from kg.explore.activation import ClassFilter, Spread, activate
from kg.explore.links import link_graph
from kg.store.columns import quad_frame
from kg.store.snapshot import Snapshot
from kg.store.terms import RDFS, SKOS, Namespace, Term, lexical

_NODE = Namespace("https://w3id.org/ontoloom/expansion/")
_SPREAD = Spread(pulses=3, class_filter=ClassFilter.OFF)


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A word near the expanded one. `source` is `label` (another name of its class), `ontology` or `corpus`."""

    text: str
    type: str
    score: float
    source: str
    iri: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Expander:
    """Links concepts as the ontology does, and to each role that they fill in the corpus."""

    def __init__(self, ontology: Ontology, examples: Iterable[Example]) -> None:
        self._ontology = ontology
        self._words: dict[Term, str] = {}
        self._types: dict[Term, str] = {term: concept.type for term, concept in ontology.concepts.items()}
        source = ontology.graph
        links = [
            (s, p, o)
            for p in (RDFS.subClassOf, MSG.relatedConcept, MSG.typicalPart)
            for s, o in source.decode(source.pairs(p)).iter_rows()
            if s in ontology.concepts and o in ontology.concepts
        ]
        self._linked = {pair for s, p, o in links if p != RDFS.subClassOf for pair in ((s, o), (o, s))}
        self._graph = Snapshot.of(quad_frame([*links, *self._corpus_links(examples)]))
        self.neighbours = lru_cache(maxsize=1024)(self._neighbours)
        self.related = lru_cache(maxsize=4096)(self._related)

    def _corpus_links(self, examples: Iterable[Example]) -> Iterator[tuple[Term, Term, Term]]:
        for example in examples:
            node = example.concept.term if example.concept else _word_node(example.head)
            slot = _NODE[f"slot/{quote(example.sense.name, safe='')}/{example.role}"]
            if example.concept is None and example.source == "corpus":
                self._words[node] = example.head
            yield node, MSG.role, slot
            if example.concept is None and (role := example.sense.roles.get(example.role)):
                yield from ((slot, MSG.filledBy, kind) for kind in role.filled_by)

    def _neighbours(self, word: str, limit: int) -> tuple[Neighbour, ...]:
        """The nearest nouns, best first, scaled so that other names of the same class score 1."""
        *modifiers, noun = word.split() or [""]
        concept = self._ontology.concept_of(modifiers, noun)
        forms = (noun.lower(), noun.lower().removesuffix("s"))
        origin = (
            concept.term if concept else next((node for node in map(_word_node, forms) if node in self._words), None)
        )
        if origin is None:
            raise NotFoundError(f"{word!r} is in neither the ontology nor the corpus")
        found = list(self._synonyms(concept, word))[: limit // 3] if concept else []
        reached = [(term, level) for term, level in self._activated(origin) if self._admits(origin, concept, term)]
        for term, level in reached[: limit - len(found)]:
            score = round(0.9 * level / reached[0][1], 3)
            if known := self._ontology.concepts.get(term):
                found.append(Neighbour(known.label, known.type, score, "ontology", term[1:-1]))
            else:
                found.append(Neighbour(self._words[term], OTHER, score, "corpus"))
        return tuple(found)

    def _related(self, role: Role, suggested: tuple[str, ...]) -> tuple[str, ...]:
        """More fillers for a role: the neighbours of the best suggestions that fit it and were not suggested."""
        known = [self._ontology.concept_of(text.split()[:-1], text.split()[-1]) for text in suggested]
        levels: Counter[str] = Counter()
        for seed in filter(None, known[:3]):
            for near in self.neighbours(seed.label, 12):
                concept = self._ontology.concepts.get(f"<{near.iri}>")
                if role.fits(concept) and concept not in known:
                    levels.update({near.text: round(1000 * near.score)})
        return tuple(text for text, _ in levels.most_common())

    def _synonyms(self, concept: Concept, word: str) -> Iterator[Neighbour]:
        seen = {label_key(word), label_key(word).removesuffix("s"), label_key(word).removesuffix("es")}
        for label in (concept.label, *map(lexical, self._ontology.graph.objects(concept.term, SKOS.altLabel))):
            if label_key(label) not in seen:
                seen.add(label_key(label))
                yield Neighbour(label, concept.type, 1.0, "label", concept.term[1:-1])

    def _activated(self, origin: Term) -> list[tuple[Term, float]]:
        start = self._graph.terms.id(origin)
        if start is None:
            return []
        row = activate(self._graph, link_graph(self._graph), [start], _SPREAD)
        levels = zip(map(self._graph.terms.term, row.indices.tolist()), row.data.tolist(), strict=True)
        return sorted(levels, key=lambda pair: (-round(pair[1], 6), pair[0]))

    def _admits(self, origin: Term, concept: Concept | None, term: Term) -> bool:
        if term == origin or (concept and term in concept.lineage):
            return False
        if term in self._words or (origin, term) in self._linked:
            return True
        return term in self._types and (concept is None or self._types[term] == concept.type)


def _word_node(word: str) -> Term:
    return _NODE["word/" + quote(word, safe="")]
