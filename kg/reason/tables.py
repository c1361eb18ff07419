"""Sets of id pairs as sorted NumPy arrays.

A fixpoint makes thousands of small steps against sets that keep growing. A pair is packed into one integer, so that
removing repeats is a sort and a join is a binary search, at microseconds a call.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

type Ids = NDArray[np.int64]
type Mask = NDArray[np.bool_]

SUBJECT, OBJECT = 0, 1
LOW = (1 << 32) - 1
NO_IDS: Ids = np.empty(0, np.int64)

_MIXER = 0x61C8864680B583EB  # 2**64 over the golden ratio, negated
_SMALL = 1 << 14  # a set up to this size is always kept as one run


def pack(high: Ids | int, low: Ids | int) -> Ids:
    return np.atleast_1d((high << 32) | low)


def swapped(keys: Ids) -> Ids:
    return (keys << 32) | (keys >> 32)


def firsts(ordered: Ids) -> Mask:
    """Where each stretch of equal values begins."""
    first = np.empty(len(ordered), np.bool_)
    first[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(values: Ids) -> Ids:
    """The values, sorted and without repeats."""
    ordered = np.sort(values)
    return ordered[firsts(ordered)]


def among(values: Ids, ordered: Ids) -> Mask:
    """Whether each value is in a sorted array."""
    if not len(ordered):
        return np.zeros(len(values), np.bool_)
    found: Mask = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def scattered_among(values: Ids, ordered: Ids) -> Mask:
    """`among`, for values in no order. Searching for those jumps about in memory, so a hash rules most out first."""
    if len(values) < max(2048, len(ordered) // 8) or len(ordered) < 2048:
        return among(values, ordered)
    bits = len(ordered).bit_length() + 3

    def slots(keys: Ids) -> Ids:
        hashed = keys * _MIXER
        hashed >>= 64 - bits  # negative slots count from the end
        return hashed

    taken = np.zeros(1 << bits, np.bool_)
    taken[slots(ordered)] = True
    found: Mask = taken[slots(values)]
    maybe = np.flatnonzero(found)
    found[maybe] = among(values[maybe], ordered)
    return found


def joined(parts: Sequence[Ids]) -> Ids:
    return parts[0] if len(parts) == 1 else np.concatenate([NO_IDS, *parts])


def stretches(starts: Ids, counts: Ids) -> Ids:
    """The positions `start … start + count` of each start, one stretch after another."""
    ends = counts.cumsum()
    positions: Ids = (starts - ends + counts).repeat(counts)
    positions += np.arange(len(positions))
    return positions


class Run:
    """An immutable set of pairs, sorted by one side, and by the other once that is asked for."""

    __slots__ = ("_keys", "_leading", "side", "size")

    def __init__(self, keys: Ids, side: int) -> None:
        self.side = side
        self.size = len(keys)
        self._keys = {side: keys}
        self._leading: dict[int, Ids] = {}

    @classmethod
    def union(cls, runs: Sequence[Run]) -> Run:
        """Disjoint runs as one."""
        if len(runs) == 1:
            return runs[0]
        keys = np.concatenate([run.keys() for run in runs])
        keys.sort(kind="stable" if len(runs) < 4 else None)  # the stable sort merges sorted stretches
        return cls(keys, runs[0].side)

    def keys(self, side: int | None = None) -> Ids:
        """The packed pairs, with `side` in the high half."""
        side = self.side if side is None else side
        if side not in self._keys:
            keys = swapped(self._keys[self.side])
            keys.sort()
            self._keys[side] = keys
        return self._keys[side]

    def leading(self, side: int) -> Ids:
        """The distinct ids of one side, packed in the high half."""
        if side not in self._leading:
            ids = self._keys[side] >> 32 if side in self._keys else np.sort(self.keys() & LOW)
            self._leading[side] = ids[firsts(ids)] << 32
        return self._leading[side]

    def pairs(self) -> tuple[Ids, Ids]:
        """The subjects and the objects."""
        high, low = self.keys() >> 32, self.keys() & LOW
        return (high, low) if self.side == SUBJECT else (low, high)

    def holds(self, subjects: Ids | int, objects: Ids | int) -> Mask:
        return scattered_among(
            pack(subjects, objects) if self.side == SUBJECT else pack(objects, subjects), self.keys()
        )


type Table = tuple[Run, ...]
"""A set of pairs as disjoint runs, none empty."""


def grown(table: Table, runs: Iterable[Run]) -> Table:
    """A table with more runs. Runs of like size are merged, so that a few new pairs never cost a large sort."""
    kept = list(table)
    merged = list(runs)
    if not merged:
        return table
    size = sum(run.size for run in merged)
    while kept and kept[-1].size <= max(_SMALL, 4 * size):
        size += kept[-1].size
        merged.append(kept.pop())
    return (*kept, Run.union(merged))


def gathered(runs: Sequence[Run]) -> Table:
    """A table for brief use: the small runs are merged, and the large ones left as they are."""
    small = [run for run in runs if run.size <= _SMALL]
    return (*(run for run in runs if run.size > _SMALL), *([Run.union(small)] if small else []))


def pairs(table: Table) -> tuple[Ids, Ids]:
    """The subjects and the objects of a table."""
    sides = [run.pairs() for run in table]
    return joined([side[SUBJECT] for side in sides]), joined([side[OBJECT] for side in sides])
