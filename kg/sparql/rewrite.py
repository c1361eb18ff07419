"""Rewrites a SELECT or ASK query into one on which Oxigraph gives the specification's answer."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

import polars as pl

from kg.sparql import marks, tree
from kg.sparql.expressions import Expressions, balanced, call, constant, has_blank
from kg.sparql.functions import FUNCTION
from kg.sparql.routes import spelt_out
from kg.sparql.scope import Scope
from kg.sparql.tree import Bind, Filter, Graph, Group, Pattern, Query, Triple, Union, Values, is_variable
from kg.store import paths
from kg.store.terms import Term, is_iri, literal

_NOTHING = Group((Filter(call("BOUND", f"{tree.HIDDEN}never")),))
# Last in a COALESCE, this tells Oxigraph that the variable is always bound, which it must know to join on it.
_ALWAYS = "<urn:ontoloom:unreached>"


def may_be_empty(path: paths.Path) -> bool:
    """Whether a path can match without taking a step."""
    match path:
        case paths.Inverse(inner) | paths.OneOrMore(inner):
            return may_be_empty(inner)
        case paths.Sequence(steps):
            return all(map(may_be_empty, steps))
        case paths.Alternative(branches):
            return any(map(may_be_empty, branches))
    return isinstance(path, paths.ZeroOrMore | paths.ZeroOrOne)


def _union(branches: list[Group]) -> Group:
    return balanced(branches, lambda some: Group((Union(some),))) if branches else _NOTHING


def _labels_blank_node(node: object) -> bool:
    return any(isinstance(item, tree.Call) and item.name == "BNODE" and item.arguments for item in tree.walk(node))


class Rewriter:
    """The rewriting of one query for one index."""

    def __init__(self, query: Query, scope: Scope, marked_predicates: Collection[Term], *, partial: bool) -> None:
        """A `partial` index holds only the triples that the query's patterns match."""
        self._whole, self._scope, self._partial = query, scope, partial
        self._expressions = Expressions(query, marked_predicates, self.group)
        self._numbers = count()
        self._in_graph = False

    def query(self, query: Query) -> Query:
        where, expressions = self.group(query.where), self._expressions
        if query.values and _holds_blank(query.values):
            where, query = Group((where, self._values(query.values))), replace(query, values=None)
        values = query.values and self._marked_values(query.values)
        if not (query.group_by or query.having or query.order_by or Bind in map(type, query.projection)):
            return replace(query, where=where, values=values, dataset=None)
        if tree.Aggregate("COUNT", None, distinct=True) in tree.walk((query.projection, query.having, query.order_by)):
            where = Group((Query("SELECT", where, tree.visible(query.where)),))
        if _labels_blank_node(query.projection) and not tree.is_grouped(query):
            where = Group((where, self._name_solutions()))
        rewritten = replace(
            query,
            where=where,
            values=values,
            dataset=None,
            projection=tuple(map(self._term, query.projection)),
            group_by=tuple(map(self._term, query.group_by)),
            having=tuple(map(expressions.value, query.having)),
            order_by=tuple(tree.Order(expressions.value(key.expression), key.descending) for key in query.order_by),
        )
        expressions.solution = call("STRUUID")
        return rewritten

    def group(self, group: Group) -> Group:
        outer, self._expressions.solution = self._expressions.solution, call("STRUUID")
        parts: list[Pattern] = []
        for part in group.parts:
            if not isinstance(part, Bind | Filter):
                self._expressions.solution = call("STRUUID")
            elif not is_variable(self._expressions.solution) and isinstance(part, Bind) and _labels_blank_node(part):
                parts.append(self._name_solutions())
            parts += self._triple(part) if isinstance(part, Triple) else [self._pattern(part)]
        self._expressions.solution = outer
        return Group(tuple(parts))

    def _pattern(self, pattern: Pattern) -> Pattern:
        match pattern:
            case Filter(expression):
                return Filter(self._expressions.value(expression))
            case Bind(expression, variable):
                return Bind(self._expressions.term(expression), variable)
            case Group():
                return self.group(pattern)
            case tree.Optional(inner) | tree.Minus(inner):
                return type(pattern)(self.group(inner))
            case Union(branches):
                return _union([self.group(branch) for branch in branches])
            case Graph(name, inner):
                return self._graph(name, inner)
            case Values():
                return self._values(pattern)
            case Query():
                return self.query(pattern)
        raise TypeError(f"{type(pattern).__name__} must be resolved before a query reaches Oxigraph")

    def _term(self, item: Any) -> Any:
        return self._pattern(item) if isinstance(item, Bind) else self._expressions.term(item)

    def _fresh(self) -> str:
        return f"{tree.HIDDEN}r{next(self._numbers)}"

    def _name_solutions(self) -> Bind:
        """BNODE("label") is one new node for each solution, never the stored node of that label."""
        name = self._expressions.solution = self._fresh()
        return Bind(call("STRUUID"), name)

    # Constants

    def _marked_values(self, values: Values) -> Values:
        cells = (pl.Series(column, dtype=pl.String) for column in zip(*values.rows, strict=True))
        rows = tuple(zip(*(marks.marked_column(column).to_list() for column in cells), strict=True))
        return Values(values.variables, rows or values.rows)

    def _values(self, values: Values) -> Pattern:
        """A blank node cannot be written in VALUES, so a column with one travels as text."""
        values = self._marked_values(values)
        if not _holds_blank(values):
            return values
        columns: dict[str, tuple[Term | None, ...]] = {}
        bindings = []
        for variable, cells in zip(values.variables, zip(*values.rows, strict=True), strict=True):
            if not any(cell and has_blank(cell) for cell in cells):
                columns[variable] = cells
                continue
            plain, text = self._fresh(), self._fresh()
            columns[plain] = tuple(None if cell and has_blank(cell) else cell for cell in cells)
            columns[text] = tuple(literal(cell) if cell and has_blank(cell) else None for cell in cells)
            last = [] if None in cells else [_ALWAYS]
            bindings.append(Bind(call("COALESCE", plain, call(FUNCTION.constant, text), *last), variable))
        return Group((Values(tuple(columns), tuple(zip(*columns.values(), strict=True))), *bindings))

    def _node(self, node: tree.Term, parts: list[Pattern]) -> tree.Term:
        if isinstance(node, tree.TripleTerm):
            return tree.TripleTerm(*(self._node(part, parts) for part in (node.subject, node.predicate, node.object)))
        if not has_blank(node):
            return marks.marked(node)
        variable = self._fresh()
        parts.append(Group((Bind(call("COALESCE", constant(node), _ALWAYS), variable),)))
        return variable

    # Paths

    def _triple(self, triple: Triple) -> list[Pattern]:
        if (routes := spelt_out(triple, self._fresh)) != [triple]:
            return list(self.group(Group(tuple(routes))).parts)
        subject, path, value = triple.subject, triple.predicate, triple.object
        if isinstance(path, str) and path[0] != "?" and not is_iri(path):
            return [_NOTHING]
        parts: list[Pattern] = []
        parts.append(Triple(self._node(subject, parts), path, self._node(value, parts)))
        return self._with_empty_path(subject, value, parts) if may_be_empty(path) else parts

    def _with_empty_path(self, subject: tree.Term, value: tree.Term, parts: list[Pattern]) -> list[Pattern]:
        """A constant reaches itself in no steps even if the graph lacks it, which Oxigraph overlooks."""
        start, end = (value, subject) if is_variable(subject) else (subject, value)
        if not isinstance(start, str) or not isinstance(end, str) or is_variable(start):
            return parts
        if not is_variable(end):
            return [Group()] if start == end else parts
        if not (self._partial or self._in_graph) and self._scope.has_node(start):
            return parts
        further = Group((*parts, Filter(call("!", call("SAMETERM", end, constant(start))))))
        return [Union((Group((self._values(Values((end,), ((start,),))),)), further))]

    # Graphs

    @cached_property
    def _written(self) -> set[str]:
        return {node for node in tree.walk(self._whole) if isinstance(node, str)}

    def _graph(self, name: str, pattern: Group) -> Pattern:
        outer, self._in_graph = self._in_graph, True
        inner, self._in_graph = self.group(pattern), outer
        if not is_variable(name):
            return self._in_one_graph(name, inner) if self._scope.has_graph(name) else _NOTHING
        unlisted = [graph for graph in sorted(self._scope.aside) if graph not in self._written]
        if binds_graph_everywhere(name, pattern):
            matched = Graph(name, inner)
            return Group((matched, Filter(call("NOT IN", name, *unlisted)))) if unlisted else matched
        # Oxigraph hands the variable to each triple pattern, which is wrong here: match graph by graph instead.
        graphs = [graph for graph in self._scope.graph_names if graph not in unlisted]
        branches = ((self._in_one_graph(graph, inner), self._values(Values((name,), ((graph,),)))) for graph in graphs)
        return _union(list(map(Group, branches)))

    def _in_one_graph(self, graph: Term, pattern: Group) -> Pattern:
        parts: list[Pattern] = []
        matched = Graph(str(self._node(graph, parts)), pattern)
        return Group((*parts, matched)) if parts else matched


def _holds_blank(values: Values) -> bool:
    return any(has_blank(cell) for row in values.rows for cell in row if cell and "_:" in cell)


def binds_graph_everywhere(variable: str, pattern: Group) -> bool:
    """Whether `GRAPH ?g { pattern }` means the same as giving ?g to each triple pattern in it."""
    if not pattern.parts:
        return True
    if variable in tree.walk(tuple(part for part in pattern.parts if not isinstance(part, Triple))):
        return False
    for node in tree.walk(pattern):
        if isinstance(node, Query | tree.Minus | Graph) or (isinstance(node, Triple) and may_be_empty(node.predicate)):
            return False
        if isinstance(node, Group) and not _starts_from_triple(node):
            return False
    return True


def _starts_from_triple(group: Group) -> bool:
    for part in group.parts:
        if isinstance(part, Triple | Group | Union):
            return True
        if isinstance(part, tree.Optional) or (isinstance(part, Bind) and tree.Exists in map(type, tree.walk(part))):
            return False
    return False
