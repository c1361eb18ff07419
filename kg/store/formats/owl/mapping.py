"""OWL 2 axioms as triples, following the W3C Mapping to RDF Graphs, with SWRL rules."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

import polars as pl

from kg.store.columns import quad_frame
from kg.store.formats.document import Document
from kg.store.formats.owl import structure as owl
from kg.store.formats.owl.structure import SWRL, Item, Node
from kg.store.formats.oxigraph import FRAME_ROWS
from kg.store.terms import OWL, RDF, XSD, Term, is_blank, is_iri, is_literal

type Triple = tuple[Term, Term, Term]


class MalformedError(Exception):
    """A construct that OWL does not have, or one with the wrong arguments."""

    def __init__(self, node: Node) -> None:
        super().__init__(f"{node.name}(…) is not an OWL 2 construct that can stand here with these arguments")
        self.line = node.line


class Mapper:
    """Collects the triples of axioms and expressions."""

    def __init__(self, stem: str = "_:g") -> None:
        self.triples: list[Triple] = []
        self._blanks = (f"{stem}{number}" for number in count())
        self._ontology = ""

    def frame(self) -> pl.DataFrame:
        """Hand over the triples collected so far."""
        triples, self.triples = self.triples, []
        return quad_frame(triples)

    def blank(self, *properties: tuple[Term, Term]) -> Term:
        node = next(self._blanks)
        self.triples += [(node, predicate, value) for predicate, value in properties]
        return node

    def sequence(self, items: Iterable[Item], *extra: tuple[Term, Term]) -> Term:
        """An RDF list."""
        rest = RDF.nil
        for term in reversed([self.term(item) for item in items]):
            rest = self.blank(*extra, (RDF.first, term), (RDF.rest, rest))
        return rest

    def term(self, item: Item) -> Term:
        """The node that stands for an expression."""
        if isinstance(item, str):
            if item.isdigit():
                raise MalformedError(Node(item))
            return item
        match item.name, item.arguments:
            case name, members if name in owl.CONNECTIVES and members:
                kind, predicate = owl.CONNECTIVES[name]
                return self.blank((RDF.type, kind), (predicate, self.sequence(members)))
            case name, [operand] if name in owl.COMPLEMENTS:
                kind, predicate = owl.COMPLEMENTS[name]
                return self.blank((RDF.type, kind), (predicate, self.term(operand)))
            case "ObjectInverseOf", [str(property)]:
                return self.blank((OWL.inverseOf, property))
            case "DatatypeRestriction", [str(datatype), *facets] if len(facets) % 2 == 0:
                pairs = zip(facets[::2], facets[1::2], strict=True)
                limits = self.sequence([self.blank((self.term(facet), self.term(value))) for facet, value in pairs])
                kind = owl.ENTITIES["Datatype"]
                return self.blank((RDF.type, kind), (OWL.onDatatype, datatype), (OWL.withRestrictions, limits))
            case "Variable", [str(name)]:
                self.triples.append((name, RDF.type, SWRL.Variable))
                return name
            case "BuiltInAtom", [str(builtin), *values]:
                return self.blank(
                    (RDF.type, SWRL.BuiltinAtom), (SWRL.builtin, builtin), (SWRL.arguments, self.sequence(values))
                )
            case name, values if name in owl.ATOMS and len(values) == len(owl.ATOMS[name][1]):
                kind, roles = owl.ATOMS[name]
                return self.blank((RDF.type, kind), *zip(roles, map(self.term, values), strict=True))
        return self.blank((RDF.type, OWL.Restriction), *self._restriction(item))

    def _restriction(self, node: Node) -> list[tuple[Term, Term]]:
        about_data = node.name.startswith("Data")
        name = node.name.removeprefix("Data" if about_data else "Object")
        match node.arguments:
            case _ if name == node.name:
                pass
            case [property] if name == "HasSelf":
                return [(OWL.onProperty, self.term(property)), (OWL.hasSelf, f'"true"^^{XSD.boolean}')]
            case [property, filler] if name in owl.RESTRICTIONS:
                return [(OWL.onProperty, self.term(property)), (owl.RESTRICTIONS[name], self.term(filler))]
            case [*properties, filler] if name in owl.RESTRICTIONS and about_data and properties:
                return [(OWL.onProperties, self.sequence(properties)), (owl.RESTRICTIONS[name], self.term(filler))]
            case [str(number), property, *fillers] if (
                name in owl.CARDINALITIES and number.isdigit() and not fillers[1:]
            ):
                return [
                    (OWL.onProperty, self.term(property)),
                    (owl.CARDINALITIES[name][len(fillers)], f'"{number}"^^{XSD.nonNegativeInteger}'),
                    *((OWL.onDataRange if about_data else OWL.onClass, self.term(filler)) for filler in fillers),
                ]
        raise MalformedError(node)

    def add(self, node: Node) -> None:
        """Add an axiom, or a part of the ontology's header. If it is malformed, nothing of it is added."""
        start = len(self.triples)
        try:
            self._add(node)
            if any(is_literal(s) or not is_iri(p) for s, p, _ in self.triples[start:]):
                raise MalformedError(node)
        except MalformedError:
            del self.triples[start:]
            raise

    def _add(self, node: Node) -> None:
        match node.name, node.arguments:
            case "Ontology", names if len(names) <= 2:
                self._ontology = self.term(names[0]) if names else self.blank()
                self.triples.append((self._ontology, RDF.type, OWL.Ontology))
                self.triples += [(self._ontology, OWL.versionIRI, self.term(version)) for version in names[1:]]
            case "Import", [str(imported)] if self._ontology:
                self.triples.append((self._ontology, OWL.imports, imported))
            case "Annotation", _ if self._ontology:
                self._annotate(self._ontology, [node])
            case _ if properties := self._axiom_node(node):
                self._annotate(self.blank(*properties), node.annotations)
            case _:
                for triple in self._main_triples(node):
                    self._state(triple, node.annotations, OWL.Axiom)

    def _axiom_node(self, node: Node) -> list[tuple[Term, Term]]:
        """The properties of the blank node that stands for an axiom, for the kinds that have one."""
        match node.name, node.arguments:
            case name, [_, _, _, *_] if name in owl.DISJOINTNESS:
                return [(RDF.type, owl.DISJOINTNESS[name][1]), (OWL.members, self.sequence(node.arguments))]
            case name, [property, source, target] if name in owl.NEGATIVE_ASSERTIONS:
                return [
                    (RDF.type, OWL.NegativePropertyAssertion),
                    (OWL.sourceIndividual, self.term(source)),
                    (OWL.assertionProperty, self.term(property)),
                    (owl.NEGATIVE_ASSERTIONS[name], self.term(target)),
                ]
            case "DLSafeRule", [Node("Body", body), Node("Head", head)]:
                typed = (RDF.type, SWRL.AtomList)
                body_list, head_list = self.sequence(body, typed), self.sequence(head, typed)
                return [(RDF.type, SWRL.Imp), (SWRL.body, body_list), (SWRL.head, head_list)]
        return []

    def _main_triples(self, node: Node) -> list[Triple]:
        term = self.term
        match node.name, node.arguments:
            case "AnnotationAssertion" | "DataPropertyAssertion" | "ObjectPropertyAssertion", [str(p), str(s), str(o)]:
                return [(term(s), p, term(o))]
            case "ObjectPropertyAssertion", [Node("ObjectInverseOf", [str(p)]), str(o), str(s)]:
                return [(term(s), p, term(o))]
            case "Declaration", [Node(kind, [str(entity)])] if kind in owl.ENTITIES:
                return [(term(entity), RDF.type, owl.ENTITIES[kind])]
            case "ClassAssertion", [expression, str(individual)]:
                return [(term(individual), RDF.type, term(expression))]
            case "SubObjectPropertyOf", [Node("ObjectPropertyChain", chain), parent]:
                return [(term(parent), OWL.propertyChainAxiom, self.sequence(chain))]
            case name, [left, right] if name in owl.BINARY_AXIOMS:
                return [(term(left), owl.BINARY_AXIOMS[name], term(right))]
            case name, [left, right] if name in owl.DISJOINTNESS:
                return [(term(left), owl.DISJOINTNESS[name][0], term(right))]
            case name, [_, _, *_] if name in owl.EQUIVALENCES:
                return [(left, owl.EQUIVALENCES[name], right) for left, right in pairwise(map(term, node.arguments))]
            case name, [property] if name in owl.CHARACTERISTICS:
                return [(term(property), RDF.type, owl.CHARACTERISTICS[name])]
            case "DisjointUnion", [str(whole), *parts]:
                return [(term(whole), OWL.disjointUnionOf, self.sequence(parts))]
            case "HasKey", [expression, Node("", objects), Node("", values)]:
                return [(term(expression), OWL.hasKey, self.sequence([*objects, *values]))]
        raise MalformedError(node)

    def _state(self, triple: Triple, annotations: Sequence[Node], kind: Term) -> None:
        self.triples.append(triple)
        if annotations:
            roles = (OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget)
            self._annotate(self.blank((RDF.type, kind), *zip(roles, triple, strict=True)), annotations)

    def _annotate(self, subject: Term, annotations: Sequence[Node]) -> None:
        for annotation in annotations:
            match annotation.arguments:
                case [str(property), str(value)] if is_iri(value) or is_literal(value) or is_blank(value):
                    self._state((subject, property, value), annotation.annotations, OWL.Annotation)
                case _:
                    raise MalformedError(annotation)


def frames_of_axioms(axioms: Iterable[Node], document: Document) -> Iterator[pl.DataFrame]:
    """The triples of an ontology's header and axioms. Malformed ones are reported to the document."""
    mapper = Mapper()
    for axiom in axioms:
        try:
            mapper.add(axiom)
        except MalformedError as error:
            document.bad(error.line or axiom.line, str(error))
        if len(mapper.triples) >= FRAME_ROWS:
            yield mapper.frame()
    yield mapper.frame()
