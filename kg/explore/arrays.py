"""Compressed rows in NumPy: the layout of both the postings and the link graph."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

type Array = NDArray[Any]


def offsets(keys: Array, size: int) -> Array:
    """Where each of `size` keys starts among the sorted `keys`, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=size))]).astype(np.int64)


def spans(starts: Array, rows: Array) -> tuple[Array, Array]:
    """Every position in the given rows, and for each the index into `rows` that it came from."""
    return _ranges(starts[rows], starts[rows + 1])


def equal_ranges(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Every position in a sorted array that holds a wanted value, and for each the index into `wanted`."""
    return _ranges(np.searchsorted(ordered, wanted), np.searchsorted(ordered, wanted, side="right"))


def _ranges(first: Array, last: Array) -> tuple[Array, Array]:
    counts = last - first
    owners = np.repeat(np.arange(len(first)), counts)
    return np.arange(len(owners)) + (first - (np.cumsum(counts) - counts))[owners], owners


def cheapest(keys: Array, costs: Array) -> Array:
    """For each distinct key, in order, the index of its least cost; the earliest wins a tie."""
    if not len(keys):
        return np.zeros(0, dtype=np.int64)
    # One plain sort of key and index packed together is several times quicker than an argsort.
    bits = len(keys).bit_length()
    packed = np.sort(keys.astype(np.int64) << bits | np.arange(len(keys)))
    order, ordered = packed & ((1 << bits) - 1), packed >> bits
    opens = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    group, costs = np.cumsum(opens) - 1, costs[order]
    winners = np.flatnonzero(costs == np.minimum.reduceat(costs, np.flatnonzero(opens))[group])
    first: Array = order[winners[np.diff(group[winners], prepend=-1) > 0]]
    return first


def locate(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value stands in a sorted array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), dtype=np.int64), np.zeros(len(wanted), dtype=bool)
    at = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return at, ordered[at] == wanted


def id_series(ids: Any) -> pl.Series:
    """Term ids as the Series that a snapshot takes."""
    return pl.Series(np.asarray(ids, dtype=np.uint32))
