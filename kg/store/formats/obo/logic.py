"""OBO clauses that need class expressions or lists, and the header's declarations."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from kg.errors import InputError
from kg.store.formats.document import Document
from kg.store.formats.obo import vocabulary as obo
from kg.store.formats.owl.functional import FunctionalParser
from kg.store.formats.owl.mapping import MalformedError, Mapper
from kg.store.formats.owl.structure import Item, Node
from kg.store.terms import OBO_IN_OWL, OWL, RDF, RDFS, Term, literal

LOGICAL_TAGS = (
    *("relationship", "intersection_of", "union_of", "holds_over_chain", "equivalent_to_chain", "transitive_over"),
    *obo.CHARACTERISTIC_TAGS,
)
HEADER_TAGS = ("ontology", "data-version", "import", "idspace", "subsetdef", "synonymtypedef", "owl-axioms")

_DEFINITION = re.compile(r'(\S+)(?:\s+"(.*)")?(?:\s+(EXACT|NARROW|BROAD|RELATED))?', re.S)
_COUNTS = {"cardinality": "Exact", "minCardinality": "Min", "maxCardinality": "Max"}


@dataclass(frozen=True)
class Clause:
    line: int
    kind: str
    subject: Term
    tag: str
    value: str
    qualifiers: dict[str, str]


@dataclass
class Logic:
    """Collects `statements` (line, s, p, o), which qualifiers may annotate, and further triples in `mapper`."""

    identifiers: obo.Identifiers
    document: Document
    metadata_relations: set[Term]
    class_level_relations: set[Term]
    mapper: Mapper = field(default_factory=Mapper)
    statements: list[tuple[int, Term, Term, Term]] = field(default_factory=list)
    merged_lines: dict[int, int] = field(default_factory=dict)
    """Several lines make one definition; its statement has the first of them."""
    _operands: dict[tuple[Term, str], list[tuple[int, Item]]] = field(default_factory=lambda: defaultdict(list))
    _spoilt: set[tuple[Term, str]] = field(default_factory=set)

    def add(self, clause: Clause) -> None:
        try:
            if clause.kind == obo.HEADER:
                self._header(clause)
            elif clause.kind == "Term":
                self._term(clause)
            else:
                self._relation(clause)
        except (InputError, MalformedError) as error:
            if hasattr(error, "problem"):
                raise
            self._spoilt.add((clause.subject, clause.tag))
            self.document.bad(clause.line, f"{error}: {clause.tag}: {clause.value[:80]}")

    def finish(self) -> None:
        """State the definitions, now that all their parts are known. Half a definition would be a wrong one."""
        for (subject, tag), parts in self._operands.items():
            if (subject, tag) not in self._spoilt:
                lines, operands = zip(*parts, strict=True)
                name = "ObjectUnionOf" if tag == "union_of" else "ObjectIntersectionOf"
                self.merged_lines |= dict.fromkeys(lines, lines[0])
                self.statements.append(
                    (lines[0], subject, OWL.equivalentClass, self.mapper.term(Node(name, [*operands])))
                )

    def _state(self, clause: Clause, predicate: Term, value: Item) -> None:
        subject: Item = clause.subject
        if {"gci_relation", "gci_filler"} <= clause.qualifiers.keys():
            context = [self.identifiers.term(clause.qualifiers[key]) for key in ("gci_relation", "gci_filler")]
            subject = Node("ObjectIntersectionOf", [subject, Node("ObjectSomeValuesFrom", [*context])])
        self.statements.append((clause.line, self.mapper.term(subject), predicate, self.mapper.term(value)))

    def _term(self, clause: Clause) -> None:
        match clause.tag, [self.identifiers.term(word) for word in clause.value.split()]:
            case "relationship", [relation, target] if relation in self.metadata_relations:
                self._state(clause, relation, target)
            case "relationship", [relation, target]:
                self._state(clause, RDFS.subClassOf, self._restriction(relation, target, clause.qualifiers))
            case "intersection_of", [relation, target]:
                restriction = self._restriction(relation, target, clause.qualifiers)
                self._operands[clause.subject, clause.tag].append((clause.line, restriction))
            case "intersection_of" | "union_of", [operand]:
                self._operands[clause.subject, clause.tag].append((clause.line, operand))
            case tag, [target] if ("Term", tag) in obo.LINK_TAGS:
                self._state(clause, obo.LINK_TAGS["Term", tag], target)
            case _:
                raise InputError("a term cannot have this clause")

    def _restriction(self, relation: Term, target: Term, qualifiers: dict[str, str]) -> Node:
        some, only = Node("ObjectSomeValuesFrom", [relation, target]), Node("ObjectAllValuesFrom", [relation, target])
        if "0" in (qualifiers.get("cardinality"), qualifiers.get("maxCardinality")):
            return Node("ObjectAllValuesFrom", [relation, Node("ObjectComplementOf", [target])])
        parts = [
            Node(f"Object{name}Cardinality", [qualifiers[key], relation, target])
            for key, name in _COUNTS.items()
            if key in qualifiers
        ]
        if not parts and qualifiers.get("all_only") == "true":
            parts = [some, only] if qualifiers.get("all_some") == "true" else [only]
        if not parts:
            return Node("ObjectHasValue", [relation, target]) if relation in self.class_level_relations else some
        if not all(qualifiers.get(key, "0").isdecimal() for key in _COUNTS):
            raise InputError("a cardinality must be a whole number")
        return parts[0] if len(parts) == 1 else Node("ObjectIntersectionOf", [*parts])

    def _relation(self, clause: Clause) -> None:
        """A clause of a Typedef or an Instance."""
        match clause.tag, [self.identifiers.term(word) for word in clause.value.split()]:
            case tag, _ if tag in obo.CHARACTERISTIC_TAGS and clause.value.lower() in ("true", "false"):
                if clause.value.lower() == "true":
                    self._state(clause, RDF.type, obo.CHARACTERISTIC_TAGS[tag])
            case "relationship", [relation, target]:
                self._state(clause, relation, target)
            case "transitive_over", [other]:
                self._state(clause, OWL.propertyChainAxiom, self.mapper.sequence([clause.subject, other]))
            case "holds_over_chain" | "equivalent_to_chain", [_, _, *_] as chain:
                self._state(clause, OWL.propertyChainAxiom, self.mapper.sequence(chain))
            case "intersection_of" | "union_of", [_]:  # OWL has no such expressions for properties
                self._state(clause, OBO_IN_OWL[clause.tag], literal(clause.value))
            case _:
                raise InputError(f"a {clause.kind} cannot have this clause")

    def _header(self, clause: Clause) -> None:
        if clause.tag == "data-version":
            self._state(clause, OWL.versionIRI, self.identifiers.version(clause.value))
        elif clause.tag == "import":
            self._state(clause, OWL.imports, self.identifiers.ontology(clause.value))
        elif clause.tag == "owl-axioms":
            for axiom in FunctionalParser(self.document, {}, clause.line).axioms(clause.value):
                if axiom.name == "Ontology":
                    axiom.arguments = [clause.subject]
                self.mapper.add(axiom)
        elif clause.tag in ("subsetdef", "synonymtypedef"):
            self._define(clause)

    def _define(self, clause: Clause) -> None:
        if not (parts := _DEFINITION.fullmatch(clause.value)):
            raise InputError('expected a name and "text"')
        subject, triples = self.identifiers.term(parts[1]), self.mapper.triples
        is_subset = clause.tag == "subsetdef"
        parent = OBO_IN_OWL.SubsetProperty if is_subset else OBO_IN_OWL.SynonymTypeProperty
        self.statements.append((clause.line, subject, RDFS.subPropertyOf, parent))
        triples += [(subject, RDF.type, OWL.AnnotationProperty), (parent, RDF.type, OWL.AnnotationProperty)]
        if parts[2]:
            triples.append((subject, RDFS.comment if is_subset else RDFS.label, literal(parts[2])))
        if parts[3]:
            triples.append((subject, OBO_IN_OWL.hasScope, obo.SYNONYM_PROPERTIES[parts[3]]))
