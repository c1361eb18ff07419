"""Makes a triple that is in several graphs match once, on an engine whose default graph repeats it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count, groupby
from typing import Any

from kg.sparql import tree
from kg.sparql.remote.paging import varies
from kg.sparql.routes import spelt_out
from kg.sparql.tree import Filter, Group, Query, Triple, Union

_COUNT_DISTINCT = tree.Aggregate("COUNT", None, distinct=True)  # it must not see hidden variables


def matching_once(query: Query) -> Query:
    """The query with DISTINCT around each largest pattern that could repeat a solution only by repeating a triple."""
    numbers = count()
    rewritten: Query = _within(_plain(query, lambda: f"{tree.HIDDEN}u{next(numbers)}"))
    return rewritten


def _plain(node: Any, fresh: Callable[[], str]) -> Any:
    """Paths as joins and unions, whose hidden variables tell their routes apart."""
    if isinstance(node, Query) and _COUNT_DISTINCT in tree.walk(replace(node, where=Group())):
        node = replace(node, where=Group((Query("SELECT", node.where, tree.visible(node.where)),)))
    if isinstance(node, Group):
        spelt = (spelt_out(part, fresh) if isinstance(part, Triple) else [_plain(part, fresh)] for part in node.parts)
        return Group(tuple(step for steps in spelt for step in steps))
    return node if isinstance(node, tree.Service) else tree.map_children(node, lambda child: _plain(child, fresh))


def _within(node: Any) -> Any:
    match node:
        case Query() if (node.distinct or node.form == "ASK") and _counts_nothing(node):
            return node
        case tree.Optional(inner):  # its filters see the variables to its left, so they stay outside the subquery
            filters = tuple(part for part in inner.parts if isinstance(part, Filter))
            rest = Group(tuple(part for part in inner.parts if not isinstance(part, Filter)))
            return tree.Optional(Group((_within(rest), *filters)))
        case Group() if _is_set(node):
            return _distinct(node)
        case Group(parts):
            runs = groupby(parts, lambda part: isinstance(part, Triple))
            nested = ([_distinct(Group(tuple(run)))] if triples else map(_within, run) for triples, run in runs)
            return Group(tuple(part for run in nested for part in run))
        case tree.Exists() | tree.Minus() | tree.Graph() | tree.Service():
            return node
    return tree.map_children(node, _within)


def _counts_nothing(query: Query) -> bool:
    """Whether repeated solutions could not show in a query that removes them at its end."""
    has_subquery = any(isinstance(node, Query) for node in tree.walk(query.where))
    return not (has_subquery or tree.is_grouped(query) or varies(query))


def _is_set(group: Group) -> bool:
    """Whether no two solutions of a pattern over a set of triples are the same."""
    for node in tree.walk(group, skip=(tree.Exists, tree.Minus)):
        if isinstance(node, Union | Query | tree.Service):
            return False
        if isinstance(node, tree.Values) and len({row for row in node.rows if None not in row}) < len(node.rows):
            return False
    return not varies(group)


def _distinct(group: Group) -> Group:
    if not any(isinstance(node, Triple) for node in tree.walk(group, skip=(tree.Graph, tree.Exists))):
        return group
    return Group((Query("SELECT", group, tuple(tree.in_scope(group)), distinct=True),))
