"""SPARQL's order of terms, as numbers to sort by."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kg.sparql.columnar import readings
from kg.sparql.columnar.delegation import Delegate
from kg.sparql.columnar.operands import Operand, Quotients
from kg.sparql.columnar.readings import BLANK, DOUBLE, EXACT, FLOAT, IRI, NODE, STRING, TAGGED, TEXT
from kg.sparql.columnar.strings import mask
from kg.store import terms
from kg.store.quads import distinct
from kg.store.tables import Keys, Rows, grouping

_BY_NUMBER = (EXACT | DOUBLE, FLOAT, readings.BOOLEAN, readings.DATE, readings.LOCAL_TIME, readings.ZONED_TIME)
_FEW = 200


def ranks(operand: Operand, delegate: Delegate) -> Keys:
    """Numbers that sort as the values do, and are equal for a tie. An error comes before everything."""
    if any(map(operand.only, _BY_NUMBER)) and _is_faithful(operand):
        return np.where(operand.bound, operand.numbers, -np.inf)
    if not operand.only(NODE | TEXT):
        return delegate.ranks(operand.ids)
    if len(operand) <= _FEW:
        found = operand.vocabulary.term_list(operand.ids)
        keys = dict(zip(found, operand.kinds.tolist(), strict=True))
        places = {term: at for at, term in enumerate(sorted(keys, key=lambda term: _key(term or "", keys[term])))}
        return np.array([places[term] for term in found])
    numbers, firsts = grouping([operand.ids], len(operand))
    values = operand.take(firsts)
    columns = {"class": np.minimum(values.kinds, STRING), "text": values.text}
    columns |= {"plain": values.of(STRING), "tag": values.tags} if values.present & TAGGED else {}
    by = ["text"] if values.present in (IRI, STRING) and values.bound.all() else list(columns)
    ranked = np.empty(len(firsts), np.intp)
    ranked[pl.DataFrame(columns).select(pl.arg_sort_by(by)).to_series().to_numpy()] = np.arange(len(firsts))
    return ranked.take(numbers)


def _key(term: str, kind: int) -> tuple[int, str, bool, str]:
    return min(kind, STRING), terms.lexical(term), kind == STRING, terms.language(term) or ""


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
