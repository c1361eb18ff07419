"""The ids of the terms that rules use, on top of a snapshot's dictionary."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from kg.reason.tables import Ids, Mask, distinct
from kg.store.dictionary import Dictionary
from kg.store.terms import Namespace, Term

OWN = 1 << 30
"""The first id of terms that the dictionary lacks. It lies far off, so later revisions do not take these ids."""

WORK = Namespace("urn:ontoloom:work:")
"""Predicates for the intermediate results of rules. Users never see them."""

_CONTEXT = "_: "  # no blank node has such a label


class Names:
    """A dictionary, and the terms that rules name or invent beyond it."""

    def __init__(self, dictionary: Dictionary, own: Iterable[Term] = ()) -> None:
        self.dictionary = dictionary
        self.own = list(own)
        self._ids = {term: OWN + at for at, term in enumerate(self.own)}
        self.work = {id for term, id in self._ids.items() if term in WORK}

    def find(self, term: Term) -> int | None:
        """A term's id, or None if it has none."""
        return self._ids.get(term) or self.dictionary.id(term)

    def id(self, term: Term) -> int:
        """A term's id, which it is given if it has none."""
        if term not in self._ids:
            self._ids[term] = self.dictionary.id(term) or self._add(term)
        return self._ids[term]

    def invent(self, term: Term) -> int:
        """The id of a term that no dictionary can hold."""
        return self._ids.get(term) or self._add(term)

    def context(self, kind: str, left: int, right: int) -> int:
        """The id of a class that classification makes up from two terms."""
        return self.invent(f"{_CONTEXT}{kind} {left} {right}")

    def is_context(self, id: int) -> bool:
        return id >= OWN and self.term(id).startswith(_CONTEXT)

    def overtaken(self, terms: pl.Series) -> bool:
        """Whether any of some terms, new to the dictionary, already has an id here."""
        return any(term in self._ids for term in terms)

    def ids(self, terms: pl.Series) -> Ids:
        """The id of each term, giving ids to new ones."""
        ids = self.dictionary.ids(terms).fill_null(0).to_numpy().astype(np.int64)
        missing = np.flatnonzero(ids == 0)
        ids[missing] = [self.invent(term) for term in terms.gather(missing)]
        return ids

    def term(self, id: int) -> Term:
        return self.own[id - OWN] if id >= OWN else self.dictionary.term(id)

    def decode(self, ids: Ids) -> pl.Series:
        """The term of each id."""
        own = np.flatnonzero(ids >= OWN)
        if not len(own):
            return self.dictionary.all.gather(ids)
        terms = self.dictionary.all.gather(np.where(ids >= OWN, 0, ids))
        return terms.scatter(own, pl.Series([self.own[at] for at in (ids[own] - OWN).tolist()], dtype=pl.String))

    def starts_with(self, ids: Ids, *starts: str) -> Mask:
        """Whether each term begins in one of these ways, which tells its kind."""
        if len(ids) > len(self.dictionary) // 4 > 256 and ids.max() < OWN:
            return self._starts_with(self.dictionary.all, starts)[ids]
        return self._starts_with(self.decode(ids), starts)

    @staticmethod
    def _starts_with(terms: pl.Series, starts: tuple[str, ...]) -> Mask:
        found: Mask = np.logical_or.reduce([terms.str.starts_with(start).to_numpy() for start in starts])
        return found

    def exported(self, dictionary: Dictionary, *columns: Ids) -> tuple[Dictionary, list[Ids]]:
        """Columns under the ids of a dictionary, and that dictionary extended by the terms that it lacked."""
        places = [np.flatnonzero(column >= OWN) for column in columns]
        own = distinct(np.concatenate([column[at] for column, at in zip(columns, places, strict=True)]))
        if not len(own):
            return dictionary, list(columns)
        terms = self.decode(own)
        dictionary = dictionary.extended(terms)
        ids = dictionary.ids(terms).to_numpy()
        renumbered = [column.copy() for column in columns]
        for column, at in zip(renumbered, places, strict=True):
            column[at] = ids[own.searchsorted(column[at])]
        return dictionary, renumbered

    def _add(self, term: Term) -> int:
        id = self._ids[term] = OWN + len(self.own)
        self.own.append(term)
        if term in WORK:
            self.work.add(id)
        return id
