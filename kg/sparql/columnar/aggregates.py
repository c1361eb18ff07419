"""Aggregates over numbered groups. As in Oxigraph, an error in a group is an error for all but COUNT and SAMPLE."""

from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt
import polars as pl

from kg.sparql.columnar import numbers, ordering
from kg.sparql.columnar.delegation import Delegate
from kg.sparql.columnar.operands import Numbers, Operand, Quotients, Strings, kinds_where
from kg.sparql.columnar.readings import DECIMAL, DOUBLE, EXACT, FLOAT, INTEGER, IRI, LITERAL, NUMERIC, OTHER, TRIPLE
from kg.sparql.tree import Aggregate
from kg.store import terms
from kg.store.quads import Mask
from kg.store.tables import Keys, Rows, grouping

_OF_NOTHING = {"COUNT": 0, "SUM": 0, "AVG": 0, "GROUP_CONCAT": ""}


@dataclass(frozen=True)
class Groups:
    """The group of each row, and how many groups there are."""

    of_row: Rows
    count: int

    def sizes(self, chosen: Mask | None = None) -> Keys:
        """How many rows of each group there are, or are chosen."""
        if self.count == 1:
            return np.array([len(self.of_row) if chosen is None else np.count_nonzero(chosen)])
        return np.bincount(self.of_row if chosen is None or chosen.all() else self.of_row[chosen], minlength=self.count)

    def lack(self, chosen: Mask) -> Mask:
        """The groups that have no chosen row."""
        empty: Mask = self.sizes(chosen) == 0 if chosen.any() else np.ones(self.count, bool)
        return empty

    def first(self, chosen: Mask) -> Rows:
        """The first chosen row of each group, or else the first row of all."""
        rows, found = chosen.nonzero()[0], np.full(self.count, len(chosen))
        np.minimum.at(found, self.of_row.take(rows), rows)
        found %= len(chosen)
        return found


def aggregate(node: Aggregate, groups: Groups, values: Operand, delegate: Delegate) -> Operand:
    """One value for each group."""
    vocabulary = values.vocabulary
    if not len(values):
        term = terms.from_python(_OF_NOTHING[node.name]) if node.name in _OF_NOTHING else None
        return Operand(vocabulary, vocabulary.ids([term])).spread(groups.count)
    if node.distinct and node.name in ("COUNT", "GROUP_CONCAT"):
        rows = grouping([groups.of_row, values.ids], len(values))[1]
        rows = rows if node.name == "COUNT" else np.sort(rows)
        groups, values = Groups(groups.of_row.take(rows), groups.count), values.take(rows)
        node = replace(node, distinct=False)
    found: Operand | None
    if node.name == "COUNT":
        return Numbers.integers(vocabulary, groups.sizes(values.bound))
    if node.name == "SAMPLE":
        return Operand(vocabulary, values.take(groups.first(values.bound)).ids * ~groups.lack(values.bound))
    if node.name in ("MIN", "MAX"):
        return _extreme(groups, values, ordering.ranks(values, delegate) * (1.0 if node.name == "MIN" else -1.0))
    if node.name == "GROUP_CONCAT":
        found = _concatenation(groups, values, terms.lexical(node.separator or '" "'))
    else:
        found = None if node.distinct else _total(groups, values, mean=node.name == "AVG")
    if found is None:
        return Operand(vocabulary, delegate.aggregate(node, groups.of_row, values.ids, groups.count))
    return found


def _extreme(groups: Groups, values: Operand, ranks: Keys) -> Operand:
    least = np.full(groups.count, np.inf)
    np.minimum.at(least, groups.of_row, ranks)
    found = values.take(groups.first(ranks == least.take(groups.of_row)))
    return found if values.bound.all() else Operand(values.vocabulary, found.ids * groups.lack(~values.bound))


def _total(groups: Groups, values: Operand, *, mean: bool) -> Operand | None:
    if not numbers.is_plain(values):
        return None
    vocabulary, valid, present = values.vocabulary, groups.lack(~values.of(NUMERIC)), values.present & NUMERIC
    if present in (FLOAT, DOUBLE):
        precision = np.float32 if present == FLOAT else np.float64
        totals: npt.NDArray[np.floating] = np.zeros(groups.count, precision)
        with np.errstate(all="ignore"):
            np.add.at(totals, groups.of_row, values.numbers.astype(precision, copy=False))
        totals = totals / groups.sizes().astype(precision) if mean else totals
        is_finite = np.isfinite(totals).all()
        return Numbers(vocabulary, kinds_where(valid, present), totals.astype(np.float64)) if is_finite else None
    places = int(values.places.max())
    if present & ~EXACT or np.abs(units := numbers.units(values, places)).sum() >= numbers.LIMIT:
        return None
    totals = np.bincount(groups.of_row, units, groups.count).astype(np.float64, copy=False)
    if mean:
        divisors = groups.sizes() * valid * 10.0**places
        return Quotients(vocabulary, totals, divisors) if divisors.max() < numbers.LIMIT else None
    kinds = kinds_where(valid, np.where(groups.lack(values.of(DECIMAL)), INTEGER, DECIMAL).astype(np.uint16))
    return Numbers(vocabulary, kinds, totals / 10.0**places, np.full(groups.count, places, np.uint8))


def _concatenation(groups: Groups, values: Operand, separator: str) -> Operand | None:
    if values.present & (OTHER | TRIPLE):
        return None
    frame = pl.DataFrame({"group": groups.of_row, "text": values.text})
    text = frame.group_by("group").agg(pl.col("text").str.join(separator)).sort("group")["text"]
    return Strings(values.vocabulary, text, groups.lack(~values.of(IRI | LITERAL)))
