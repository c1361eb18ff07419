"""The OWL axioms that a graph holds: the mapping to RDF, in reverse."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from kg.store import terms
from kg.store.columns import quad_frame
from kg.store.formats.owl import structure as owl
from kg.store.formats.owl.expressions import Expressions, NotOwlError
from kg.store.formats.owl.mapping import Triple
from kg.store.formats.owl.structure import SWRL, Item, Node
from kg.store.formats.writers.layout import in_order
from kg.store.terms import OWL, RDF, RDFS, Term

_DECLARATIONS = {kind: name for name, kind in owl.ENTITIES.items()}
_CHARACTERISTICS = {kind: name for name, kind in owl.CHARACTERISTICS.items()}
_ROLES = (OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget)
_PAIRS = {
    RDFS.subClassOf: "SubClassOf",
    OWL.equivalentClass: "EquivalentClasses",
    OWL.disjointWith: "DisjointClasses",
    OWL.inverseOf: "InverseObjectProperties",
    OWL.sameAs: "SameIndividual",
    OWL.differentFrom: "DifferentIndividuals",
    RDFS.subPropertyOf: "Sub{any}PropertyOf",
    RDFS.domain: "{any}PropertyDomain",
    RDFS.range: "{any}PropertyRange",
    OWL.equivalentProperty: "Equivalent{logical}Properties",
    OWL.propertyDisjointWith: "Disjoint{logical}Properties",
}
_BUILT_IN_ANNOTATIONS = {
    OWL[name] for name in ("deprecated", "versionInfo", "priorVersion", "backwardCompatibleWith", "incompatibleWith")
}


@dataclass
class Ontology:
    """An ontology's names, its imports, annotations and axioms, and the triples that are none of these."""

    names: list[Term]
    axioms: list[Node]
    lost: pl.DataFrame


def ontology_of(quads: pl.DataFrame) -> Ontology:
    return _Reader(in_order(quads).drop("g")).read()


class _Reader(Expressions):
    def __init__(self, triples: pl.DataFrame) -> None:
        super().__init__(triples)
        self._triples = triples
        self._accounted: set[Triple] = set()
        imported = set(triples.filter(pl.col("p") == OWL.imports)["o"])
        self._ontology = min(self.typed[OWL.Ontology], key=lambda name: (name in imported, name), default="")
        self._reifications: dict[tuple[Term, ...], list[Term]] = defaultdict(list)
        for node in sorted((self.typed[OWL.Axiom] | self.typed[OWL.Annotation]) & self.blanks.keys()):
            self._reifications[tuple(self.blanks[node].get(role, [""])[0] for role in _ROLES)].append(node)

    def read(self) -> Ontology:
        rows = self._triples.rows()
        names = [self._ontology] if terms.is_iri(self._ontology) else []
        names += [o for s, p, o in rows if p == OWL.versionIRI and s in names and terms.is_iri(o)][:1]
        self._accounted |= {
            (self._ontology, RDF.type, OWL.Ontology),
            *((names[0], OWL.versionIRI, o) for o in names[1:]),
        }
        axioms: list[Node] = []
        for node in [node for node in self.blanks if self.is_structural(node)]:
            axioms += self._attempt(partial(self._node_axiom, node))
        for triple in rows:
            is_facet = triple[1] in terms.XSD and triple[0] in self.blanks
            if triple not in self._accounted and not is_facet:
                axioms += self._attempt(partial(self._triple_axiom, triple))
        annotated = {
            repr(replace(axiom, annotations=[])) for axiom in axioms if axiom.annotations and _is_nested(axiom)
        }
        axioms = [
            axiom for axiom in axioms if axiom.annotations or not _is_nested(axiom) or repr(axiom) not in annotated
        ]
        return Ontology(names, axioms, quad_frame(row for row in rows if row not in self._accounted))

    def _attempt(self, read: Callable[[], Node]) -> list[Node]:
        self.used = []
        try:
            axiom = read()
        except NotOwlError:
            return []
        self._accounted.update(self.used)
        return [axiom]

    def _triple_axiom(self, triple: Triple) -> Node:
        self.used.append(triple)
        return self._axiom(*triple)

    def _node_axiom(self, node: Term) -> Node:
        """The axiom that a blank node stands for, with its annotations."""
        kind, read = self.take(node, RDF.type), len(self.used)
        if kind == OWL.Axiom or (kind == OWL.Annotation and self.take(node, _ROLES[0]) == self._ontology):
            s, p, o = (self.take(node, role) for role in _ROLES)
            axiom = self._axiom(s, p, o)
            self.used.append((s, p, o))
        elif kind in (OWL.AllDisjointClasses, OWL.AllDisjointProperties, OWL.AllDifferent):
            members = self.items(
                self.take(node, OWL.members if OWL.members in self.blanks[node] else OWL.distinctMembers), 2
            )
            name = "DifferentIndividuals" if kind == OWL.AllDifferent else "DisjointClasses"
            axiom = Node(
                f"Disjoint{self._logical_sort(members[0])}Properties" if kind == OWL.AllDisjointProperties else name,
                members,
            )
        elif kind == OWL.NegativePropertyAssertion:
            name, role = next(
                (item for item in owl.NEGATIVE_ASSERTIONS.items() if item[1] in self.blanks[node]), ("", "")
            )
            axiom = Node(
                name, [self.item(self.take(node, p)) for p in (OWL.assertionProperty, OWL.sourceIndividual, role)]
            )
        elif kind == SWRL.Imp:
            body, head = (
                [self.atom(atom) for atom in self.members(self.take(node, p))] for p in (SWRL.body, SWRL.head)
            )
            axiom = Node("DLSafeRule", [Node("Body", [*body]), Node("Head", [*head])])
        else:
            raise NotOwlError
        axiom.annotations = self._annotations(node, {RDF.type, *(p for s, p, _ in self.used[read:] if s == node)}, 0)
        return axiom

    def _annotations(self, node: Term, own: set[Term], depth: int) -> list[Node]:
        if depth > owl.MAX_DEPTH // 2:
            raise NotOwlError
        annotations = []
        for p, values in self.blanks[node].items():
            for o in [] if p in own else values:
                self.used.append((node, p, o))
                annotations.append(annotation := Node("Annotation", [p, self.value(o)]))
                for inner in self._reifications.get((node, p, o), []):
                    for role in (RDF.type, *_ROLES):
                        self.take(inner, role)
                    annotation.annotations += self._annotations(inner, {RDF.type, *_ROLES}, depth + 1)
        return annotations

    def _logical_sort(self, property: Item) -> str:
        return "Data" if isinstance(property, str) and self.property_sort(property) == "Data" else "Object"

    def _axiom(self, s: Term, p: Term, o: Term) -> Node:
        """The axiom whose main triple this is."""
        if p in _PAIRS:
            return self._pair(s, p, o)
        if p == RDF.type:
            return self._typing(s, o)
        if p == OWL.imports and s == self._ontology and terms.is_iri(o):
            return Node("Import", [o])
        if p == OWL.propertyChainAxiom:
            return Node("SubObjectPropertyOf", [Node("ObjectPropertyChain", self.items(o, 2)), self.item(s)])
        if p == OWL.disjointUnionOf:
            return Node("DisjointUnion", [self.value(s), *self.items(o, 2)])
        if p == OWL.hasKey:
            keys = self.items(o)
            parts = [Node("", [key for key in keys if self._logical_sort(key) == sort]) for sort in ("Object", "Data")]
            return Node("HasKey", [self.item(s), *parts])
        if (p in OWL and p not in _BUILT_IN_ANNOTATIONS) or p in (RDF.first, RDF.rest) or not terms.is_iri(p):
            raise NotOwlError
        if s == self._ontology:
            return Node("Annotation", [p, self.value(o)])
        sort = self.property_sort(p)
        is_logical = sort == ("Data" if terms.is_literal(o) else "Object")
        name = f"{sort}PropertyAssertion" if is_logical else "AnnotationAssertion"
        return Node(name, [p, self.value(s), self.value(o)])

    def _pair(self, s: Term, p: Term, o: Term) -> Node:
        if terms.is_literal(o) or (p == OWL.inverseOf and terms.is_blank(s)):
            raise NotOwlError
        sort = self.property_sort(s) or self.property_sort(o) or ("Data" if self.is_data_range(o) else "Object")
        name = _PAIRS[p].format(any=sort, logical="Data" if sort == "Data" else "Object")
        is_definition = p == OWL.equivalentClass and s in self.typed[RDFS.Datatype]
        return Node("DatatypeDefinition" if is_definition else name, [self.item(s), self.item(o)])

    def _typing(self, s: Term, o: Term) -> Node:
        if o in _DECLARATIONS and terms.is_iri(s):
            return Node("Declaration", [Node(_DECLARATIONS[o], [s])])
        if o == OWL.FunctionalProperty:
            return Node(f"Functional{self._logical_sort(s)}Property", [self.item(s)])
        if o in _CHARACTERISTICS:
            return Node(_CHARACTERISTICS[o], [self.item(s)])
        if (o in OWL and o not in (OWL.Thing, OWL.Nothing)) or o in SWRL or terms.is_literal(o):
            raise NotOwlError
        return Node("ClassAssertion", [self.item(o), self.value(s)])


def _is_nested(axiom: Node) -> bool:
    """Tools differ on whether an annotated axiom shares its expressions with the main triple or has copies."""
    return any(isinstance(argument, Node) for argument in axiom.arguments)
