"""The six comparisons, decided for the rows where the kinds and numbers leave no doubt."""

import operator

import numpy as np

from kg.sparql.columnar.operands import Operand, Strings, Truths
from kg.sparql.columnar.readings import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    MOMENT,
    NODE,
    NUMERIC,
    ROUNDED,
    STRING,
    TAGGED,
    TEXT,
)
from kg.sparql.columnar.strings import mask
from kg.store.quads import Mask

OPERATORS = {"=": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_FAMILIES = (NODE, TEXT, NUMERIC, MOMENT, BOOLEAN)
_KNOWN = sum(_FAMILIES)


def compare(sign: str, left: Operand, right: Operand) -> tuple[Truths, Mask | None]:
    """The verdicts, and the rows that are still open, if there may be any."""
    vocabulary, test, bound = left.vocabulary, OPERATORS[sign], left.bound & right.bound
    if sign == "=" and any(side.only(NODE) for side in sorted((left, right), key=len)):
        return Truths.where(vocabulary, left.ids == right.ids, bound), None
    present = left.present | right.present
    holds, decided = np.zeros(len(bound), bool), np.zeros(len(bound), bool)
    if present & (NUMERIC | MOMENT):
        holds, decided = _by_number(sign, left, right, bound)
        if decided is bound:
            return Truths.where(vocabulary, holds, bound), None
    if left.present & TEXT and right.present & TEXT:
        if sign != "=":
            both, found = left.of(STRING) & right.of(STRING), mask(test(left.text, right.text))
        elif isinstance(left, Strings) or isinstance(right, Strings):
            both, found = left.of(TEXT) & right.of(TEXT), mask(left.text == right.text)
            found = found & mask(left.tags == right.tags) if present & TAGGED else found
        else:
            both, found = left.of(TEXT) & right.of(TEXT), left.ids == right.ids
        holds, decided = np.where(both, found, holds), decided | both
    if sign == "=" and present & NODE:
        nodes = (left.of(NODE) | right.of(NODE)) & bound
        holds, decided = np.where(nodes, left.ids == right.ids, holds), decided | nodes
    unsettled = bound & ~decided
    if unsettled.any():
        apart = left.of(_KNOWN) & right.of(_KNOWN)
        for family in _FAMILIES:
            apart &= ~(left.of(family) & right.of(family))
        unsettled &= ~apart
        if sign == "=":  # values of different families are unequal, and have no order
            holds, decided = holds & ~apart, decided | apart
    return Truths.where(vocabulary, holds, decided), unsettled


def _by_number(sign: str, left: Operand, right: Operand, bound: Mask) -> tuple[Mask, Mask]:
    present, first, second, decided = left.present | right.present, left.numbers, right.numbers, bound
    if present & ~NUMERIC and present & (present - 1):
        decided = (left.of(NUMERIC) & right.of(NUMERIC)) | ((left.kinds == right.kinds) & left.of(MOMENT))
    with np.errstate(over="ignore"):
        if present & NUMERIC and ROUNDED in (left.places.max(), right.places.max()):
            is_close = np.abs(first - second) <= np.abs(first) * (1e-6 if present & FLOAT else 1e-14) + 1e-17
            decided = decided & ~(is_close & left.of(NUMERIC) & (np.maximum(left.places, right.places) == ROUNDED))
        if present & FLOAT:
            is_single = (left.kinds | right.kinds) & (FLOAT | DOUBLE) == FLOAT
            first, second = (np.where(is_single, side.astype(np.float32), side) for side in (first, second))
    return OPERATORS[sign](first, second), decided
