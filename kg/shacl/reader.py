"""Reads shapes from their triples, and says what is wrong with those that are ill-formed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from kg.errors import InputError, TooLargeError
from kg.shacl import constraints as core
from kg.shacl.components import components
from kg.shacl.graph import ShapesGraph, keyword
from kg.shacl.logic import Logical, Qualified, ShapeConstraint
from kg.shacl.model import Constraint, ForeignFeatureError, Shape, ShapeError, Shapes, Skipped, Target
from kg.shacl.names import Names, counted
from kg.shacl.patterns import Pattern
from kg.shacl.targets import ClassTarget, LinkTarget, NodeTarget
from kg.shacl.vocabulary import PROPERTY_ONLY, SINGLE_VALUED, TARGETS, component_of, unknown_terms
from kg.store import terms
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDFS, SH, XSD, Term, is_iri, is_literal, lexical

if TYPE_CHECKING:
    from kg.shacl.sparql import SparqlReader

DEEPEST = 100
"""How deeply shapes may be nested, recursion aside."""
_LISTED = 10


def read_shapes(snapshot: Snapshot, *, skip_bad: bool = False, prefixes: Prefixes | None = None) -> Shapes:
    """The shapes in a snapshot. Ill-formed ones raise `ShapeError`, or with `skip_bad` are listed and left out."""
    graph = ShapesGraph(snapshot)
    reader = _Reader(graph)
    shapes, faults = reader.read_all()
    _check_depth(shapes)
    names = Names(Shapes(graph, shapes), prefixes)
    if faults and not skip_bad:
        lines = [f"  {names.shape(node)}: {reason}" for node, reason in faults[:_LISTED]]
        lines += [f"  and {len(faults) - _LISTED} more"] if len(faults) > _LISTED else []
        heading = f"{counted(len(faults), 'ill-formed shape')} (--skip-bad lists and skips such shapes):"
        raise ShapeError("\n".join([heading, *lines]))
    ill_formed = frozenset(node for node, _ in faults)
    faults += _drop_negations(shapes, ill_formed)
    skipped = tuple(Skipped(names.shape(node), reason) for node, reason in faults)
    return Shapes(graph, shapes, skipped, tuple(unknown_terms(graph, shapes, names)), ill_formed)


def _check_depth(shapes: dict[Term, Shape]) -> None:
    depths: dict[Term, int] = {}
    for group in components(shapes, lambda node: shapes[node].references):
        depth = 1 + max((depths.get(child, 0) for node in group for child in shapes[node].references), default=0)
        if depth > DEEPEST:
            raise TooLargeError(f"shapes are nested more than {DEEPEST} deep")
        depths.update(dict.fromkeys(group, depth))


def _drop_negations(shapes: dict[Term, Shape], skipped: frozenset[Term]) -> list[tuple[Term, str]]:
    """Leave out the negations of skipped shapes: a skipped shape accepts everything, so they would reject all."""
    weakened, dropped = set(skipped), []
    for group in components(shapes, lambda node: shapes[node].references) if skipped else ():
        if any(child in weakened for node in group for child in shapes[node].references):
            weakened.update(group)
            for node in group:
                unsafe = [
                    each
                    for each in shapes[node].constraints
                    if isinstance(each, ShapeConstraint) and not each.is_monotone and weakened & set(each.shapes)
                ]
                kept = tuple(each for each in shapes[node].constraints if each not in unsafe)
                shapes[node] = replace(shapes[node], constraints=kept)
                dropped += [(node, f"its {keyword(each.component)} depends on a skipped shape") for each in unsafe]
    return dropped


def _expect(parameter: Term, value: Term, holds: bool, expected: str) -> Term:
    if not holds:
        raise ShapeError(f"{keyword(parameter)} must be {expected}, not {Prefixes().shorten(value)}")
    return value


def _iri(parameter: Term, value: Term) -> Term:
    return _expect(parameter, value, is_iri(value), "an IRI")


def _integer(parameter: Term, value: Term) -> int:
    number = terms.to_python(value)
    _expect(parameter, value, terms.datatype(value) in terms.INTEGER_TYPES and isinstance(number, int), "an integer")
    _expect(parameter, value, number >= 0, "zero or more")
    return min(int(number), 2**31 - 1)


def _string(parameter: Term, value: Term) -> str:
    return lexical(_expect(parameter, value, terms.datatype(value) == XSD.string, "a string"))


def _shape(parameter: Term, value: Term) -> Term:
    return _expect(parameter, value, is_iri(value) or terms.is_blank(value), "a shape")


class _Reader:
    def __init__(self, graph: ShapesGraph) -> None:
        self.graph = graph
        self.node_shapes = graph.instances(SH.NodeShape)
        self.property_shapes = graph.instances(SH.PropertyShape)
        self.classes = graph.instances(RDFS.Class, OWL.Class, RDFS.Datatype, SH.ShapeClass)
        self.builders: dict[Term, Callable[[Term, Term, Term], Constraint | None]] = {
            SH["class"]: lambda _, parameter, value: core.Class((_iri(parameter, value),)),
            SH.datatype: lambda _, parameter, value: core.Datatype(_iri(parameter, value)),
            SH.nodeKind: self._node_kind,
            SH.pattern: self._pattern,
            SH.languageIn: self._languages,
            SH.uniqueLang: lambda node, parameter, _: core.UniqueLang() if graph.is_set(node, parameter) else None,
            SH.hasValue: lambda _, __, value: core.HasValue(value),
            SH["in"]: lambda _, parameter, value: core.In(graph.members(value, parameter)),
            SH.closed: self._closed,
            **dict.fromkeys((SH.minCount, SH.maxCount, SH.minLength, SH.maxLength), self._limit),
            **dict.fromkeys((SH.minInclusive, SH.maxInclusive, SH.minExclusive, SH.maxExclusive), self._range),
            **dict.fromkeys((SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals), self._pair),
            **dict.fromkeys((SH.node, SH.property, SH["not"], SH["and"], SH["or"], SH.xone), self._logical),
            **dict.fromkeys((SH.qualifiedMinCount, SH.qualifiedMaxCount), self._qualified),
            SH.sparql: lambda node, _, value: self.sparql.constraint(node, value),
            SH.expression: self._expression,
            SH.js: self._javascript,
        }
        self.has_components = bool(graph.subjects(SH.parameter))

    @cached_property
    def sparql(self) -> SparqlReader:
        from kg.shacl.sparql import SparqlReader  # the SPARQL parser takes time to load, and Core needs none

        return SparqlReader(self.graph)

    def read_all(self) -> tuple[dict[Term, Shape], list[tuple[Term, str]]]:
        """Every shape, and the faults. An ill-formed shape stands as one without targets or constraints."""
        graph = self.graph
        starts = [node for parameter in (*TARGETS, SH.property, SH.rule) for node in graph.subjects(parameter)]
        pending = sorted({*self.node_shapes, *self.property_shapes, *starts}, reverse=True)
        shapes: dict[Term, Shape] = {}
        faults = []
        while pending:
            node = pending.pop()
            if node not in shapes:
                try:
                    shapes[node] = self._read(node)
                except InputError as error:
                    shapes[node] = Shape(node)
                    faults.append((node, str(error)))
                pending += reversed(shapes[node].references)
        return shapes, faults

    def _read(self, node: Term) -> Shape:
        graph = self.graph
        if graph.is_set(node, SH.deactivated):
            return Shape(node)
        path_node = graph.one(node, SH.path)
        self._check_kind(node, has_path=path_node is not None)
        for parameter in SINGLE_VALUED.intersection(graph.about(node)):
            graph.one(node, parameter)
        shape = Shape(
            node,
            path=graph.path(path_node) if path_node else None,
            path_node=path_node,
            severity=_iri(SH.severity, graph.one(node, SH.severity) or SH.Violation),
            messages=tuple(
                _expect(SH.message, each, is_literal(each), "text") for each in graph.objects(node, SH.message)
            ),
            rules=tuple(rule for rule in graph.objects(node, SH.rule) if not graph.is_set(rule, SH.deactivated)),
        )
        try:
            return replace(shape, targets=tuple(self._targets(node)), constraints=tuple(self._constraints(node)))
        except ForeignFeatureError as feature:
            return replace(shape, targets=tuple(self._core_targets(node)), foreign=str(feature))

    def _check_kind(self, node: Term, *, has_path: bool) -> None:
        graph = self.graph
        if has_path:
            if node in self.node_shapes:
                raise ShapeError("it is a sh:NodeShape, but has a sh:path")
        elif node in self.property_shapes or graph.subjects(SH.property, node):
            raise ShapeError("a property shape needs a sh:path" + ("" if node in graph else "; it is not defined"))
        elif misplaced := PROPERTY_ONLY.intersection(graph.about(node)):
            raise ShapeError(f"{keyword(min(misplaced))} belongs in a property shape, and this has no sh:path")

    def _targets(self, node: Term) -> Iterator[Target]:
        yield from self._core_targets(node)
        yield from (self.sparql.target(value) for value in self.graph.objects(node, SH.target))

    def _core_targets(self, node: Term) -> Iterator[Target]:
        graph = self.graph
        if nodes := graph.objects(node, SH.targetNode):
            yield NodeTarget(tuple(nodes))
        if node in self.classes and (node in self.node_shapes or node in self.property_shapes):
            yield ClassTarget((node,))
        for value in graph.objects(node, SH.targetClass):
            yield ClassTarget((_iri(SH.targetClass, value),))
        for parameter in (SH.targetSubjectsOf, SH.targetObjectsOf):
            for value in graph.objects(node, parameter):
                yield LinkTarget(_iri(parameter, value), objects=parameter == SH.targetObjectsOf)

    def _constraints(self, node: Term) -> Iterator[Constraint]:
        for parameter, values in self.graph.about(node).items():
            if build := self.builders.get(parameter):
                yield from filter(None, (build(node, parameter, value) for value in values))
        if self.has_components:
            yield from self.sparql.components(node)

    def _node_kind(self, _: Term, parameter: Term, value: Term) -> Constraint:
        expected = "one of " + ", ".join(map(keyword, core.NODE_KINDS))
        return core.NodeKind(_expect(parameter, value, value in core.NODE_KINDS, expected))

    def _pattern(self, node: Term, parameter: Term, value: Term) -> Constraint:
        flags = self.graph.one(node, SH.flags) or '""'
        return core.Matches(Pattern(_string(parameter, value), _string(SH.flags, flags)))

    def _languages(self, _: Term, parameter: Term, value: Term) -> Constraint:
        members = self.graph.members(value, parameter)
        return core.LanguageIn(tuple(terms.literal(_string(parameter, member)) for member in members))

    def _limit(self, _: Term, parameter: Term, value: Term) -> Constraint:
        kind = core.Count if parameter in (SH.minCount, SH.maxCount) else core.Length
        return kind(component_of(parameter), _integer(parameter, value))

    def _range(self, _: Term, parameter: Term, value: Term) -> Constraint:
        return core.Range(component_of(parameter), _expect(parameter, value, is_literal(value), "a literal"))

    def _pair(self, _: Term, parameter: Term, value: Term) -> Constraint:
        return core.PropertyPair(component_of(parameter), _iri(parameter, value))

    def _closed(self, node: Term, parameter: Term, _: Term) -> Constraint | None:
        graph = self.graph
        if not graph.is_set(node, parameter):
            return None
        allowed = [path for each in graph.objects(node, SH.property) for path in graph.objects(each, SH.path)]
        if ignored := graph.one(node, SH.ignoredProperties):
            allowed += [_iri(SH.ignoredProperties, each) for each in graph.members(ignored, SH.ignoredProperties)]
        return core.Closed(tuple(sorted(set(filter(is_iri, allowed)))))

    def _logical(self, _: Term, parameter: Term, value: Term) -> Constraint:
        listed = parameter in (SH["and"], SH["or"], SH.xone)
        shapes = tuple(
            _shape(parameter, each) for each in (self.graph.members(value, parameter) if listed else [value])
        )
        bounds = {SH["not"]: (0, 0), SH["or"]: (1, len(shapes)), SH.xone: (1, 1)}
        return Logical(component_of(parameter), shapes, *bounds.get(parameter, (len(shapes), len(shapes))))

    def _qualified(self, node: Term, parameter: Term, value: Term) -> Constraint | None:
        graph = self.graph
        shape = graph.one(node, SH.qualifiedValueShape)
        if shape is None:
            return None
        shapes = [_shape(SH.qualifiedValueShape, shape)]
        if graph.is_set(node, SH.qualifiedValueShapesDisjoint):
            siblings = [
                each for parent in graph.subjects(SH.property, node) for each in graph.objects(parent, SH.property)
            ]
            shapes += [each for sibling in siblings for each in graph.objects(sibling, SH.qualifiedValueShape)]
        return Qualified(component_of(parameter), tuple(dict.fromkeys(shapes)), _integer(parameter, value))

    def _expression(self, *_: Term) -> Constraint:
        raise ForeignFeatureError("sh:expression")

    def _javascript(self, *_: Term) -> Constraint:
        raise ShapeError("sh:js is not supported: no JavaScript is run")
