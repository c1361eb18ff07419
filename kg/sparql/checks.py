"""The rules of SPARQL that its grammar cannot state. Each check returns its node, or raises ValueError."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from kg.errors import TooLargeError
from kg.sparql import tree
from kg.sparql.tree import Aggregate, Bind, Exists, Group, Modify, Query, Triple, Update, Values, walk
from kg.store import paths

MAX_CHAIN = 1000
"""How many patterns, path steps and columns a query may chain together. Evaluation recurses once for each."""


def chain_length(request: object) -> None:
    """Refuse a query or update that would overflow the stack of whatever runs it."""
    pending = [(request, 0)]
    while pending:
        node, length = pending.pop()
        match node:
            case Group(parts) | paths.Sequence(parts) | paths.Alternative(parts):
                length += len(parts)
            case Query():
                length += sum(map(len, (node.projection, node.group_by, node.having, node.order_by)))
        if length > MAX_CHAIN:
            raise TooLargeError(f"the SPARQL text chains more than {MAX_CHAIN:,} patterns, path steps or columns")
        if isinstance(node, tuple):
            pending += ((child, length) for child in node)
        elif is_dataclass(node) and not isinstance(node, Values | tree.Quad):
            pending += ((getattr(node, field.name), length) for field in fields(node))


def blank_nodes(node: object) -> set[str]:
    """The blank nodes under a node."""
    return {item for item in walk(node) if isinstance(item, str) and item.startswith("_:")}


def no_aggregate(expression: object, place: str) -> None:
    """Refuse an aggregate in a place that sees single solutions."""
    for node in walk(expression, skip=Exists):
        if isinstance(node, Aggregate):
            raise ValueError(f"{node.name} cannot be used inside {place}")


def group(pattern: Group) -> Group:
    """BIND must introduce a new variable."""
    if any(isinstance(part, Bind) for part in pattern.parts):
        bound: set[str] = set()
        for part in pattern.parts:
            if isinstance(part, Bind):
                no_aggregate(part.expression, "BIND; use a subquery")
                if part.variable in bound:
                    raise ValueError(f"BIND assigns {part.variable}, which already has a value in this group")
            bound.update(tree.in_scope(part))
    return pattern


def values(table: Values) -> Values:
    """Rows must fit their distinct variables and hold only constants."""
    if len(set(table.variables)) < len(table.variables):
        raise ValueError("VALUES names a variable twice")
    for row in table.rows:
        if len(row) != len(table.variables):
            raise ValueError(f"a row of VALUES has {len(row)} values for {len(table.variables)} variables")
        if any(isinstance(value, tree.TripleTerm) for value in row):
            raise ValueError("a triple term in VALUES needs an IRI as subject, and no variable or blank node")
    return table


def template(triples: list[Triple]) -> list[Triple]:
    """A template has no paths."""
    if not all(isinstance(triple.predicate, str) for triple in triples):
        raise ValueError("a property path can be matched, but cannot be part of a template or of data")
    return triples


def select(query: Query) -> Query:
    """Expand `*`, and see that each projected variable has one clear value."""
    grouped = tree.is_grouped(query)
    if not query.projection:
        if grouped:
            raise ValueError("SELECT * cannot be used with grouping; name the variables")
        return replace(query, projection=tree.visible(Group((query.where, query.values or Group()))))
    if grouped or any(isinstance(item, Bind) for item in query.projection):
        keys = [key.variable if isinstance(key, Bind) else key for key in query.group_by]
        bound = set(filter(tree.is_variable, keys) if grouped else tree.in_scope(query.where))
        for item in query.projection:
            used = walk(item.expression if isinstance(item, Bind) else item, skip=(Aggregate, Exists))
            for variable in filter(tree.is_variable, used) if grouped else ():
                if variable not in bound:
                    raise ValueError(f"{variable} is selected, but is neither in GROUP BY nor inside an aggregate")
            if isinstance(item, Bind):
                if item.variable in bound:
                    raise ValueError(f"AS assigns {item.variable}, which already has a value")
                bound.add(item.variable)
    if len(set(query.variables)) < len(query.variables):
        query = replace(query, projection=tuple(dict.fromkeys(query.projection)))
        if len(set(query.variables)) < len(query.variables):
            raise ValueError("two columns of SELECT have the same name")
    return _with_columns_in_having(query) if query.having else query


def _with_columns_in_having(query: Query) -> Query:
    """Let HAVING use a column's name, as in `(COUNT(*) AS ?n) ... HAVING (?n > 1)`, where ?n would be unbound."""
    taken = set(tree.in_scope(query.where))
    columns = {b.variable: b.expression for b in query.projection if isinstance(b, Bind) and b.variable not in taken}

    def spelled_out(node: Any) -> Any:
        if isinstance(node, str):
            return columns.get(node, node)
        is_open = isinstance(node, tree.Call) and node.name != "BOUND"
        return tree.map_children(node, spelled_out) if is_open else node

    return replace(query, having=tuple(map(spelled_out, query.having)))


def data(operation: Modify) -> Modify:
    """The DATA forms are ground, and state only legal triples."""
    for quad in operation.delete + operation.insert:
        for term in (quad.subject, quad.predicate, quad.object, quad.graph):
            if (isinstance(term, tree.TripleTerm) or tree.is_variable(term)) and (found := tree.variables(term)):
                raise ValueError(f"DATA cannot hold a variable such as {found[0]}; use a WHERE clause")
        if not isinstance(quad.subject, str) or quad.subject.startswith(('"', "<<")):
            raise ValueError("the subject of a triple is an IRI or a blank node")
    return operation


def update(request: Update) -> Update:
    """Blank nodes cannot be deleted by label, nor shared between the data of two operations."""
    seen: set[str] = set()
    for operation in request.operations:
        if isinstance(operation, Modify):
            if blank_nodes(operation.delete):
                raise ValueError("DELETE cannot hold a blank node; match it with a variable in WHERE")
            if operation.where is None and len(request.operations) > 1:
                labels = blank_nodes(operation.insert)
                if labels & seen:
                    raise ValueError(f"the blank node {min(labels & seen)} is used in two operations")
                seen |= labels
    return request


def hide_blank_nodes[Node](node: Node) -> Node:
    """Turn the blank nodes of patterns into hidden variables. Each label belongs to one basic graph pattern."""
    if not blank_nodes(node):
        return node
    names: dict[str, str] = {}
    owners: dict[str, object] = {}

    def hide(item: Any) -> Any:
        if isinstance(item, str) and item.startswith("_:"):
            return names.setdefault(item, f"{tree.HIDDEN}b{len(names)}")
        return item

    def visit(item: Any) -> Any:
        if not isinstance(item, Group):
            return item
        parts, block = [], object()
        for part in item.parts:
            if isinstance(part, Triple):
                for label in blank_nodes(part):
                    if owners.setdefault(label, block) is not block:
                        raise ValueError(f"the blank node {label} is used in two separate patterns; use a variable")
                part = tree.transform(part, hide)
            elif not isinstance(part, tree.Filter):
                block = object()
            parts.append(part)
        return Group(tuple(parts))

    return tree.transform(node, visit)
