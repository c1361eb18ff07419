"""Arithmetic, casts and the parts of dates. Each function gives None for values that it cannot compute exactly."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from kg.sparql.columnar.operands import Moments, Numbers, Operand, Quotients, kinds_where
from kg.sparql.columnar.readings import (
    DATE,
    DAY,
    DECIMAL,
    DIGITS,
    DOUBLE,
    EXACT,
    FLOAT,
    INTEGER,
    LOCAL_TIME,
    MOMENT,
    NODE,
    NUMERIC,
    ROUNDED,
    STRING,
    TEXT,
    ZONED_TIME,
    Doubles,
)
from kg.sparql.columnar.strings import mask
from kg.store.tables import Keys
from kg.store.terms import XSD, Term

LIMIT = 10.0**DIGITS
_POWERS = 10.0 ** np.arange(256)
_MOMENTS = {
    XSD.date: (f"^{DAY}$", "%Y-%m-%d"),
    XSD.dateTime: (f"^{DAY}T[0-9]{{2}}:[0-9]{{2}}:[0-5][0-9]Z?$", "%Y-%m-%dT%H:%M:%S"),
}
_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def is_plain(operand: Operand) -> bool:
    """Whether each value is a number that its double gives exactly, or plainly no number."""
    return operand.only(NUMERIC | TEXT | NODE) and int(operand.places.max(initial=0)) != ROUNDED


def units(operand: Operand, places: np.ndarray | int) -> Doubles:
    """Integers and decimals as whole multiples of a decimal place."""
    scaled = operand.numbers * _POWERS[places]
    whole: Doubles = np.rint(scaled)
    return whole


def arithmetic(sign: str, left: Operand, right: Operand | None = None) -> Operand | None:
    if right is None:
        return _each(np.negative if sign == "-" else np.positive, left)
    if not (is_plain(left) and is_plain(right)):
        return None
    kinds = kinds_where(left.of(NUMERIC) & right.of(NUMERIC), np.maximum(left.kinds, right.kinds))
    present = int(np.bitwise_or.reduce(kinds))
    numbers, places, operation = np.zeros(len(kinds)), None, _OPERATIONS[sign]
    if present & EXACT:
        is_exact = kinds & EXACT != 0
        places = left.places + right.places if sign == "*" else np.maximum(left.places, right.places)
        first, second = (units(side, side.places if sign == "*" else places) * is_exact for side in (left, right))
        numbers = first if sign == "/" else operation(first, second)
        if places.max() > DIGITS or max(np.abs(part).max() for part in (first, second, numbers)) >= LIMIT:
            return None
        if sign == "/":
            return None if present & (FLOAT | DOUBLE) else Quotients(left.vocabulary, first, second)
        numbers, places = numbers / _POWERS[places] + 0.0, places * is_exact
    with np.errstate(all="ignore"):
        for kind, precision in ((FLOAT, np.float32), (DOUBLE, np.float64)):
            if present & kind:
                found = operation(left.numbers.astype(precision), right.numbers.astype(precision))
                numbers = np.where(kinds == kind, found, numbers)
    return Numbers(left.vocabulary, kinds, numbers, places) if np.isfinite(numbers).all() else None


def _each(function: Callable[[Doubles], Doubles], operand: Operand) -> Operand | None:
    if not is_plain(operand):
        return None
    numbers = function(operand.numbers)
    numbers = np.where(operand.of(EXACT), numbers + 0.0, numbers)  # which have no negative zero
    return Numbers(operand.vocabulary, kinds_where(operand.of(NUMERIC), operand.kinds), numbers, operand.places)


def _whole(name: str, operand: Operand) -> Operand | None:
    """FLOOR, CEIL or ROUND. Cutting a quotient to 18 places never takes it to or past a whole number or a half."""
    on_doubles, on_fraction = _ROUNDINGS[name]
    if isinstance(operand, Quotients):
        return Numbers(operand.vocabulary, operand.kinds, on_fraction(*operand.fraction()).astype(np.float64))
    return _each(on_doubles, operand)


def _round(numbers: Doubles) -> Doubles:
    below = np.floor(numbers)
    rounded: Doubles = np.copysign(below + (numbers - below >= 0.5), numbers)
    return rounded


_ROUNDINGS: dict[str, tuple[Callable[[Doubles], Doubles], Callable[[Keys, Keys], Keys]]] = {
    "FLOOR": (np.floor, lambda above, below: above // below),
    "CEIL": (np.ceil, lambda above, below: -(-above // below)),
    "ROUND": (_round, lambda above, below: (2 * above + below) // (2 * below)),
}


def _to_floating(kind: int, operand: Operand) -> Operand | None:
    if operand.only(STRING):
        if not operand.text.str.contains(r"^-?[0-9]{1,15}(?:\.[0-9]+)?$").all():
            return None
        numbers = operand.text.cast(pl.Float32 if kind == FLOAT else pl.Float64).fill_null(0).to_numpy()
    elif operand.only(NUMERIC) and is_plain(operand) and np.abs(operand.numbers).max() < 1e38:
        numbers = operand.numbers.astype(np.float32) if kind == FLOAT else operand.numbers
    else:
        return None
    return Numbers(operand.vocabulary, kinds_where(operand.bound, kind), numbers.astype(np.float64))


def _to_exact(kind: int, operand: Operand) -> Operand | None:
    if operand.only(STRING) and operand.text.str.contains("^-?[0-9]{1,15}$").all():
        numbers, places = operand.text.cast(pl.Float64).fill_null(0).to_numpy(), None
    elif isinstance(operand, Quotients) and kind == INTEGER:
        above, below = operand.fraction()
        numbers, places = np.sign(above) * (np.abs(above) // below), None
    elif operand.only(EXACT) and is_plain(operand):
        numbers, places = (np.trunc(operand.numbers), None) if kind == INTEGER else (operand.numbers, operand.places)
    else:
        return None
    return Numbers(operand.vocabulary, kinds_where(operand.bound, kind), numbers + 0.0, places)


def _to_moment(datatype: Term, operand: Operand) -> Operand | None:
    if not operand.only(STRING | MOMENT):
        return None
    text = operand.text.set(pl.Series(~operand.bound), None)
    if datatype == XSD.date:  # a time without a zone gives its day
        text = text.zip_with(pl.Series(~operand.of(LOCAL_TIME)), text.str.head(10))
    spelling, format = _MOMENTS[datatype]
    moments = text.str.strip_suffix("Z").str.to_datetime(format, time_unit="ms", strict=False)
    if not text.str.contains(spelling).all() or moments.null_count() > text.null_count():
        return None
    unzoned = DATE if datatype == XSD.date else LOCAL_TIME
    kinds = np.where(mask(text.str.ends_with("Z")), ZONED_TIME, unzoned).astype(np.uint16)
    numbers = moments.to_physical().fill_null(0).to_numpy().astype(np.float64)
    return Moments(operand.vocabulary, datatype, kinds_where(operand.bound, kinds), numbers, text)


def _part(unit: str, within: str | None, start: int, operand: Operand) -> Operand | None:
    """How many of a NumPy time unit have passed in a larger one, counting from `start`."""
    if not operand.only(MOMENT if unit in "YMD" else MOMENT & ~DATE) or operand.places.any():
        return None
    moments = operand.numbers.astype(np.int64).astype("datetime64[ms]")
    passed = moments.astype(f"datetime64[{unit}]")
    counts = passed if within is None else passed - moments.astype(f"datetime64[{within}]")
    return Numbers.integers(operand.vocabulary, counts.astype(np.int64) + start, operand.bound)


FUNCTIONS: dict[str, Callable[..., Operand | None]] = {
    **{sign: partial(arithmetic, sign) for sign in _OPERATIONS},
    "ABS": partial(_each, np.abs),
    **{name: partial(_whole, name) for name in _ROUNDINGS},
    XSD.double: partial(_to_floating, DOUBLE),
    XSD.float: partial(_to_floating, FLOAT),
    XSD.decimal: partial(_to_exact, DECIMAL),
    XSD.integer: partial(_to_exact, INTEGER),
    **{datatype: partial(_to_moment, datatype) for datatype in _MOMENTS},
    "YEAR": partial(_part, "Y", None, 1970),
    "MONTH": partial(_part, "M", "Y", 1),
    "DAY": partial(_part, "D", "M", 1),
    "HOURS": partial(_part, "h", "D", 0),
    "MINUTES": partial(_part, "m", "h", 0),
}
