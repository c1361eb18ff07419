"""Rewrites of the SPARQL that Virtuoso refuses or answers wrongly, into SPARQL that means the same."""

from dataclasses import replace
from typing import Any

from kg.sparql import tree
from kg.sparql.tree import Aggregate, Bind, Call, Dataset, Exists, Filter, Group, Query, Triple, Values
from kg.store import paths, terms
from kg.store.terms import SYSTEM, XSD

_ONE = terms.literal("1", XSD.integer)
_ONE_ROW = Values((f"{tree.HIDDEN}one",), ((_ONE,),))
_TESTS = frozenset(
    {"||", "&&", "!", "=", "!=", "<", ">", "<=", ">=", "IN", "NOT IN", "BOUND", "SAMETERM", "LANGMATCHES", "REGEX"}
    | {"CONTAINS", "STRSTARTS", "STRENDS", "ISIRI", "ISURI", "ISBLANK", "ISLITERAL", "ISNUMERIC"}
)
_REPEATS = paths.ZeroOrMore | paths.OneOrMore | paths.ZeroOrOne


def mended(node: Any) -> Any:
    """A query or pattern, rewritten."""
    return _ends_once(tree.transform(node, _mended))


def _mended(node: Any) -> Any:
    match node:
        case Call("/", (dividend, divisor) as both) if all(map(_may_be_integer, both)):
            # It divides integers as C does. Only they are made decimals, since a double would lose digits.
            factor = Call("IF", (Call("<bif:isinteger>", (Call("+", both),)), terms.literal("1.0", XSD.decimal), _ONE))
            return Call("/", (Call("*", (dividend, factor)), divisor))
        case Bind(expression, variable):
            return Bind(_typed(expression), variable)
        case Aggregate("GROUP_CONCAT", separator=None):
            return replace(node, separator='" "')
        case Group(parts) if all(isinstance(part, Filter | Bind) for part in parts):
            # It ignores a FILTER with EXISTS that has no pattern beside it.
            tested = tree.walk(tuple(part for part in parts if isinstance(part, Filter)))
            return Group((_ONE_ROW, *parts)) if any(isinstance(one, Exists) for one in tested) else node
        case Query(group_by=keys) if named := [key for key in keys if isinstance(key, Bind)]:
            keys = tuple(key.variable if isinstance(key, Bind) else key for key in keys)
            return replace(node, where=Group((node.where, *named)), group_by=keys)
        case Dataset(default, ()):  # it would take every graph to be named
            return Dataset(default, (SYSTEM.nothing,))
    return node


def _may_be_integer(expression: tree.Expression) -> bool:
    if isinstance(expression, Call) and expression.name in ("+", "-", "*", "/"):
        return expression.name != "/" and all(map(_may_be_integer, expression.arguments))
    return True


def _typed(expression: tree.Expression) -> tree.Expression:
    """An expression that gives booleans where Virtuoso would give the integers 0 and 1."""
    match expression:
        case Call("IF", (test, *branches)):
            return Call("IF", (test, *map(_typed, branches)))
        case Call("COALESCE", choices):
            return Call("COALESCE", tuple(map(_typed, choices)))
        case Call(name):
            is_boolean = name.upper() in _TESTS
        case str():
            is_boolean = terms.is_literal(expression) and terms.datatype(expression) == XSD.boolean
        case _:
            is_boolean = isinstance(expression, Exists)
    return Call(XSD.boolean, (expression,)) if is_boolean else expression


def _ends_once(node: Any) -> Any:
    """A repeated path from a constant reaches each node once, where Virtuoso would count the routes."""
    if isinstance(node, Triple):
        if isinstance(node.predicate, _REPEATS) and sum(map(tree.is_variable, (node.subject, node.object))) == 1:
            return Query("SELECT", Group((node,)), tuple(tree.variables(node)), distinct=True)
        return node
    return node if isinstance(node, Exists | tree.Graph | tree.Service) else tree.map_children(node, _ends_once)
