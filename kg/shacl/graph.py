"""The triples that make up shapes, taken out of a snapshot that may hold any amount of other data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import polars as pl

from kg.shacl.components import components
from kg.shacl.model import ShapeError
from kg.store import paths
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SH, Term, from_python, is_blank, is_iri, local_name, to_python

type Triple = tuple[Term, Term, Term]

_REPEATS: dict[Term, type[paths.Inverse | paths.ZeroOrMore | paths.OneOrMore | paths.ZeroOrOne]] = {
    SH.inversePath: paths.Inverse,
    SH.zeroOrMorePath: paths.ZeroOrMore,
    SH.oneOrMorePath: paths.OneOrMore,
    SH.zeroOrOnePath: paths.ZeroOrOne,
}
_LARGEST_PATH = 200


def keyword(term: Term) -> str:
    """A SHACL term as people write it."""
    return f"sh:{local_name(term)}" if term in SH else term


class ShapesGraph:
    """A small graph held as dictionaries, with the lists and paths of SHACL's syntax."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._about: dict[Term, dict[Term, list[Term]]] = {}
        self._subjects: dict[Term, dict[Term, list[Term]]] = defaultdict(dict)
        used = {snapshot.terms.term(id) for id in snapshot.predicates()}
        vocabulary = [term for term in used if term in SH]
        self._take(snapshot, None, vocabulary)
        if any("shapesGraph" in query for query in (*self.values_of(SH.select), *self.values_of(SH.ask))):
            # Such a query may read anything that stands beside the shapes.
            self._take(snapshot.only(snapshot.match(p=snapshot.terms.ids(vocabulary))["g"].unique()), None, used)
        declared = snapshot.triples(p=RDF.type, o=snapshot.terms.ids([SH.NodeShape, SH.PropertyShape]))
        if not self._about and declared.is_empty():
            return
        self._take(snapshot, None, [RDF.first, RDF.rest, OWL.imports])
        stated = snapshot.terms.ids({*self._about, *self.values_of(SH.target)})
        if self.parameters:
            stated = pl.concat([stated, snapshot.terms.ids(value for *_, value in self)])
        self._take(snapshot, pl.concat([stated, declared["s"]]), [RDF.type, *self.parameters])
        kinds = snapshot.terms.ids(self.values_of(RDF.type))
        self._take(snapshot, paths.evaluate(snapshot, paths.ZeroOrMore(RDFS.subClassOf), kinds)["o"], [RDFS.subClassOf])

    def _take(self, snapshot: Snapshot, subjects: pl.Series | None, predicates: Iterable[Term]) -> None:
        wanted = snapshot.terms.ids(term for term in predicates if term not in self._subjects)
        found = snapshot.decode(snapshot.triples(subjects, wanted))
        for subject, predicate, value in found.sort("s", "p", "o").iter_rows():
            self._about.setdefault(subject, {}).setdefault(predicate, []).append(value)
            self._subjects[predicate].setdefault(value, []).append(subject)

    def __contains__(self, node: Term) -> bool:
        return node in self._about

    def __iter__(self) -> Iterator[Triple]:
        return ((s, p, o) for s, about in self._about.items() for p, objects in about.items() for o in objects)

    def about(self, node: Term) -> dict[Term, list[Term]]:
        return self._about.get(node, {})

    def objects(self, node: Term, predicate: Term) -> list[Term]:
        return self.about(node).get(predicate, [])

    def values_of(self, predicate: Term) -> list[Term]:
        """The objects of a predicate, whatever the subject."""
        return list(self._subjects.get(predicate, ()))

    def subjects(self, predicate: Term, value: Term | None = None) -> list[Term]:
        found = self._subjects.get(predicate, {})
        return found.get(value, []) if value else list(dict.fromkeys(s for each in found.values() for s in each))

    def one(self, node: Term, predicate: Term) -> Term | None:
        """The value of a property that may have only one."""
        found = self.objects(node, predicate)
        if len(found) > 1:
            raise ShapeError(f"{keyword(predicate)} has {len(found)} values, but may have only one")
        return found[0] if found else None

    def is_set(self, node: Term, predicate: Term) -> bool:
        """Whether a switch is on. The specification names the term `true`, and no other spelling of it."""
        value = self.one(node, predicate)
        if value is not None and not isinstance(to_python(value), bool):
            raise ShapeError(f"{keyword(predicate)} must be true or false, not {value}")
        return value == from_python(True)

    def instances(self, *classes: Term) -> set[Term]:
        """The SHACL instances of any of the classes."""
        below = components(classes, lambda name: self.subjects(RDFS.subClassOf, name))
        return {node for group in below for name in group for node in self.subjects(RDF.type, name)}

    def members(self, head: Term, predicate: Term) -> tuple[Term, ...]:
        """The members of the list that is a value of `predicate`."""
        cells: dict[Term, Term] = {}
        while head != RDF.nil:
            first, rest = self.objects(head, RDF.first), self.objects(head, RDF.rest)
            if len(first) != 1 or len(rest) != 1 or head in cells:
                raise ShapeError(f"the value of {keyword(predicate)} is not a well-formed list, such as ( a b )")
            cells[head], head = first[0], rest[0]
        return tuple(cells.values())

    def path(self, node: Term) -> paths.Path:
        """The property path that a node stands for."""
        budget = iter(range(_LARGEST_PATH))

        def several(head: Term, predicate: Term) -> tuple[paths.Path, ...]:
            members = self.members(head, predicate)
            if len(members) < 2:
                raise ShapeError(f"the list under {keyword(predicate)} needs at least two members")
            return tuple(map(read, members))

        def read(node: Term) -> paths.Path:
            if next(budget, None) is None:
                raise ShapeError(f"sh:path contains itself, or has more than {_LARGEST_PATH} parts")
            if is_iri(node) and node != RDF.nil:
                return node
            if self.objects(node, RDF.first):
                return paths.Sequence(several(node, SH.path))
            forms = [(form, value) for form in (*_REPEATS, SH.alternativePath) for value in self.objects(node, form)]
            if len(forms) != 1:
                raise ShapeError("sh:path is not an IRI or a well-formed property path")
            ((form, value),) = forms
            return _REPEATS[form](read(value)) if form in _REPEATS else paths.Alternative(several(value, form))

        return read(node)

    def closure(self, node: Term) -> list[Triple]:
        """The triples that spell out a blank node, and the blank nodes under it."""

        def blanks(node: Term) -> list[Term]:
            return [value for values in self.about(node).values() for value in values if is_blank(value)]

        nodes = [each for group in components([node] if is_blank(node) else [], blanks) for each in group]
        return [(s, p, o) for s in nodes for p, values in self.about(s).items() for o in values]

    @cached_property
    def owners(self) -> dict[Term, tuple[Term, Term]]:
        """For each blank node, a subject and predicate that have it as their value."""
        return {o: (s, p) for s, p, o in self if is_blank(o)}

    @cached_property
    def parameters(self) -> frozenset[Term]:
        """The properties that the shapes declare as parameters of their own components, targets and functions."""
        return frozenset(path for node in self.values_of(SH.parameter) for path in self.objects(node, SH.path))

    @cached_property
    def nodes(self) -> pl.Series:
        """The terms of which a new statement can matter: all but those that are only the values of constraints."""
        plain = (SH.targetClass, SH["class"], SH.targetNode, SH.hasValue, RDF.first)
        ends = {value for _, predicate, value in self if predicate not in plain}
        return pl.Series(list(ends.union(self._about)), dtype=pl.String)
