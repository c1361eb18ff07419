"""OWL axioms as OBO clauses, wherever a clause reads back as exactly that axiom."""

import re
from collections.abc import Mapping
from contextlib import suppress

from kg.errors import InputError
from kg.store import terms
from kg.store.formats.obo import vocabulary as obo
from kg.store.formats.obo.logic import HEADER_TAGS, LOGICAL_TAGS
from kg.store.formats.owl import structure as owl
from kg.store.formats.owl.structure import Item, Node
from kg.store.terms import OBO, OBO_IN_OWL, RDFS, XSD, Term

type Line = tuple[str, str]
"""A tag and what follows it."""

_TAGS = {property: tag for tag, property in obo.TAG_PROPERTIES.items() if tag != "remark"}
_SCOPES = {property: scope for scope, property in obo.SYNONYM_PROPERTIES.items()}
_CHARACTERISTICS = {kind: tag for tag, kind in obo.CHARACTERISTIC_TAGS.items()}
_LINKS = {(kind, predicate): tag for (kind, tag), predicate in obo.LINK_TAGS.items()}
_PREDICATES = owl.BINARY_AXIOMS | owl.EQUIVALENCES | {name: pair[0] for name, pair in owl.DISJOINTNESS.items()}
_PLAIN_TAGS = {*obo.BOOLEAN_TAGS, "id", "created_by", "creation_date", "consider"}
_NOT_HEADER_ANNOTATIONS = {*HEADER_TAGS, *LOGICAL_TAGS, *obo.TAG_PROPERTIES, "synonym", "property_value"}
_COUNTS = {
    "ObjectExactCardinality": "cardinality",
    "ObjectMinCardinality": "minCardinality",
    "ObjectMaxCardinality": "maxCardinality",
}
_IN_QUOTES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"})
_BARE = _IN_QUOTES | str.maketrans({"!": "\\!", "{": "\\{", "}": "\\}"})
_IN_LIST = _BARE | str.maketrans({",": "\\,", "]": "\\]"})


class NoClauseError(Exception):
    """An axiom that OBO has no exact clause for."""


def _text(term: Item) -> str:
    if not (isinstance(term, str) and term.endswith('"')):
        raise NoClauseError
    return terms.lexical(term)


def quoted(term: Item) -> str:
    return f'"{_text(term).translate(_IN_QUOTES)}"'


def bare(term: Item, escapes: Mapping[int, str] = _BARE) -> str:
    if not (text := _text(term)) or (escapes is _IN_LIST and text != text.strip()):
        raise NoClauseError
    return re.sub(r"^ | \Z", r"\\W", text.translate(escapes))


class Speller:
    """`idspaces` collects the prefixes that the clauses need."""

    def __init__(self, identifiers: obo.Identifiers, labels: Mapping[Term, str]) -> None:
        self.identifiers = identifiers
        self.idspaces: dict[str, str] = {}
        self.ids: dict[Term, str] = {}
        self._labels = labels
        self._spaces = sorted(identifiers.idspaces.items(), key=lambda space: (-len(space[1]), space[0]))

    def id(self, term: Item) -> str:
        if not (isinstance(term, str) and terms.is_iri(term)):
            raise NoClauseError
        if term not in self.ids:
            self.ids[term] = self._shortest(term)
        return self.ids[term]

    def _shortest(self, term: Term) -> str:
        iri = term[1:-1]
        local = iri.removeprefix(str(OBO))
        candidates = [
            *(re.findall(r"^[\w.-]+$", iri.removeprefix(self.identifiers.local_namespace))),
            *(f"{a}:{b}" for a, b in re.findall(r"^([A-Za-z]\w*)#?_([\w.-]+)$", local)),
            *(f"{name}:{iri[len(space) :]}" for name, space in self._spaces if iri.startswith(space) and iri != space),
            iri,
        ]
        for candidate in candidates:
            with suppress(InputError):
                if self.identifiers.term(candidate) == term:
                    if (prefix := candidate.partition(":")[0]) in self.identifiers.idspaces and prefix != "xsd":
                        self.idspaces[prefix] = self.identifiers.idspaces[prefix]
                    return candidate
        raise NoClauseError

    def qualifiers(self, annotations: list[Node], logical: Mapping[str, str] | None = None) -> str:
        pairs = [f'{key}="{value}"' for key, value in (logical or {}).items()]
        for annotation in annotations:
            property, value = annotation.arguments
            assert isinstance(property, str)
            key = _TAGS.get(property) or (property[len(str(OBO_IN_OWL)) + 1 : -1] if property in OBO_IN_OWL else "")
            key = key or (name if ":" in (name := self.id(property)) else property[1:-1])
            is_exact = re.fullmatch(r'[^\s=,{}"]+', key) and self.identifiers.property(key) == property
            if annotation.annotations or not is_exact or key in obo.LOGICAL_QUALIFIERS:
                raise NoClauseError
            pairs.append(f"{key}={quoted(value)}")
        return f" {{{', '.join(sorted(pairs))}}}" if pairs else ""

    def annotation(self, kind: str, property: Term, value: Term, annotations: list[Node]) -> Line:
        """The clause of an annotation: its own tag if it has one that fits, else property_value."""
        with suppress(NoClauseError):
            return self._tagged(kind, property, value, annotations)
        if terms.is_iri(value):
            text = self.id(value)
        elif terms.is_literal(value) and not terms.language(value):
            text = f"{quoted(value[: value.rindex(chr(34)) + 1])} {self.id(terms.datatype(value) or '')}"
        else:
            raise NoClauseError
        return "property_value", f"{self.id(property)} {text}{self.qualifiers(annotations)}"

    def _tagged(self, kind: str, property: Term, value: Term, annotations: list[Node]) -> Line:
        local = property[len(str(OBO_IN_OWL)) + 1 : -1] if property in OBO_IN_OWL else ""
        tag = "synonym" if property in _SCOPES else _TAGS.get(property, "")
        if kind == obo.HEADER:
            is_free = re.fullmatch(r"[a-z][a-z_-]*", local) and local not in _NOT_HEADER_ANNOTATIONS
            tag = {"comment": "remark", "format-version": tag}.get(tag, local if is_free else "")
        elif local in _PLAIN_TAGS - {"id", *obo.TAG_PROPERTIES}:
            tag = local
        rest = list(annotations)

        def taken(wanted: Term, limit: int | None = None) -> list[Item]:
            found = [note for note in rest if note.arguments[0] == wanted and not note.annotations][:limit]
            rest[:] = [note for note in rest if note not in found]
            return [note.arguments[1] for note in found]

        if tag in obo.QUOTED_TAGS:
            scope = [_SCOPES[property], *map(self.id, taken(OBO_IN_OWL.hasSynonymType, 1))] if tag == "synonym" else []
            xrefs = ", ".join(sorted(bare(xref, _IN_LIST) for xref in taken(OBO_IN_OWL.hasDbXref)))
            text = " ".join([quoted(value), *scope, f"[{xrefs}]"])
        elif tag == "xref":
            text = " ".join([bare(value), *map(quoted, taken(RDFS.label, 1))])
        elif tag in obo.REFERENCE_TAGS:
            text = self.id(value)
        elif tag in obo.BOOLEAN_TAGS and value in (obo.TRUE, f'"false"^^{XSD.boolean}'):
            text = terms.lexical(value)
        elif tag and tag not in obo.BOOLEAN_TAGS:
            text = bare(value)
        else:
            raise NoClauseError
        return tag, text + self.qualifiers(rest)

    def logical(self, kind: str, axiom: Node) -> list[Line]:
        """The clauses of a logical axiom about the subject of a stanza."""
        notes = axiom.annotations
        match kind, axiom.name, axiom.arguments:
            case "Term", "SubClassOf", [str(), parent]:
                return [self._parent(parent, notes, {})]
            case "Term", "SubClassOf", [Node(_, [_, Node(_, [relation, filler])]), parent]:
                return [self._parent(parent, notes, {"gci_relation": self.id(relation), "gci_filler": self.id(filler)})]
            case "Term", "EquivalentClasses", [_, Node("ObjectIntersectionOf", operands)]:
                return [
                    ("intersection_of", self._parent(operand, [] if at else notes, {})[1])
                    for at, operand in enumerate(operands)
                ]
            case "Term", "EquivalentClasses", [_, Node("ObjectUnionOf", operands)]:
                return [("union_of", self._link([operand], [] if at else notes)) for at, operand in enumerate(operands)]
            case "Typedef", "SubObjectPropertyOf", [Node("ObjectPropertyChain", chain), parent]:
                if len(chain) == 2 and chain[0] == parent:
                    return [("transitive_over", self._link(chain[1:], notes))]
                return [("holds_over_chain", self._link(chain, notes))]
            case "Typedef", name, [_] if owl.CHARACTERISTICS.get(name) in _CHARACTERISTICS:
                return [(_CHARACTERISTICS[owl.CHARACTERISTICS[name]], "true" + self.qualifiers(notes))]
            case "Instance", "ClassAssertion", [parent, _]:
                return [("instance_of", self._link([parent], notes))]
            case "Instance", "ObjectPropertyAssertion", [relation, _, target]:
                return [("relationship", self._link([relation, target], notes))]
            case _, name, [_, target] if (kind, _PREDICATES.get(name)) in _LINKS:
                return [(_LINKS[kind, _PREDICATES[name]], self._link([target], notes))]
        raise NoClauseError

    def _parent(self, parent: Item, notes: list[Node], logical: dict[str, str]) -> Line:
        match parent:
            case str():
                return "is_a", self._link([parent], notes, logical)
            case Node("ObjectSomeValuesFrom", pair):
                return "relationship", self._link(pair, notes, logical)
            case Node("ObjectAllValuesFrom", [relation, Node("ObjectComplementOf", [filler])]):
                return "relationship", self._link([relation, filler], notes, logical | {"cardinality": "0"})
            case Node("ObjectAllValuesFrom", pair):
                return "relationship", self._link(pair, notes, logical | {"all_only": "true"})
            case Node(name, [str(number), relation, filler]) if name in _COUNTS and number != "0":
                return "relationship", self._link([relation, filler], notes, logical | {_COUNTS[name]: number})
        raise NoClauseError

    def _link(self, targets: list[Item], notes: list[Node], logical: dict[str, str] | None = None) -> str:
        text = " ".join(map(self.id, targets)) + self.qualifiers(notes, logical)
        label = self._labels.get(str(targets[-1]))
        return f"{text} ! {label}" if label else text
