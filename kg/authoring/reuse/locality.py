"""Modules by syntactic locality (Cuenca Grau, Horrocks, Kazakov and Sattler, JAIR 2008).

An axiom is local if it says nothing once every class and property outside the signature is read as empty (bottom) or
as everything (top). The other axioms make the module, which keeps every entailment about the signature.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from kg.store.formats.owl.structure import Item, Node
from kg.store.terms import OWL, Term, is_iri

_NOT_LOGICAL = ("Declaration", "Import", "Annotation", "SubAnnotationPropertyOf")
_EMPTY = (OWL.Nothing, OWL.bottomObjectProperty, OWL.bottomDataProperty)
_FULL = (OWL.Thing, OWL.topObjectProperty, OWL.topDataProperty)


def is_logical(axiom: Node) -> bool:
    return not axiom.name.startswith(_NOT_LOGICAL)


def signature(item: Item) -> Iterator[Term]:
    """The IRIs in a construct, apart from its annotations."""
    if isinstance(item, Node):
        for argument in item.arguments:
            yield from signature(argument)
    elif is_iri(item):
        yield item


def locality_module(axioms: Sequence[Node], seeds: Iterable[Term], method: str) -> list[Node]:
    """The bottom or the top module, or for star the two in turn until nothing more falls away."""
    module, wanted = list(axioms), set(seeds)
    if method != "star":
        return _module(module, wanted, top=method == "top")
    while len(smaller := _module(_module(module, wanted, top=False), wanted, top=True)) < len(module):
        module = smaller
    return module


def _module(axioms: list[Node], seeds: set[Term], *, top: bool) -> list[Node]:
    """An axiom is looked at once, and again only when one of its terms joins the signature."""
    reading = _Reading(set(seeds), top)
    uses: dict[Term, list[int]] = defaultdict(list)
    for number, axiom in enumerate(axioms):
        for term in set(signature(axiom)):
            uses[term].append(number)
    taken: set[int] = set()
    waiting = list(range(len(axioms)))
    while waiting:
        if (number := waiting.pop()) not in taken and not reading.is_local(axioms[number]):
            taken.add(number)
            for term in set(signature(axioms[number])) - reading.inside:
                reading.inside.add(term)
                waiting += uses[term]
    return [axioms[number] for number in sorted(taken)]


@dataclass
class _Reading:
    inside: set[Term]
    top: bool

    def is_local(self, axiom: Node) -> bool:
        empty, full, parts = self.is_empty, self.is_full, axiom.arguments
        match axiom.name:
            case "SubClassOf" | "SubObjectPropertyOf" | "SubDataPropertyOf":
                return empty(parts[0]) or full(parts[1])
            case "EquivalentClasses" | "EquivalentObjectProperties" | "EquivalentDataProperties":
                return all(map(empty, parts)) or all(map(full, parts))
            case "InverseObjectProperties":
                return all(map(empty, parts)) or all(map(full, parts))
            case "DisjointClasses" | "DisjointObjectProperties" | "DisjointDataProperties":
                return sum(not empty(part) for part in parts) <= 1
            case "DisjointUnion":
                return all(map(empty, parts))
            case "ObjectPropertyDomain" | "DataPropertyDomain" | "ObjectPropertyRange":
                return empty(parts[0]) or full(parts[1])
            case "SymmetricObjectProperty" | "TransitiveObjectProperty":
                return empty(parts[0]) or full(parts[0])
            case "ReflexiveObjectProperty" | "ClassAssertion" | "ObjectPropertyAssertion" | "DataPropertyAssertion":
                return full(parts[0])
            case "SameIndividual" | "DifferentIndividuals" | "DatatypeDefinition":
                return self.inside.isdisjoint(signature(axiom))
            case "DLSafeRule":
                return self._is_idle(*parts)
        # Ranges of data, keys, negative assertions, and the functional, irreflexive and asymmetric properties.
        return empty(parts[0])

    def _is_idle(self, body: Item, head: Item) -> bool:
        """A rule that can never fire, or whose conclusions hold anyway."""

        def predicates(atoms: Item) -> list[Item | None]:
            listed = [atom for atom in atoms.arguments if isinstance(atom, Node)] if isinstance(atoms, Node) else []
            return [atom.arguments[0] if atom.name.endswith(("ClassAtom", "PropertyAtom")) else None for atom in listed]

        conclusions = predicates(head)
        never = any(one is not None and self.is_empty(one) for one in predicates(body))
        return never or (bool(conclusions) and all(one is not None and self.is_full(one) for one in conclusions))

    def is_empty(self, item: Item) -> bool:
        if isinstance(item, str):
            return item in _EMPTY or (not self.top and item not in self.inside and item not in _FULL)
        parts = item.arguments
        match item.name:
            case "ObjectIntersectionOf" | "ObjectPropertyChain" | "ObjectSomeValuesFrom":
                return any(map(self.is_empty, parts))
            case "ObjectUnionOf":
                return all(map(self.is_empty, parts))
            case "ObjectComplementOf":
                return self.is_full(parts[0])
            case "ObjectInverseOf" | "ObjectHasSelf" | "ObjectHasValue" | "DataHasValue" | "DataSomeValuesFrom":
                return self.is_empty(parts[0])
            case "ObjectAllValuesFrom":
                return self.is_full(parts[0]) and self.is_empty(parts[1])
            case "ObjectMinCardinality" | "ObjectExactCardinality" | "DataMinCardinality" | "DataExactCardinality":
                return not _is_zero(parts[0]) and self._counts_nothing(item)
        return False

    def is_full(self, item: Item) -> bool:
        if isinstance(item, str):
            return item in _FULL or (self.top and item not in self.inside and item not in _EMPTY)
        parts = item.arguments
        match item.name:
            case "ObjectIntersectionOf" | "ObjectSomeValuesFrom":
                return all(map(self.is_full, parts))
            case "ObjectUnionOf":
                return any(map(self.is_full, parts))
            case "ObjectComplementOf" | "DataAllValuesFrom":
                return self.is_empty(parts[0])
            case "ObjectInverseOf" | "ObjectHasSelf" | "ObjectHasValue" | "DataHasValue":
                return self.is_full(parts[0])
            case "ObjectAllValuesFrom":
                return self.is_empty(parts[0]) or self.is_full(parts[1])
            case "ObjectMinCardinality" | "DataMinCardinality":
                some = item.name.startswith("Object") and parts[0] == "1" and all(map(self.is_full, parts[1:]))
                return _is_zero(parts[0]) or some
            case "ObjectMaxCardinality" | "DataMaxCardinality":
                return self._counts_nothing(item)
            case "ObjectExactCardinality" | "DataExactCardinality":
                return _is_zero(parts[0]) and self._counts_nothing(item)
        return False

    def _counts_nothing(self, cardinality: Node) -> bool:
        """A data range is never read as empty, so only the property of a data restriction matters."""
        counted = cardinality.arguments[1:] if cardinality.name.startswith("Object") else cardinality.arguments[1:2]
        return any(map(self.is_empty, counted))


def _is_zero(number: Item) -> bool:
    return isinstance(number, str) and int(number) == 0
