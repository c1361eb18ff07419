"""Gives variables their values in the parse tree, so that a value can never be read as SPARQL."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from kg.errors import InputError
from kg.sparql import tree
from kg.sparql.tree import Bind, Call, Group, Query, Values
from kg.store.prefixes import Prefixes
from kg.store.terms import XSD, Term, from_python, literal

_TRUE = literal("true", XSD.boolean)


def bind(query: Query, params: Mapping[str, Term]) -> Query:
    """The query with each parameter's variable bound everywhere, subqueries included. Names may start with ? or $."""
    values = {f"?{name.lstrip('?$')}": term for name, term in params.items()}

    def visit(node: Any) -> Any:
        match node:
            case str():
                return values.get(node, node)
            case Call("BOUND", (variable,)) if variable in values:
                return _TRUE
            case Bind(_, variable) if variable in values:
                raise InputError(f"{variable} cannot be a parameter, because the query assigns it")
            case Values():
                return _restricted(node, values)
            case Group(parts) if tree.Minus in map(type, parts):
                return Group(tuple(new for at in range(len(parts)) for new in part(parts[at], Group(parts[:at]))))
            case Query():
                return subquery(node)
        return tree.map_children(node, visit)

    def given_values(names: Iterable[str]) -> Values:
        names = tuple(dict.fromkeys(names))
        return Values(names, (tuple(values[name] for name in names),))

    def part(node: tree.Pattern, before: Group) -> list[tree.Pattern]:
        """MINUS removes only solutions with which it shares a variable, so a shared parameter must stay one."""
        if not isinstance(node, tree.Minus):
            return [visit(node)]
        shared = given_values(sorted(values.keys() & tree.in_scope(before) & set(tree.in_scope(node.pattern))))
        return [shared, tree.Minus(Group((visit(node.pattern), shared)))]

    def subquery(node: Query) -> Query:
        kept = tuple(key for key in node.group_by if key not in values)
        given = [name for name in (*node.projection, *tree.variables(node.template)) if name in values]
        rest = tree.map_children(replace(node, projection=(), template=(), group_by=kept), visit)
        projection = tuple(item if item in values else visit(item) for item in node.projection)
        # Joined in rather than substituted, so that they can still be projected and grouped by.
        joined = given_values(str(name) for name in (*given, *node.group_by) if name in values)
        where = Group((rest.where, joined)) if joined.variables else rest.where
        keys = rest.group_by + (joined.variables if node.group_by else ())
        return replace(rest, where=where, projection=projection, template=node.template, group_by=keys)

    return subquery(query) if values else query


def term_for(name: str, value: object, prefixes: Prefixes) -> Term:
    """The term for a parameter: a Python value, or text that spells a term, a date, a time stamp or just a string."""
    if type(value) is not str:
        return from_python(value)
    if moment := re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?)?", value, re.ASCII):
        return literal(value, XSD.dateTime if moment[1] else XSD.date)
    try:
        return literal(value) if value == "a" else prefixes.term(value)
    except InputError as error:
        if re.fullmatch(r'["<].*|[A-Za-z][\w+.-]*:\S+', value):
            raise InputError(f"the parameter {name}: {error}. A string like this goes in double quotes") from None
        return literal(value)


def check_names(request: Query | tree.Update, names: Iterable[str]) -> None:
    """Refuse a parameter that names no variable, since a misspelt one would silently select everything."""
    known = [variable[1:] for variable in tree.variables(request) if not variable.startswith(tree.HIDDEN)]
    for name in names:
        if name.lstrip("?$") not in known:
            raise InputError(
                f"there is no variable ?{name.lstrip('?$')} to bind; there are: {', '.join(known) or 'none'}"
            )


def _restricted(table: Values, values: Mapping[str, Term]) -> Values:
    """The rows that agree with the parameters, without the parameters' columns."""
    free = [at for at, name in enumerate(table.variables) if name not in values]
    rows = (
        row
        for row in table.rows
        if all(cell is None or values.get(name, cell) == cell for name, cell in zip(table.variables, row, strict=True))
    )
    return Values(tuple(table.variables[at] for at in free), tuple(tuple(row[at] for at in free) for row in rows))
