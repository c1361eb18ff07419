"""Sets of quads as id frames, and the sorted, indexed block that holds most of a snapshot."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import numpy.typing as npt
import polars as pl

from kg.store.columns import ID_SCHEMA

type Ids = npt.NDArray[np.uint32]
type Mask = npt.NDArray[np.bool_]
NO_QUADS = pl.DataFrame(schema=ID_SCHEMA)

FEW = 128
"""Up to this many rows, Python and NumPy are quicker than a Polars call, which goes through a thread pool."""

_SHIFT = pl.Series([2**32], dtype=pl.UInt128)
_SCANS_BEFORE_INDEXING = 4  # a one-shot command is done before an index would pay


def id_frame(columns: Iterable[npt.ArrayLike]) -> pl.DataFrame:
    """An id frame from its subjects, predicates, objects and graphs."""
    return pl.DataFrame(
        [pl.Series(name, np.asarray(ids, np.uint32)) for name, ids in zip("spog", columns, strict=True)]
    )


def where(quads: pl.DataFrame, mask: Mask) -> pl.DataFrame:
    if mask.all():
        return quads
    if not mask.any():
        return NO_QUADS
    return quads.filter(pl.Series(mask)) if len(mask) > 32 * FEW else id_frame(ids[mask] for ids in _arrays(quads))


def _arrays(quads: pl.DataFrame) -> list[Ids]:
    return [quads.get_column(name).to_numpy() for name in "spog"]


def _keys(quads: pl.DataFrame) -> pl.Series:
    """One number a quad, in the order of predicate, subject, object and graph."""
    p, s, o, g = (quads[name].cast(pl.UInt128) for name in "psog")
    return ((p * _SHIFT + s) * _SHIFT + o) * _SHIFT + g


def ordered(quads: pl.DataFrame) -> pl.DataFrame:
    """The distinct quads, sorted by predicate, subject, object and graph."""
    if quads.height < 2 or _in_order(*_arrays(quads)):
        return quads
    if (narrow := _ordered_in_64_bits(*_arrays(quads))) is not None:
        return narrow
    keys = _keys(quads)
    order = keys.arg_sort()
    keys = keys.gather(order)
    return quads[order.filter(keys.ne_missing(keys.shift()))].rechunk()


def _in_order(s: Ids, p: Ids, o: Ids, g: Ids) -> bool:
    if not (p[1:] >= p[:-1]).all():
        return False
    rises = g[1:] > g[:-1]
    for ids in (o, s, p):
        rises = (ids[1:] > ids[:-1]) | (rises & (ids[1:] == ids[:-1]))
    return bool(rises.all())


def _ordered_in_64_bits(s: Ids, p: Ids, o: Ids, g: Ids) -> pl.DataFrame | None:
    """Where a quad fits one machine word, with predicates and graphs by rank, a plain sort is three times as quick."""
    predicates, graphs = distinct(p), distinct(g)
    widths = [int(largest).bit_length() for largest in (s.max(), o.max(), len(graphs) - 1)]
    if sum(widths) + (len(predicates) - 1).bit_length() > 64:
        return None
    keys = _ranks(p, predicates).astype(np.uint64)
    for part, width in zip((s, o, _ranks(g, graphs)), widths, strict=True):
        keys <<= width
        keys |= part
    keys = distinct(keys)
    parts = []
    for width in reversed(widths):
        parts.append(keys.astype(np.uint32) & np.uint32((1 << width) - 1))
        keys >>= width
    return id_frame((parts[2], predicates[keys.view(np.int64)], parts[1], graphs[parts[0]]))


def _ranks(column: Ids, values: Ids) -> Ids:
    if len(column) < values[-1] // 16:
        return values.searchsorted(column).astype(np.uint32)
    table = np.zeros(int(values[-1]) + 1, np.uint32)
    table[values] = np.arange(len(values))
    return table[column]


def among(quads: pl.DataFrame, others: pl.DataFrame) -> Mask:
    """For each quad, whether `others` holds it."""
    if quads.is_empty() or others.is_empty():
        return np.zeros(quads.height, dtype=bool)
    if quads.height <= FEW and others.height <= 64 * FEW:
        others = where(others, np.isin(others["s"].to_numpy(), quads["s"].to_numpy()))
        if others.height <= FEW:
            held = set(_rows(others))
            return np.array([row in held for row in _rows(quads)])
    return _sorted_holds(_keys(others).sort(), _keys(quads))


def _rows(quads: pl.DataFrame) -> Iterable[tuple[int, ...]]:
    return zip(*(ids.tolist() for ids in _arrays(quads)), strict=True)


def minus(quads: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return quads if quads.is_empty() or others.is_empty() else where(quads, ~among(quads, others))


def plus(quads: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Two sets that have no quad in common, together."""
    if quads.is_empty() or others.is_empty():
        return others if quads.is_empty() else quads
    if quads.height + others.height <= 256 * FEW:
        return id_frame(np.concatenate(pair) for pair in zip(_arrays(quads), _arrays(others), strict=True))
    return pl.concat([quads, others], rechunk=quads.n_chunks() > 4)


def compose(
    added: pl.DataFrame, removed: pl.DataFrame, then_added: pl.DataFrame, then_removed: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What two successive changes add and remove between them. Each must hold only quads that it really changed."""
    return (
        plus(minus(added, then_removed), minus(then_added, removed)),
        plus(minus(removed, then_added), minus(then_removed, added)),
    )


def keep(quads: pl.DataFrame, wanted: dict[str, Ids]) -> pl.DataFrame:
    """The quads that have one of the wanted ids in each named position."""
    for name, ids in wanted.items():
        if quads.is_empty():
            break
        column = quads[name].to_numpy()
        quads = where(quads, column == ids[0] if len(ids) == 1 else np.isin(column, ids))
    return quads


def distinct[Number: np.number](numbers: npt.NDArray[Number]) -> npt.NDArray[Number]:
    """The sorted, distinct numbers; several times quicker than `numpy.unique`, which hashes."""
    if not (numbers[1:] >= numbers[:-1]).all():
        numbers = np.sort(numbers)
    first = np.ones(len(numbers), dtype=bool)
    first[1:] = numbers[1:] != numbers[:-1]
    return numbers if first.all() else numbers[first]


def counts(column: pl.Series) -> Counter[int]:
    return Counter(dict(column.value_counts().iter_rows()) if len(column) > 256 else column.to_list())


def _sorted_holds(sorted_keys: pl.Series, keys: pl.Series) -> Mask:
    at = sorted_keys.search_sorted(keys).clip(upper_bound=len(sorted_keys) - 1)
    return (sorted_keys.gather(at) == keys).to_numpy()


def _rows_holding(column: Ids, ids: Ids) -> npt.NDArray[np.intp]:
    """The positions at which a sorted column holds any of the distinct `ids`."""
    starts, ends = column.searchsorted(ids), column.searchsorted(ids, "right")
    sizes = ends - starts
    rows: npt.NDArray[np.intp] = np.repeat(ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    return rows


class Block:
    """Distinct quads in the order of `ordered`, shared by every snapshot that differs little from them."""

    def __init__(self, quads: pl.DataFrame = NO_QUADS) -> None:
        self.quads = quads.rechunk()
        self._columns: dict[str, Ids] = dict(zip("spog", _arrays(self.quads), strict=True))
        self._indexes: dict[str, tuple[Ids, Ids]] = {}
        self._scans = 0
        self._last_without: tuple[frozenset[int], Block] | None = None

    @cached_property
    def predicates(self) -> Counter[int]:
        return self._runs(self.quads["p"])

    @cached_property
    def graphs(self) -> Counter[int]:
        return self._runs(self.quads["g"].sort())

    @cached_property
    def repeats_triples(self) -> bool:
        """Whether any triple is in two graphs."""
        s, p, o = (self._columns[name] for name in "spo")
        return len(self.graphs) > 1 and bool(((s[1:] == s[:-1]) & (o[1:] == o[:-1]) & (p[1:] == p[:-1])).any())

    @cached_property
    def _keys(self) -> pl.Series:
        return _keys(self.quads)

    def holds(self, quads: pl.DataFrame) -> Mask:
        """For each quad, whether it is here."""
        if self.quads.is_empty():
            return among(quads, NO_QUADS)
        if quads.height > FEW:
            return _sorted_holds(self._keys, _keys(quads))
        return np.array([self._holds(*quad) for quad in zip(*_arrays(quads), strict=True)], dtype=bool)

    def _holds(self, s: np.uint32, p: np.uint32, o: np.uint32, g: np.uint32) -> bool:
        start, end = 0, self.quads.height
        for name, id in (("p", p), ("s", s), ("o", o), ("g", g)):
            span = self._columns[name][start:end]
            start, end = start + int(span.searchsorted(id)), start + int(span.searchsorted(id, "right"))
            if start == end:
                return False
        return True

    def without(self, graphs: frozenset[int]) -> Block:
        graphs = graphs.intersection(self.graphs)
        if not graphs:
            return self
        last = self._last_without
        if last is None or last[0] != graphs:
            last = self._last_without = graphs, Block(self.quads.filter(~pl.col("g").is_in(list(graphs))))
        return last[1]

    def match(self, wanted: dict[str, Ids]) -> pl.DataFrame:
        """`keep`, through an index where one helps. The ids of each position are sorted and distinct."""
        rest = dict(wanted)
        span = self.quads
        if len(rest.get("p", ())) == 1:
            p = rest.pop("p")[0]
            start, end = int(self._columns["p"].searchsorted(p)), int(self._columns["p"].searchsorted(p, "right"))
            span = span.slice(start, end - start)
            if "s" in rest and len(rest["s"]) * 8 < span.height:
                return keep(self._take(start + _rows_holding(self._columns["s"][start:end], rest.pop("s"))), rest)
        for name in "so":
            if name in rest and len(rest[name]) * 256 < span.height and (index := self._index(name)):
                values, rows = index
                found = _rows_holding(values, rest[name])
                if len(found) * 4 < span.height:
                    return keep(self._take(np.sort(rows[found])), {k: v for k, v in wanted.items() if k != name})
        return keep(span, rest)

    def about(self, subject: int) -> tuple[Ids, Ids] | None:
        """The predicates and objects of a subject's quads, once subjects have an index."""
        if not (index := self._indexes.get("s")):
            return None
        start, stop = index[0].searchsorted(np.array([subject, subject + 1], np.uint32)).tolist()
        rows = index[1][start:stop]
        return self._columns["p"].take(rows), self._columns["o"].take(rows)

    def _take(self, rows: npt.NDArray[np.integer]) -> pl.DataFrame:
        return id_frame(column[rows] for column in self._columns.values())

    def _index(self, name: str) -> tuple[Ids, Ids] | None:
        """A position's ids in sorted order, beside their rows."""
        if name not in self._indexes:
            self._scans += 1
            if self._scans <= _SCANS_BEFORE_INDEXING:
                return None
            packed = self._columns[name].astype(np.uint64) << np.uint64(32)
            packed |= np.arange(self.quads.height, dtype=np.uint64)
            packed.sort()
            self._indexes[name] = (packed >> np.uint64(32)).astype(np.uint32), packed.astype(np.uint32)
        return self._indexes[name]

    @staticmethod
    def _runs(column: pl.Series) -> Counter[int]:
        return Counter({run["value"]: run["len"] for run in column.rle()})
