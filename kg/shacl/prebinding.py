"""Pre-binding of SHACL-SPARQL queries for many focus nodes at once.

The specification joins every pattern of a query with the one solution that holds the pre-bound variables. Joining
with a table of all such solutions gives the same rows for each focus node, as long as no part of the query mixes rows
of different focus nodes. Only `LIMIT` and `OFFSET` in a subquery, and grouping by something else, can do that.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from kg.shacl.model import ShapeError
from kg.sparql import tree
from kg.store.paths import Path
from kg.store.terms import SYSTEM, Term, is_blank, is_iri

THIS, VALUE, PATH = "?this", "?value", "?PATH"
SHAPES_GRAPH, CURRENT_SHAPE = "?shapesGraph", "?currentShape"
SHAPES_GRAPH_NAME = SYSTEM.shapes

_FORBIDDEN = {tree.Minus: "MINUS", tree.Service: "SERVICE", tree.Values: "VALUES", tree.Dataset: "FROM"}


def check(query: tree.Query, prebound: Collection[str]) -> None:
    """Refuse what the specification forbids in a query with pre-bound variables."""
    for node in tree.walk(query):
        if type(node) in _FORBIDDEN:
            raise ShapeError(f"SHACL does not allow {_FORBIDDEN[type(node)]} in its SPARQL")
        if isinstance(node, tree.Bind) and node.variable in prebound:
            raise ShapeError(f"its SPARQL assigns ${node.variable[1:]}, which is pre-bound")
        if isinstance(node, tree.Query) and node is not query:
            needed = {THIS, *tree.variables(node)}.intersection(prebound) - {SHAPES_GRAPH, CURRENT_SHAPE}
            if missing := needed.difference(node.variables):
                raise ShapeError(f"a subquery in its SPARQL must select ${min(missing)[1:]} by name")


def substitute(query: tree.Query, constants: Mapping[str, Term], path: Path | None) -> tree.Query:
    """Write `$PATH` and constants into the patterns, where they tell the planner and the guard what is read."""

    def end(term: Any) -> Any:
        return constants[term] if term in constants and not is_blank(constants[term]) else term

    def change(node: Any) -> Any:
        if isinstance(node, tree.Graph):
            return replace(node, name=end(node.name))
        if not isinstance(node, tree.Triple):
            return node
        predicate = path if node.predicate == PATH and path else node.predicate
        if isinstance(predicate, str) and is_iri(constants.get(predicate, "")):
            predicate = constants[predicate]
        return tree.Triple(node.subject, predicate, end(node.object))

    return tree.transform(query, change)


def is_batchable(query: tree.Query, varying: Collection[str]) -> bool:
    """Whether one evaluation can serve many bindings of the `varying` variables."""
    for node in tree.walk(query):
        if isinstance(node, tree.Query):
            if tree.is_grouped(node) and not set(varying).issubset(node.group_by):
                return False
            if node is not query and (node.limit is not None or node.offset):
                return False
    return True


def bind(query: tree.Query, table: tree.Values) -> tree.Query:
    """Join a table into the query's pattern, and into each nested pattern that would otherwise not see it."""

    def needs_table(group: tree.Group, *, optional: bool) -> bool:
        parts = group.parts
        if optional:  # its triples and filters see the solutions on its left
            parts = tuple(part for part in parts if not isinstance(part, tree.Triple | tree.Filter))
        leading = tuple(takewhile(lambda part: isinstance(part, tree.Triple), group.parts))
        return bool(set(tree.variables(parts)).intersection(table.variables).difference(tree.variables(leading)))

    def joined(group: tree.Group, needed: bool) -> tree.Group:
        parts = tuple(map(visit, group.parts))
        return tree.Group((table, *parts) if needed else parts)

    def visit(node: Any) -> Any:
        match node:
            case tree.Query():
                return replace(node, where=joined(node.where, True))
            case tree.Optional(group):
                return tree.Optional(joined(group, needs_table(group, optional=True)))
            case tree.Group():
                return joined(node, needs_table(node, optional=False))
            case tree.Union() | tree.Graph():
                return tree.map_children(node, visit)
        return node

    bound: tree.Query = visit(query)
    return bound
