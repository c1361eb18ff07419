"""Solutions as NumPy columns of ids, and the joins between them.

Ids are dense, so a join looks its keys up by position and hashes nothing; and a call on a few rows costs a microsecond.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

from kg.store.quads import Ids, Mask

type Rows = npt.NDArray[np.intp]
type Keys = npt.NDArray[Any]

UNBOUND = 0
"""The id of the unnamed graph, which no variable can hold."""

PIECE = 1 << 18
"""The most rows that one step of a join makes at a time."""

_GROWTH = 8


class Deferred(Protocol):
    """Computed values, which get their ids only if something asks for them."""

    def take(self, rows: Rows) -> Deferred: ...
    def encode(self) -> Ids: ...


class Table:
    """A bag of solutions. Only the `loose` columns can hold `UNBOUND`."""

    __slots__ = ("columns", "height", "loose")

    def __init__(self, columns: dict[str, Ids | Deferred], height: int, loose: frozenset[str] = frozenset()) -> None:
        self.columns, self.height, self.loose = columns, height, loose

    def __getitem__(self, name: str) -> Ids:
        column = self.columns.get(name)
        if column is None:
            return np.zeros(self.height, np.uint32)
        if not isinstance(column, np.ndarray):
            column = self.columns[name] = column.encode()
        return column

    def binds(self, name: str) -> bool:
        """Whether a variable is known to be bound in every row."""
        return name in self.columns and name not in self.loose

    def take(self, rows: Rows) -> Table:
        return Table({name: column.take(rows) for name, column in self.columns.items()}, len(rows), self.loose)

    def where(self, mask: Mask) -> Table:
        rows = mask.nonzero()[0]
        return self if len(rows) == self.height else self.take(rows)

    def slice(self, start: int, stop: int | None = None) -> Table:
        start, stop = min(start, self.height), self.height if stop is None else min(stop, self.height)
        if stop - start == self.height:
            return self
        columns = {
            name: column[start:stop] if isinstance(column, np.ndarray) else column.take(np.arange(start, stop))
            for name, column in self.columns.items()
        }
        return Table(columns, stop - start, self.loose)

    def select(self, names: Iterable[str]) -> Table:
        return Table({name: self.columns[name] for name in names if name in self.columns}, self.height, self.loose)

    def without(self, names: Sequence[str]) -> Table:
        columns = {name: column for name, column in self.columns.items() if name not in names}
        return Table(columns, self.height, self.loose.difference(names))

    def adding(self, name: str, column: Ids | Deferred, *, loose: bool = False) -> Table:
        names = self.loose | {name} if loose else self.loose - {name} if name in self.loose else self.loose
        return Table({**self.columns, name: column}, self.height, names)

    def split(self, names: Iterable[str]) -> list[Table]:
        """The rows in parts, in each of which each of these variables is either always bound or absent."""
        parts = [self]
        for name in names:
            if name in self.loose and name in self.columns:
                halves = ((part, part[name] != UNBOUND) for part in parts)
                parts = [half for part, bound in halves for half in part._halves(name, bound) if half.height]
        return parts

    def _halves(self, name: str, bound: Mask) -> tuple[Table, Table]:
        kept = self.where(bound)
        return Table(kept.columns, kept.height, kept.loose - {name}), self.without([name]).where(~bound)


def unit() -> Table:
    """The one solution that binds nothing."""
    return Table({}, 1)


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of all the tables."""
    if len(tables) == 1:
        return tables[0]
    names = dict.fromkeys(name for table in tables for name in table.columns)
    loose = frozenset(name for name in names if not all(table.binds(name) for table in tables))
    columns: dict[str, Ids | Deferred] = {name: np.concatenate([table[name] for table in tables]) for name in names}
    return Table(columns, sum(table.height for table in tables), loose)


def packed(high: Keys, low: Keys) -> Keys:
    """Two columns of 32 bits as one that sorts by the first and then by the second."""
    keys = high.astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= low.astype(np.uint32, copy=False)
    return keys


def unpacked(keys: Keys) -> tuple[Ids, Ids]:
    return (keys >> np.uint64(32)).astype(np.uint32), keys.astype(np.uint32)


def spans(total: int, first: int) -> Iterator[tuple[int, int]]:
    """Cuts a range into pieces that grow from `first` rows, so that a reader who wants few rows pays for few."""
    start, size = 0, min(first, PIECE)
    while start < total:
        yield start, min(start + size, total)
        start, size = start + size, min(size * _GROWTH, PIECE)


def expansions(starts: Rows, sizes: Rows, first: int) -> Iterator[tuple[Rows, Rows]]:
    """Each row's number beside each position of its range, in bounded pieces."""
    ends = sizes.cumsum()
    total = int(ends[-1]) if len(ends) else 0
    shifts = starts + sizes - ends
    for start, stop in spans(total, max(first, 4 * len(sizes))):
        if stop - start == total:
            rows = np.arange(len(sizes)).repeat(sizes)
        else:
            low, high = ends.searchsorted(start, "right"), ends.searchsorted(stop) + 1
            rows = np.arange(low, high).repeat(np.diff(np.minimum(ends[low:high], stop), prepend=start))
        yield rows, shifts.take(rows) + np.arange(start, stop)


class Lookup:
    """Finds keys in a sorted column: by halving at first, and by position once that has become the cheaper way."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        # A table by position has a spare place at each end, to which all keys outside it are clipped.
        self._base = int(keys[0]) - 1 if len(keys) else 0
        self._width = int(keys[-1]) - self._base + 2 if len(keys) else 1
        self._searched = 0
        self._starts: Keys | None = None

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.keys[1:] != self.keys[:-1])) + 1 if len(self.keys) else 0

    def search(self, keys: Keys) -> tuple[Rows, Rows]:
        """Where the run of each key starts, and how long it is."""
        starts = self.keys.searchsorted(keys)
        return starts, self.keys.searchsorted(keys, "right") - starts

    def ranges(self, keys: Keys) -> tuple[Rows, Rows]:
        """`search`, for any number of keys."""
        table = self._starts
        if len(keys) < 32 or (table is None and not self.pays(len(keys))):
            return self.search(keys)
        if table is None:
            table = np.zeros(self._width + 1, np.int32)
            np.cumsum(np.bincount(self.places(self.keys), minlength=self._width), out=table[1:])
            self._starts = table if self.is_compact else None
        places = self.places(keys)
        starts = table[:-1].take(places, mode="clip")
        return starts, table[1:].take(places, mode="clip") - starts

    def holds(self, keys: Keys) -> Mask:
        if not len(self.keys):
            return np.zeros(len(keys), bool)
        if len(keys) * 400 < self._width + 40 * len(self.keys) or self.keys.itemsize > 4:
            found: Mask = self.keys.take(self.keys.searchsorted(keys), mode="clip") == keys
            return found
        return self.by_place(np.True_).take(self.places(keys), mode="clip")

    @property
    def is_compact(self) -> bool:
        """Whether a table by position is small enough beside the keys to be kept."""
        return self._width <= 16 * len(self.keys) + 65_536

    def pays(self, count: int) -> bool:
        """Whether a table by position is worth making, after one more search for this many keys."""
        self._searched = self._searched * self.is_compact + count
        return self.keys.itemsize == 4 and self._searched * 24 > self._width + len(self.keys)

    def places(self, keys: Keys) -> Rows:
        places: Rows = np.subtract(keys, self._base, dtype=np.intp)
        return places

    def by_place(self, values: Any) -> Keys:
        """A table by position with a value for each key, and zero elsewhere."""
        table = np.zeros(self._width, values.dtype)
        table[self.places(self.keys)] = values
        return table


class Joinable:
    """A table that others are joined with, which keeps the indexes made for them."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._parts: dict[tuple[str, ...], list[Joinable]] = {}
        self._indexes: dict[tuple[str, ...], tuple[Lookup, Rows]] = {}

    def shared(self, other: Table) -> tuple[str, ...]:
        return tuple(name for name in self.table.columns if name in other.columns)

    def join(self, left: Table, first: int = PIECE, *, overlapping: bool = False) -> Iterator[Table]:
        """The compatible pairs, merged. With `overlapping`, a pair must also have a bound variable in common."""
        shared = self.shared(left)
        if not self.table.height or (overlapping and not shared):
            return
        if not left.columns and left.height == 1:
            yield from (self.table.slice(*span) for span in spans(self.table.height, first))
        elif left.loose.isdisjoint(shared) and self.table.loose.isdisjoint(shared):
            yield from self._join_bound(left, shared, first)
        else:
            if shared not in self._parts:
                self._parts[shared] = list(map(Joinable, self.table.split(shared)))
            for part in left.split(shared):
                for right in self._parts[shared]:
                    yield from right.join(part, first, overlapping=overlapping)

    def growth(self, left: Table) -> float:
        """How many rows one row of `left` is expected to become."""
        shared = tuple(name for name in self.shared(left) if left.binds(name) and self.table.binds(name))[:2]
        if not shared or not self.table.height:
            return self.table.height
        return float(self._index(shared)[0].search(_keys(sample(left), shared))[1].mean())

    def _join_bound(self, left: Table, shared: tuple[str, ...], first: int) -> Iterator[Table]:
        order = None
        if shared:
            lookup, order = self._index(shared[:2])
            starts, sizes = lookup.ranges(_keys(left, shared[:2]))
        else:
            starts, sizes = np.zeros(left.height, np.intp), np.full(left.height, self.table.height)
        others = self.table.without(shared)
        for rows, matches in expansions(starts, sizes, first):
            matches = matches if order is None else order.take(matches)
            for name in shared[2:]:
                same = left[name].take(rows) == self.table[name].take(matches)
                rows, matches = rows[same], matches[same]
            if len(rows):
                loose = left.loose.intersection(left.columns) | others.loose.intersection(others.columns)
                yield Table(left.take(rows).columns | others.take(matches).columns, len(rows), loose)

    def _index(self, names: tuple[str, ...]) -> tuple[Lookup, Rows]:
        if names not in self._indexes:
            keys = _keys(self.table, names)
            order = sorting(keys)
            self._indexes[names] = Lookup(keys.take(order)), order
        return self._indexes[names]


def sample(table: Table, size: int = 64) -> Table:
    """A few rows, evenly spread."""
    return table if table.height <= size else table.take(np.arange(size) * table.height // size)


def sorting(keys: Keys) -> Rows:
    """The stable order of non-negative integers. Sorting each with its row number attached beats `argsort`."""
    bits = len(keys).bit_length()
    if len(keys) < 512 or int(keys.max()).bit_length() + bits > 63:
        return keys.argsort(kind="stable")
    both = keys.astype(np.intp) << bits
    both |= np.arange(len(keys))
    both.sort()
    both &= (1 << bits) - 1
    return both


def grouping(columns: Sequence[Keys], height: int) -> tuple[Rows, Rows]:
    """Numbers the distinct rows of some columns in sorted order: each row's number, and each number's first row."""
    keys, width = np.zeros(height, np.intp), 1
    if height < 2:
        return keys, keys
    if len(columns) == 1 and (columns[0][1:] >= columns[0][:-1]).all():
        firsts = np.append(0, (columns[0][1:] != columns[0][:-1]).nonzero()[0] + 1)
        return np.arange(len(firsts)).repeat(np.diff(firsts, append=height)), firsts
    for column in columns:
        low = int(column.min())
        size = int(column.max()) - low + 1
        if width * size >> 62:
            keys, firsts = _numbered(keys, width)
            width = len(firsts)
        shifted = np.subtract(column, low, dtype=np.intp)
        keys, width = shifted if width == 1 else keys * size + shifted, width * size
    return _numbered(keys, width)


def _numbered(keys: Rows, width: int) -> tuple[Rows, Rows]:
    if width <= 16 * len(keys):
        table = np.full(width, len(keys), np.int32)
        np.minimum.at(table, keys, np.arange(len(keys), dtype=np.int32))
        present = (table < len(keys)).nonzero()[0]
        firsts = table.take(present).astype(np.intp)
        table[present] = np.arange(len(present))
        return table.take(keys).astype(np.intp), firsts
    order = sorting(keys)
    keys = keys.take(order)
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    numbers = np.empty(len(keys), np.intp)
    numbers[order] = is_first.cumsum() - 1
    return numbers, order[is_first]


def distinct_rows(table: Table, names: Iterable[str] | None = None) -> Table:
    """The first of each set of rows that are equal in all columns or in the named ones, in their order."""
    if table.height < 2:
        return table
    firsts = grouping([table[name] for name in (table.columns if names is None else names)], table.height)[1]
    return table if len(firsts) == table.height else table.take(np.sort(firsts))


def _keys(table: Table, names: tuple[str, ...]) -> Keys:
    return table[names[0]] if len(names) == 1 else packed(table[names[0]], table[names[1]])
