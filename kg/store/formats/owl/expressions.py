"""Class expressions, data ranges and lists, read back from their triples."""

from collections import defaultdict

import polars as pl

from kg.store import terms
from kg.store.formats.owl import structure as owl
from kg.store.formats.owl.mapping import Triple
from kg.store.formats.owl.structure import SWRL, Item, Node
from kg.store.terms import OWL, RDF, RDFS, XSD, Term

type Description = dict[Term, list[Term]]

_STRUCTURAL = {
    *(RDF.first, RDF.rest, OWL.onProperty, OWL.onProperties, OWL.onDatatype, OWL.inverseOf, OWL.members),
    *(OWL.distinctMembers, OWL.annotatedSource, OWL.sourceIndividual, SWRL.body, SWRL.argument1, SWRL.builtin),
    *(predicate for _, predicate in (*owl.CONNECTIVES.values(), *owl.COMPLEMENTS.values())),
}
_MAX_AXIOM_TRIPLES = 1_000_000  # shared expressions are written out each time, which can grow exponentially
_CONNECTIVES = {parts: name for name, parts in owl.CONNECTIVES.items()}
_COMPLEMENTS = {predicate: name for name, (_, predicate) in owl.COMPLEMENTS.items()}
_ATOMS = {kind: (name, roles) for name, (kind, roles) in owl.ATOMS.items()}


class NotOwlError(Exception):
    """Triples that stand for no OWL construct."""


class Expressions:
    """Reads constructs from blank nodes. `used` collects the triples that they account for."""

    def __init__(self, triples: pl.DataFrame) -> None:
        self.blanks: dict[Term, Description] = defaultdict(lambda: defaultdict(list))
        for s, p, o in triples.filter(pl.col("s").str.starts_with("_:")).iter_rows():
            self.blanks[s][p].append(o)
        self.typed: dict[Term, set[Term]] = defaultdict(set)
        for s, _, o in triples.filter(pl.col("p") == RDF.type).iter_rows():
            self.typed[o].add(s)
        self.used: list[Triple] = []
        self._open: set[Term] = set()

    def is_structural(self, term: Term) -> bool:
        """Whether a term is a blank node that stands for a construct, and not for an individual."""
        return term in self.blanks and not _STRUCTURAL.isdisjoint(self.blanks[term])

    def is_data_range(self, term: Term) -> bool:
        return term in XSD or term in RDF or term == RDFS.Literal or term in self.typed[RDFS.Datatype]

    def property_sort(self, term: Term) -> str:
        """`Object`, `Data` or `Annotation` as the property is declared; empty if it is not."""
        for sort in ("Object", "Data", "Annotation"):
            if term in self.typed[owl.ENTITIES[f"{sort}Property"]]:
                return sort
        return ""

    def take(self, node: Term, predicate: Term) -> Term:
        """The one value of a blank node's property."""
        values = self.blanks[node].get(predicate, []) if node in self.blanks else []
        if len(values) != 1:
            raise NotOwlError
        self.used.append((node, predicate, values[0]))
        return values[0]

    def members(self, cell: Term) -> list[Term]:
        members: dict[Term, Term] = {}
        while cell != RDF.nil:
            if cell in members:
                raise NotOwlError
            self.used += [(cell, RDF.type, RDF.List), (cell, RDF.type, SWRL.AtomList)]
            members[cell], cell = self.take(cell, RDF.first), self.take(cell, RDF.rest)
        return list(members.values())

    def items(self, cell: Term, least: int = 0) -> list[Item]:
        if len(members := self.members(cell)) < least:
            raise NotOwlError
        return [self.item(member) for member in members]

    def value(self, term: Term) -> Term:
        """A term that functional syntax can spell: an IRI, an individual or a literal."""
        if self.is_structural(term) or terms.is_triple(term) or term.endswith(("--ltr", "--rtl")):
            raise NotOwlError
        return term

    def item(self, term: Term) -> Item:
        if not self.is_structural(term):
            return self.value(term)
        if term in self._open or len(self._open) >= owl.MAX_DEPTH - 2 or len(self.used) > _MAX_AXIOM_TRIPLES:
            raise NotOwlError
        self._open.add(term)
        try:
            self.used += [(term, RDF.type, kind) for kind in (OWL.Class, RDFS.Datatype, OWL.Restriction)]
            return self._expression(term, self.blanks[term])
        finally:
            self._open.remove(term)

    def _expression(self, node: Term, description: Description) -> Node:
        kind = RDFS.Datatype if node in self.typed[RDFS.Datatype] else OWL.Class
        for predicate in description:
            if (kind, predicate) in _CONNECTIVES:
                return Node(_CONNECTIVES[kind, predicate], self.items(self.take(node, predicate), 1))
            if predicate in _COMPLEMENTS:
                return Node(_COMPLEMENTS[predicate], [self.item(self.take(node, predicate))])
        if OWL.inverseOf in description:
            return Node("ObjectInverseOf", [self.value(self.take(node, OWL.inverseOf))])
        if OWL.onDatatype in description:
            facets = [
                self.value(term)
                for limit in self.members(self.take(node, OWL.withRestrictions))
                for facet in self.blanks.get(limit, ())
                for term in (facet, self.take(limit, facet))
            ]
            return Node("DatatypeRestriction", [self.value(self.take(node, OWL.onDatatype)), *facets])
        return self._restriction(node, description)

    def _restriction(self, node: Term, description: Description) -> Node:
        if OWL.onProperties in description:
            properties, sort = self.items(self.take(node, OWL.onProperties), 2), "Data"
        else:
            property = self.take(node, OWL.onProperty)
            properties, sort = [self.item(property)], "Data" if self.property_sort(property) == "Data" else "Object"
        for name, predicate in owl.RESTRICTIONS.items():
            if predicate in description:
                filler = self.take(node, predicate)
                sort = "Data" if terms.is_literal(filler) or self.is_data_range(filler) else sort
                return Node(sort + name, [*properties, self.item(filler)])
        for name, (plain, qualified) in owl.CARDINALITIES.items():
            if plain in description:
                return Node(sort + name, [self._number(node, plain), *properties])
            if qualified in description:
                sort, role = ("Data", OWL.onDataRange) if OWL.onDataRange in description else ("Object", OWL.onClass)
                return Node(sort + name, [self._number(node, qualified), *properties, self.item(self.take(node, role))])
        if terms.to_python(self.take(node, OWL.hasSelf)) is not True:
            raise NotOwlError
        return Node("ObjectHasSelf", properties)

    def _number(self, node: Term, predicate: Term) -> str:
        digits = terms.lexical(self.take(node, predicate))
        if not (digits.isascii() and digits.isdigit()):
            raise NotOwlError
        return digits

    def atom(self, node: Term) -> Node:
        """An atom of a SWRL rule."""
        kind = self.take(node, RDF.type)
        if kind == SWRL.BuiltinAtom:
            name, parts = "BuiltInAtom", [self.take(node, SWRL.builtin), *self.members(self.take(node, SWRL.arguments))]
        elif kind in _ATOMS:
            name, parts = _ATOMS[kind][0], [self.take(node, role) for role in _ATOMS[kind][1]]
        else:
            raise NotOwlError
        variables = self.typed[SWRL.Variable].intersection(parts)
        self.used += [(variable, RDF.type, SWRL.Variable) for variable in variables]
        return Node(name, [Node("Variable", [part]) if part in variables else self.item(part) for part in parts])
