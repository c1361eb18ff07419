"""The ontology's resources as the objects that extraction and verification work with."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from kg.store.terms import Term


@dataclass(frozen=True, eq=False)
class Unit:
    term: Term
    symbol: str
    kinds: frozenset[Term]
    multiplier: float
    offset: float
    #: The units that unlabelled columns have in a table that uses this one.
    usual: tuple[Term, ...] = ()
    #: How many decimals a record in this unit may have.
    decimals: tuple[int, ...] = ()

    def convert[Amount: (float, pl.Expr, pl.Series)](self, amount: Amount, to: Unit) -> Amount:
        """An amount of this unit in another."""
        return amount if to is self else (amount + self.offset) * self.multiplier / to.multiplier - to.offset


@dataclass(frozen=True, eq=False)
class Observable:
    """A property that stations report once a day. `low` and `high` bound what is plausible, in `unit`."""

    term: Term
    name: str
    unit: Unit
    low: float | None
    high: float | None
    #: Column headers, each with its language.
    columns: tuple[tuple[str | None, str], ...]
    aemet_field: str | None
    ghcn_elements: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Attribute:
    term: Term
    name: str
    variable: str
    variable_term: Term
    methods: frozenset[Term]
    kind: Term | None
    observable: Observable | None
    is_occurrence: bool
    needs_whole_day: bool
    is_rounded: bool
    ends_night: bool


@dataclass(frozen=True, eq=False)
class Concept:
    """Something with wording. Which fields matter depends on its role."""

    term: Term
    name: str
    role: str
    variable: str | None = None
    #: What a subject takes, what a term can give a value to, or what a comparator suggests.
    attributes: tuple[Attribute, ...] = ()
    states: Attribute | None = None
    unless_qualified: bool = False
    is_partial: bool = False
    means: Term | None = None
    #: A sign, a bearing or a numeral's value.
    number: float = 0
    low: float | None = None
    high: float | None = None


class Interval(NamedTuple):
    """Bounds in a unit; None leaves a side open. `assumed` marks bounds that have no source."""

    low: float | None = None
    high: float | None = None
    unit: Unit | None = None
    assumed: bool = False

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            bounds = "" if self.low == self.high else f"≥ {self.low}" if self.high is None else f"≤ {self.high}"
        else:
            bounds = str(self.low) if self.low == self.high else f"{self.low} to {self.high}"
        return f"{bounds} {self.unit.symbol}" if self.unit else bounds


@dataclass(frozen=True, eq=False)
class Guide:
    """A style guide, with all that it inherits."""

    term: Term
    name: str
    language: str
    is_default: bool
    units: tuple[Unit, ...]
    recognisers: tuple[re.Pattern[str], ...]
    headers: tuple[re.Pattern[str], ...]
    headings: tuple[re.Pattern[str], ...]
    #: Keyed by the word's concept and by the attribute or degree that the mapping is limited to.
    mappings: dict[tuple[Term, Term | None], Interval] = field(repr=False)

    def interval(self, term: Term, narrower: Term | None = None) -> Interval | None:
        """What a word means, for an attribute or with a degree."""
        return self.mappings.get((term, narrower)) or self.mappings.get((term, None))

    def default_unit(self, kind: Term | None) -> Unit | None:
        return next((unit for unit in self.units if kind in unit.kinds), None)
