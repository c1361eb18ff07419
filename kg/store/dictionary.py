"""Terms as integer ids."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice
from typing import cast

import polars as pl

from kg.store.columns import POSITIONS
from kg.store.quads import FEW, NO_QUADS, id_frame
from kg.store.terms import INFERRED, UNNAMED, Term

UNNAMED_ID, INFERRED_ID = 0, 1
"""The ids of the unnamed graph and of the graph of inferences, in every dictionary."""

_REMEMBERED = 50_000


class _Table:
    """The large, shared part of a dictionary, searched through its sort order."""

    def __init__(self, terms: pl.Series, order: pl.Series | None = None) -> None:
        self.terms = terms.rechunk()
        self._order = order
        self._found: dict[Term, int | None] = {}

    @cached_property
    def order(self) -> pl.Series:
        return self.terms.arg_sort() if self._order is None else self._order.rechunk()

    @cached_property
    def _plain_order(self) -> memoryview:
        return self.order.to_numpy().data

    @cached_property
    def _sorted(self) -> pl.Series:
        return self.terms.gather(self.order)

    def id(self, term: Term) -> int | None:
        found = self._found.get(term, -1)
        if found == -1:
            order = self._plain_order
            nearest = order[bisect_left(order, term, hi=len(order) - 1, key=self.terms.item)]
            found = nearest if self.terms.item(nearest) == term else None
            if len(self._found) < _REMEMBERED:
                self._found[term] = found
        return found

    def ids(self, terms: pl.Series) -> pl.Series:
        at = self._sorted.search_sorted(terms).clip(upper_bound=len(self.terms) - 1)
        return pl.select(pl.when(self._sorted.gather(at) == terms).then(self.order.gather(at))).to_series()


class Dictionary:
    """An immutable numbering of terms. Extending it keeps every id, and costs in proportion to what is added.

    New terms are numbered in sorted order, so the ids at a revision depend on the journal alone.
    """

    def __init__(self, table: _Table | None = None, recent: dict[Term, int] | None = None) -> None:
        self._table = table or _Table(pl.Series([UNNAMED, INFERRED]))
        self._recent = recent or {}

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Dictionary:
        """The inverse of `to_frame`."""
        return cls(_Table(frame["term"], frame["order"]))

    def to_frame(self) -> pl.DataFrame:
        """Every term by id, beside the ids in term order."""
        return pl.DataFrame({"term": self.all, "order": self.all.arg_sort() if self._recent else self._table.order})

    def __len__(self) -> int:
        return len(self._table.terms) + len(self._recent)

    @property
    def shared(self) -> _Table:
        """The first terms, which small extensions share: a key for what is worked out from those."""
        return self._table

    @cached_property
    def all(self) -> pl.Series:
        """Every term; its position is its id. It may hold terms that no quad uses any more."""
        terms = self._table.terms.alias("term")
        return pl.concat([terms, pl.Series("term", list(self._recent))], rechunk=False) if self._recent else terms

    def id(self, term: Term) -> int | None:
        """A term's id, or None if it has none."""
        return self._recent.get(term) or self._table.id(term)

    def ids(self, terms: pl.Series | Iterable[Term]) -> pl.Series:
        """The id of each term, null where it has none."""
        if not isinstance(terms, pl.Series):
            terms = pl.Series(list(terms), dtype=pl.String)
        if len(terms) <= 16:
            return pl.Series(terms.name, [term if term is None else self.id(term) for term in terms], dtype=pl.UInt32)
        if len(terms) <= FEW:
            recent = pl.Series([self._recent.get(term) for term in terms], dtype=pl.UInt32)
        elif self._recent:
            recent = terms.replace_strict(self._recent, default=None, return_dtype=pl.UInt32)
        else:
            return self._table.ids(terms).alias(terms.name)
        return self._table.ids(terms).fill_null(recent).alias(terms.name)

    def term(self, id: int) -> Term:
        term: Term = self.all[int(id)]
        return term

    def decode(self, ids: pl.Series) -> pl.Series:
        """The term of each id; null stays null."""
        if len(ids) <= 16:
            terms = self.all
            return pl.Series(ids.name, [None if id is None else terms[id] for id in ids.to_list()], dtype=pl.String)
        return self.all.gather(ids).alias(ids.name)

    def extended(self, terms: pl.Series | Iterable[Term]) -> Dictionary:
        """This dictionary with those of `terms` that it lacks."""
        if not isinstance(terms, pl.Series):
            terms = pl.Series(list(terms), dtype=pl.String)
        return self._numbered(terms.drop_nulls().unique())[0]

    def encode(self, frames: Iterable[pl.DataFrame]) -> tuple[Dictionary, pl.DataFrame]:
        """Quad frames as one id frame, with the dictionary that holds their terms. Only one frame is held at a time."""
        frames = iter(frames)
        few = list(islice(frames, 1))
        if few and few[0].height <= FEW // 4:
            few += islice(frames, 1)
            if len(few) == 1 and (encoded := self._encode_few(few[0])):
                return encoded
        kind = pl.Categorical(pl.Categories.random())
        parts = (frame for frame in chain((few.pop(0) for _ in range(len(few))), frames) if frame.height)
        coded = [[frame[name].cast(kind) for name in POSITIONS] for frame in parts]
        if not coded:
            return self, NO_QUADS
        codes = [pl.concat(column).to_physical() for column in zip(*coded, strict=True)]
        count = max(cast(int, column.max() or 0) for column in codes) + 1
        # `Categories.to_series` would give the same, but a term at a time in Python.
        dictionary, ids = self._numbered(pl.int_range(count, dtype=pl.UInt32, eager=True).cat.to(kind).cast(pl.String))
        return dictionary, pl.DataFrame(
            {name: ids.gather(column) for name, column in zip(POSITIONS, codes, strict=True)}
        )

    def _encode_few(self, frame: pl.DataFrame) -> tuple[Dictionary, pl.DataFrame] | None:
        columns = [frame[name].to_list() for name in POSITIONS]
        distinct = set(chain(*columns))
        if None in distinct or not self._has_room(len(distinct)):
            return None
        new = sorted(term for term in distinct if self.id(term) is None)
        dictionary = self._with_recent(new) if new else self
        return dictionary, id_frame([dictionary.id(term) or UNNAMED_ID for term in column] for column in columns)

    def _has_room(self, count: int) -> bool:
        return len(self._recent) + count <= max(2048, len(self) // 256)

    def _with_recent(self, new: Iterable[Term]) -> Dictionary:
        return Dictionary(self._table, self._recent | {term: id for id, term in enumerate(new, len(self))})

    def _numbered(self, distinct: pl.Series) -> tuple[Dictionary, pl.Series]:
        """The dictionary extended by distinct terms, and the id of each."""
        ids = self.ids(distinct)
        if not ids.has_nulls():
            return self, ids
        missing = ids.is_null().arg_true()
        missing = missing.gather(distinct.gather(missing).arg_sort())
        new = distinct.gather(missing).alias("term")
        numbers = pl.int_range(len(self), len(self) + len(new), dtype=pl.UInt32, eager=True)
        ids = ids.scatter(missing, numbers)
        if self._has_room(len(new)):
            return self._with_recent(new), ids
        old = pl.DataFrame({"term": self.all}).with_row_index("id")
        old = old.sort("term") if self._recent else old[self._table.order]
        order = old.merge_sorted(pl.DataFrame({"id": numbers, "term": new}), "term")["id"]
        return Dictionary(_Table(pl.concat([self.all, new]), order)), ids
