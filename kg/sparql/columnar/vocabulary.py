"""The ids of one query: those of the snapshot, followed by those of its own constants and computed terms."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from kg.sparql.columnar.readings import Readings
from kg.store.dictionary import Dictionary
from kg.store.quads import FEW, Ids, distinct
from kg.store.tables import UNBOUND, Keys
from kg.store.terms import Term

_READINGS: WeakKeyDictionary[object, Readings] = WeakKeyDictionary()
_NO_READINGS = Readings(0)


class Vocabulary:
    """Equal terms have equal ids, whether stored or computed. The dictionary itself is never changed."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary, self._stored = dictionary, len(dictionary)
        self._own: dict[Term, int] = {}
        self._own_terms: list[Term] = []
        self._lasting = len(dictionary.shared.terms)
        self._passing = _NO_READINGS

    def id(self, term: Term | None) -> int:
        return UNBOUND if not term else self._own.get(term) or self._dictionary.id(term) or self._new(term)

    def ids(self, terms: pl.Series | Sequence[Term | None]) -> Ids:
        if len(terms) <= 16:
            return np.array([self.id(term) for term in terms], np.uint32)
        column = terms if isinstance(terms, pl.Series) else pl.Series(terms, dtype=pl.String)
        column = column.fill_null("")
        stored = self._dictionary.ids(column)
        found: Ids = stored.fill_null(UNBOUND).to_numpy(writable=True)
        if stored.has_nulls():
            missing, own = stored.is_null(), self._own
            found[missing.to_numpy()] = [own.get(term) or self._new(term) for term in column.filter(missing).to_list()]
        return found

    def term_list(self, ids: Ids) -> list[Term | None]:
        """The terms as a list, with None where unbound."""
        if len(ids) > 64:
            return self.terms(ids).to_list()
        stored, own, count = self._dictionary.all.item, self._own_terms, self._stored
        return [None if not id else stored(id) if id < count else own[id - count] for id in ids.tolist()]

    def terms(self, ids: Ids, name: str = "") -> pl.Series:
        """The terms as a column, with null where unbound."""
        if len(ids) <= 64:
            return pl.Series(name, self.term_list(ids), pl.String)
        terms, positions = self._dictionary.all, pl.Series(ids)
        if ids.max() >= self._stored:
            terms = pl.concat([terms, pl.Series(self._own_terms, dtype=pl.String)], rechunk=False)
        return terms.gather(positions if ids.all() else positions.set(positions == UNBOUND, None)).alias(name)

    def read(self, ids: Ids, field: str) -> Keys:
        """One array of `Readings`, for these ids. The kinds must be asked for first."""
        if not len(ids) or ids.max() < self._lasting:
            return self._field(self._shared, 0, ids, field)
        if len(self._passing.kinds) < (size := self._stored - self._lasting + len(self._own_terms)):
            older, self._passing = self._passing, Readings(2 * size)
            for name, known in vars(older).items():
                getattr(self._passing, name)[: len(known)] = known
        is_passing = ids >= self._lasting
        if is_passing.all():
            return self._field(self._passing, self._lasting, ids, field)
        found = self._field(self._shared, 0, np.where(is_passing, UNBOUND, ids), field)
        found[is_passing] = self._field(self._passing, self._lasting, ids[is_passing], field)
        return found

    @cached_property
    def _shared(self) -> Readings:
        """The readings that outlive the query: those of the part of the dictionary that writes leave alone."""
        table = self._dictionary.shared
        return _READINGS.get(table) or _READINGS.setdefault(table, Readings(self._lasting))

    def _field(self, readings: Readings, start: int, ids: Ids, field: str) -> Keys:
        places = ids - np.uint32(start) if start else ids
        found: Keys = getattr(readings, field).take(places)
        if field == "kinds" and not found.all():
            new = distinct(ids[found == 0])
            terms: Any = (
                self.terms(new).fill_null("") if len(new) > 8 * FEW else [term or "" for term in self.term_list(new)]
            )
            readings.learn(new - np.uint32(start), terms)
            return readings.kinds.take(places)
        return found

    def _new(self, term: Term) -> int:
        id = self._own[term] = self._stored + len(self._own_terms)
        self._own_terms.append(term)
        return id
