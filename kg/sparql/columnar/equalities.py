"""Joins that are written as a filter: `FILTER(LCASE(?a) = LCASE(?b))` between patterns that share no variable."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kg.sparql import tree
from kg.sparql.columnar.calculator import Calculator
from kg.sparql.columnar.readings import MOMENT, NODE, NUMERIC, ROUNDED, TEXT
from kg.sparql.columnar.steps import Block, Chain
from kg.sparql.tree import Call, Expression
from kg.store.joins import Condition, Step, joined
from kg.store.tables import PIECE, UNBOUND, Joinable, Table, unit

_KEY = "equality key"
_MOST_GROWTH = 2


@dataclass(frozen=True, slots=True)
class Side:
    """One operand of an equality, and its variables."""

    expression: Expression
    names: frozenset[str]


@dataclass(frozen=True, slots=True)
class Equality:
    """A condition seen from one of its sides."""

    own: Side
    other: Side
    test: Condition


def equated(condition: Expression, calculator: Calculator) -> list[tuple[Side, Side]]:
    """The sides of a condition, in both orders, if it says that two values that depend on variables are equal."""
    if not (isinstance(condition, Call) and condition.name in ("=", "SAMETERM")):
        return []
    if any(isinstance(node, tree.Exists) for node in tree.walk(condition)):
        return []
    left, right = (Side(one, frozenset(tree.variables(one))) for one in calculator.arguments(condition))
    return [(left, right), (right, left)] if left.names and right.names else []


class Keyed:
    """Patterns whose own value must equal another. Only rows that may agree are paired, for the filter.

    `core` are the steps that give the own value. Where the rest multiply their rows, those wait for the filter.
    """

    def __init__(
        self,
        block: Block,
        core: list[Step],
        equality: Equality,
        alone: Callable[[Step, int | None], Table],
        calculator: Calculator,
    ) -> None:
        self._block, self._core, self._alone, self._calculator = block, core, alone, calculator
        self._own, self._other = equality.own, equality.other
        self._tests = [equality.test, *block.conditions]
        self._inner = _chained(block)
        self.names = self._inner.names

    def growth(self, table: Table) -> float:
        return 1 if self._is_keyed(table) else self._inner.growth(table)

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        if not self._is_keyed(table):
            tests = self._tests if all(map(table.binds, self._other.names)) else self._block.conditions
            return joined(table, self._block.steps, tests, first)
        solutions, rest = self._solutions
        pieces = (piece.without([_KEY]) for piece in solutions.join(self._keyed(table, self._other), first))
        return (found for piece in pieces for found in joined(piece, rest, self._tests, first)) if rest else pieces

    def _is_keyed(self, table: Table) -> bool:
        return table.height > 1 and self.names.isdisjoint(table.columns) and all(map(table.binds, self._other.names))

    @cached_property
    def _solutions(self) -> tuple[Joinable, list[Step]]:
        """What is found ahead of the join, and the steps that are left for after it."""
        rest = [step for step in self._block.steps if step not in self._core]
        most = PIECE + int(_MOST_GROWTH * max(step.growth(unit()) for step in self._core)) if rest else None
        found = self._alone(self._inner, most)
        if found.height != most:
            return Joinable(self._keyed(found, self._own)), []
        return Joinable(self._keyed(self._alone(_chained(Block(self._core)), None), self._own)), rest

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


def _chained(block: Block) -> Chain:
    names = frozenset(name for step in block.steps for name in step.names)
    return Chain([block], names, frozenset(), correlated=False)
