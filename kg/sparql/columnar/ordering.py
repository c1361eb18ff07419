"""SPARQL's order of terms, as numbers to sort by."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kg.sparql.columnar import readings
from kg.sparql.columnar.delegation import Delegate
from kg.sparql.columnar.operands import Operand, Quotients
from kg.sparql.columnar.readings import BLANK, DOUBLE, EXACT, FLOAT, IRI, NODE, STRING, TEXT
from kg.sparql.columnar.strings import mask
from kg.store import terms
from kg.store.columns import datatype
from kg.store.quads import distinct
from kg.store.tables import Keys, Rows, grouping

_BY_NUMBER = (EXACT | DOUBLE, FLOAT, readings.BOOLEAN, readings.DATE, readings.LOCAL_TIME, readings.ZONED_TIME)
_BY_TEXT = NODE | TEXT | readings.FOREIGN
_TIERS = (readings.ERROR | NODE, readings.NUMERIC | readings.BOOLEAN, readings.MOMENT, TEXT | readings.FOREIGN)
_FEW = 200


def ranks(operand: Operand, delegate: Delegate) -> Keys:
    """Numbers that sort as the values do, and are equal for a tie. An error comes before everything."""
    if any(map(operand.only, _BY_NUMBER)) and _is_faithful(operand):
        return np.where(operand.bound, operand.numbers, -np.inf)
    if not operand.only(_BY_TEXT):
        return _in_tiers(operand, delegate)
    if len(operand) <= _FEW:
        found = operand.vocabulary.term_list(operand.ids)
        keys = dict(zip(found, operand.kinds.tolist(), strict=True))
        places = {term: at for at, term in enumerate(sorted(keys, key=lambda term: _key(term or "", keys[term])))}
        return np.array([places[term] for term in found])
    numbers, firsts = grouping([operand.ids], len(operand))
    values = operand.take(firsts)
    columns = {"class": np.minimum(values.kinds, STRING), "text": values.text}
    if values.present & ~(NODE | STRING):
        whole = operand.vocabulary.terms(values.ids, "term").to_frame()
        columns["datatype"] = whole.select(datatype(pl.col("term")).str.strip_chars("<>")).to_series()
        columns["tag"] = values.tags
    by = ["text"] if values.present in (IRI, STRING) and values.bound.all() else list(columns)
    ranked = np.empty(len(firsts), np.intp)
    ranked[pl.DataFrame(columns).select(pl.arg_sort_by(by)).to_series().to_numpy()] = np.arange(len(firsts))
    return ranked.take(numbers)


def _in_tiers(operand: Operand, delegate: Delegate) -> Keys:
    """SPARQL leaves the order of numbers, moments and texts open. It is Oxigraph's here, and each is ranked alone."""
    tiers = _TIERS if operand.only(sum(_TIERS)) else (_TIERS[0], readings.LITERAL | readings.TRIPLE)
    if any(map(operand.only, tiers)):
        return delegate.ranks(operand.ids)
    found = np.empty(len(operand), np.intp)
    for number, tier in enumerate(tiers):
        if len(rows := operand.of(tier).nonzero()[0]):
            found[rows] = number * len(operand) + np.unique(ranks(operand.take(rows), delegate), return_inverse=True)[1]
    return found


def _key(term: str, kind: int) -> tuple[int, str, str, str]:
    return min(kind, STRING), terms.lexical(term), (terms.datatype(term) or "")[1:-1], terms.language(term) or ""


def _is_faithful(operand: Operand) -> bool:
    """Whether the doubles are equal only where the values are."""
    if isinstance(operand, Quotients) and operand.is_faithful:
        return True
    if not operand.present & EXACT or operand.places.max() != readings.ROUNDED:
        return True
    if isinstance(operand, Quotients) or operand.present & DOUBLE:
        return False
    return len(distinct(operand.numbers[operand.bound])) == len(distinct(operand.ids[operand.bound]))


def contenders(operand: Operand, descending: bool, count: int, delegate: Delegate) -> Rows:
    """The rows that may be among the first `count`, given the first key: found without sorting."""
    if operand.present in (IRI, BLANK, STRING) and operand.bound.all():
        text = operand.text
        within = text >= text.top_k(count).min() if descending else text <= text.bottom_k(count).max()
        return mask(within).nonzero()[0]
    if operand.present & NODE and operand.present & ~NODE:
        side = ((operand.kinds >= STRING) == descending).nonzero()[0]
        if len(side) >= count:
            return side.take(contenders(operand.take(side), descending, count, delegate))
    keys = -ranks(operand, delegate) if descending else ranks(operand, delegate)
    rows: Rows = (keys <= np.partition(keys, count - 1)[count - 1]).nonzero()[0]
    return rows


def order(keys: Sequence[tuple[Operand, bool]], delegate: Delegate) -> Rows:
    """The stable order of rows, given each key's values and whether it descends."""
    columns = [-ranks(operand, delegate) if descending else ranks(operand, delegate) for operand, descending in keys]
    if len(columns[0]) <= 10 * _FEW:
        return np.lexsort(columns[::-1])
    frame = pl.DataFrame({str(at): column + 0 for at, column in enumerate(columns)})
    return frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy().astype(np.intp)
