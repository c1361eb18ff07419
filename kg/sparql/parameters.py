"""Gives variables their values in the parse tree, so that a value can never be read as SPARQL."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from kg.errors import InputError
from kg.sparql import tree
from kg.sparql.tree import Bind, Call, Group, Query, Values
from kg.store.terms import XSD, Term, literal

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
            case Query():
                return subquery(node)
        return tree.map_children(node, visit)

    def subquery(node: Query) -> Query:
        kept = tuple(key for key in node.group_by if key not in values)
        given = [name for name in (*node.projection, *tree.variables(node.template)) if name in values]
        rest = tree.map_children(replace(node, projection=(), template=(), group_by=kept), visit)
        projection = tuple(item if item in values else visit(item) for item in node.projection)
        # Joined in rather than substituted, so that they can still be projected and grouped by.
        names = tuple(dict.fromkeys(str(name) for name in (*given, *node.group_by) if name in values))
        where = Group((rest.where, Values(names, (tuple(values[name] for name in names),)))) if names else rest.where
        keys = rest.group_by + (names if node.group_by else ())
        return replace(rest, where=where, projection=projection, template=node.template, group_by=keys)

    return subquery(query) if values else query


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
