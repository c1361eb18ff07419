"""Joins that are written as a filter: `FILTER(LCASE(?a) = LCASE(?b))` between patterns that share no variable."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kg.sparql import tree
from kg.sparql.columnar.calculator import Calculator
from kg.sparql.columnar.readings import MOMENT, NODE, NUMERIC, ROUNDED, TEXT
from kg.sparql.tree import Call, Expression
from kg.store.joins import Step
from kg.store.tables import UNBOUND, Joinable, Table

_KEY = "equality key"


@dataclass(frozen=True, slots=True)
class Side:
    """One operand of an equality, and its variables."""

    expression: Expression
    names: frozenset[str]


def equated(condition: Expression, calculator: Calculator) -> list[tuple[Side, Side]]:
    """The sides of a condition, in both orders, if it says that two values that depend on variables are equal."""
    if not (isinstance(condition, Call) and condition.name in ("=", "SAMETERM")):
        return []
    if any(isinstance(node, tree.Exists) for node in tree.walk(condition)):
        return []
    left, right = (Side(one, frozenset(tree.variables(one))) for one in calculator.arguments(condition))
    return [(left, right), (right, left)] if left.names and right.names else []


class Keyed:
    """Patterns whose `own` value must equal the `other`. Only rows that may agree are paired, for the filter."""

    def __init__(self, inner: Step, alone: Callable[[], Table], own: Side, other: Side, calculator: Calculator) -> None:
        self._inner, self._alone, self._own, self._other, self._calculator = inner, alone, own, other, calculator
        self.names = inner.names

    def growth(self, table: Table) -> float:
        return 1 if self._is_keyed(table) else self._inner.growth(table)

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        if not self._is_keyed(table):
            return self._inner.extend(table, first)
        return (piece.without([_KEY]) for piece in self._solutions.join(self._keyed(table, self._other), first))

    def _is_keyed(self, table: Table) -> bool:
        return table.height > 1 and self.names.isdisjoint(table.columns) and all(map(table.binds, self._other.names))

    @cached_property
    def _solutions(self) -> Joinable:
        return Joinable(self._keyed(self._alone(), self._own))

    def _keyed(self, table: Table, side: Side) -> Table:
        """The rows that have a value, with a key that equal values share. A value with no key meets every row."""
        values = self._calculator.column(side.expression, table)
        keys = np.full(table.height, UNBOUND, np.uint32)
        if values.present & NODE:
            keys = values.ids * values.of(NODE)
        if values.present & TEXT:
            keys = np.where(values.of(TEXT), values.text.hash().to_numpy().astype(np.uint32) | np.uint32(1), keys)
        if values.present & (NUMERIC | MOMENT):
            with np.errstate(over="ignore"):  # the coarsest precision at which numbers are compared
                bits = (values.numbers.astype(np.float32) + np.float32(0)).view(np.uint32) | np.uint32(1)
            keys = np.where(values.of(MOMENT) | (values.of(NUMERIC) & (values.places != ROUNDED)), bits, keys)
        return table.adding(_KEY, keys, loose=not keys[values.bound].all()).where(values.bound)
