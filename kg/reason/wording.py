"""Terms and axioms as people read them: labels beside names, and class expressions in Manchester syntax."""

from collections.abc import Callable

from kg.reason.routes import Triple
from kg.store.labels import labels_of
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, Term, is_blank, is_iri, lexical, local_name

_RESTRICTIONS = {
    OWL.someValuesFrom: "some",
    OWL.allValuesFrom: "only",
    OWL.hasValue: "value",
    OWL.hasSelf: "Self",
}
_COUNTS = {
    OWL.minCardinality: "min",
    OWL.minQualifiedCardinality: "min",
    OWL.maxCardinality: "max",
    OWL.maxQualifiedCardinality: "max",
    OWL.cardinality: "exactly",
    OWL.qualifiedCardinality: "exactly",
}
_CONNECTIVES = {OWL.intersectionOf: " and ", OWL.unionOf: " or "}
SYNTAX = frozenset(
    {*_RESTRICTIONS, *_COUNTS, *_CONNECTIVES, OWL.onProperty, OWL.onClass, OWL.onDataRange, OWL.complementOf}
    | {OWL.oneOf, OWL.inverseOf, OWL.onDatatype, OWL.withRestrictions, RDF.first, RDF.rest}
)
"""The predicates that spell out a class expression or a list on a blank node."""

_COLLECTIONS = (OWL.AllDisjointClasses, OWL.AllDisjointProperties, OWL.AllDifferent)
_DEEPEST, _LONGEST = 8, 20


class Wording:
    """Words for the terms of a snapshot. `shorten` gives a term its prefix."""

    def __init__(self, snapshot: Snapshot, shorten: Callable[[Term], str] = str, language: str = "en") -> None:
        self.snapshot = self._labelled = snapshot.visible()
        self.short = shorten
        self.language = language
        self._names: dict[Term, str] = {}

    def beside(self, expressions: Snapshot) -> Wording:
        """The same words, for class expressions that are spelt out in another snapshot."""
        other = Wording(expressions, self.short, self.language)
        other._labelled = self._labelled
        return other

    def name(self, term: Term, depth: int = 0) -> str:
        """A resource with its label, a literal, or the expression that a blank node stands for."""
        if is_blank(term):
            return "…" if depth > _DEEPEST else self._expression(term, depth + 1)
        if not is_iri(term):
            return self.short(term)
        if term not in self._names:
            label = labels_of(self._labelled, [term], self.language).get(term)
            redundant = label is None or label.replace(" ", "").lower() == local_name(term).replace("_", "").lower()
            self._names[term] = self.short(term) if redundant else f"'{label}' ({self.short(term)})"
        return self._names[term]

    def statement(self, triple: Triple) -> str:
        s, p, o = triple
        if is_blank(s) and p in (OWL.members, OWL.distinctMembers):
            kinds = [kind for kind in self.snapshot.objects(s, RDF.type) if kind in _COLLECTIONS]
            return f"{self.short(kinds[0] if kinds else p)} {self.name(o)}"
        return f"{self.name(s)} {'a' if p == RDF.type else self.name(p)} {self.name(o)}"

    def is_syntax(self, triple: Triple) -> bool:
        """Whether a triple only spells out part of an axiom that `statement` shows whole."""
        s, p, o = triple
        return is_blank(s) and (p in SYNTAX or (p == RDF.type and o in _COLLECTIONS))

    def _expression(self, node: Term, depth: int) -> str:
        said = dict(self.snapshot.decode(self.snapshot.triples(s=node).select("p", "o")).rows())
        if RDF.first in said:
            return f"({' '.join(self._items(node, depth))})"
        for construct, word in _CONNECTIVES.items():
            if construct in said:
                return f"({word.join(self._items(said[construct], depth))})"
        if OWL.oneOf in said:
            return f"{{{', '.join(self._items(said[OWL.oneOf], depth))}}}"
        for construct, word in ((OWL.complementOf, "not"), (OWL.inverseOf, "inverse"), (OWL.onDatatype, "restricted")):
            if construct in said:
                return f"({word} {self.name(said[construct], depth)})"
        words = [f"{word} {lexical(said[construct])}" for construct, word in _COUNTS.items() if construct in said]
        words += [
            self.name(said[construct], depth) for construct in (OWL.onClass, OWL.onDataRange) if construct in said
        ]
        for construct, word in _RESTRICTIONS.items():
            if construct in said:
                words.append(word if construct == OWL.hasSelf else f"{word} {self.name(said[construct], depth)}")
        if OWL.onProperty in said and words:
            return f"({self.name(said[OWL.onProperty], depth)} {' '.join(words)})"
        label = labels_of(self.snapshot, [node], self.language).get(node)
        return f"'{label}' ({node})" if label else node

    def _items(self, cell: Term, depth: int) -> list[str]:
        items: list[str] = []
        while first := self.snapshot.objects(cell, RDF.first):
            if len(items) == _LONGEST:
                return [*items, "…"]
            items.append(self.name(first[0], depth))
            cell = next(iter(self.snapshot.objects(cell, RDF.rest)), RDF.nil)
        return items
