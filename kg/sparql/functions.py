"""Python functions that rewritten queries call where Oxigraph's own would lose or change a value.

Their arguments and results are terms as the index holds them, marks included. None is SPARQL's type error.
"""

import operator
from collections.abc import Callable
from decimal import ROUND_DOWN, Context, Decimal, localcontext
from functools import partial
from typing import Any

import pyoxigraph as ox

from kg.sparql import marks
from kg.store import terms
from kg.store.terms import XSD, Namespace, Parsed

FUNCTION = Namespace("urn:ontoloom:function:")
ARITHMETIC = {"+": FUNCTION.add, "-": FUNCTION.subtract, "*": FUNCTION.multiply, "/": FUNCTION.divide}
FIELD, RECORD = "\x1f", "\x1e"

_EXACT = Context(prec=1000, rounding=ROUND_DOWN)
_PLACE = Decimal(1).scaleb(-marks.DECIMAL_PLACES)
_PROMOTION = (XSD.integer, XSD.decimal, XSD.float, XSD.double)


def _datatype(node: Parsed) -> ox.NamedNode | None:
    if not isinstance(node, ox.Literal):
        return None
    name = node.datatype.value
    return (
        ox.NamedNode(name.removeprefix(marks.MARK).partition(":")[2]) if name.startswith(marks.MARK) else node.datatype
    )


def _number(node: Parsed) -> tuple[Decimal, int]:
    """A numeric literal's value, and its type's place in `_PROMOTION`."""
    if not isinstance(node, ox.Literal) or node.datatype.value.startswith(f"{marks.MARK}invalid"):
        raise ValueError(node)
    datatype = str(_datatype(node))
    rank = 0 if datatype in terms.INTEGER_TYPES else _PROMOTION.index(datatype)
    if node.value.strip("+-.0123456789" + ("", "", "eEINFa", "eEINFa")[rank]) or (rank == 0 and "." in node.value):
        raise ValueError(node)
    return Decimal(node.value), rank


def _calculate(operation: Callable[[Any, Any], Any], left: Parsed, right: Parsed) -> Parsed | None:
    """Arithmetic without Oxigraph's overflows. Decimals are cut to its 18 places."""
    try:
        (first, first_rank), (second, second_rank) = _number(left), _number(right)
        rank = max(first_rank, second_rank, operation is operator.truediv)
        if rank > 1:
            text = ox.Literal(operation(float(first), float(second))).value
            return ox.Literal(text, datatype=ox.NamedNode(_PROMOTION[rank][1:-1]))
        with localcontext(_EXACT):
            text = format(operation(first, second).quantize(_PLACE).normalize() + 0, "f")
    except ValueError, ArithmeticError:
        return None
    result = f'"{"0" if text == "-0" else text}"^^{_PROMOTION[rank]}'
    return terms.parse(marks.marked(result))


def _typed(text: Parsed, datatype: Parsed) -> Parsed | None:
    """STRDT, keeping the text as it is."""
    if not isinstance(text, ox.Literal) or str(text.datatype) != XSD.string or not isinstance(datatype, ox.NamedNode):
        return None
    if str(datatype) in (terms.RDF.langString, terms.RDF.dirLangString):
        return None
    return terms.parse(marks.marked(str(ox.Literal(text.value, datatype=datatype))))


def _value(node: Parsed) -> Parsed:
    return terms.parse(marks.value_of(terms.unparse(node)))


def _constant(text: ox.Literal) -> Parsed:
    """A term that SPARQL has no way to write: one with a given blank node in it."""
    return terms.parse(text.value)


def _original(extreme: Parsed, candidates: ox.Literal) -> Parsed:
    """The stored term behind the value that MIN or MAX chose, from records of value, its type, text and mark."""
    if isinstance(extreme, ox.Literal):
        wanted = f"{RECORD}{extreme.value}{FIELD}{extreme.datatype.value}{FIELD}"
        if record := candidates.value.partition(wanted)[2].partition(RECORD)[0]:
            text, _, datatype = record.rpartition(FIELD)
            return ox.Literal(text, datatype=ox.NamedNode(datatype))
    return extreme


_BY_NAME: dict[str, Callable[..., Any]] = {
    FUNCTION.add: partial(_calculate, operator.add),
    FUNCTION.subtract: partial(_calculate, operator.sub),
    FUNCTION.multiply: partial(_calculate, operator.mul),
    FUNCTION.divide: partial(_calculate, operator.truediv),
    FUNCTION.typed: _typed,
    FUNCTION.value: _value,
    FUNCTION.datatype: _datatype,
    FUNCTION.constant: _constant,
    FUNCTION.original: _original,
}
CUSTOM_FUNCTIONS = {ox.NamedNode(name[1:-1]): function for name, function in _BY_NAME.items()}
