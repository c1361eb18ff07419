"""Sets of nodes as arrays of ids. NumPy answers in microseconds for a few nodes, which a guarded write needs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from kg.store.quads import Ids

type Mask = npt.NDArray[np.bool_]
type Counts = npt.NDArray[np.intp]

NO_NODES: Ids = np.empty(0, np.uint32)


def as_ids(numbers: Iterable[int]) -> Ids:
    return np.fromiter(numbers, np.uint32)


def distinct(nodes: Ids) -> Ids:
    """The nodes sorted and without repeats: the form that every set here has."""
    if len(nodes) < 2 or (nodes[1:] > nodes[:-1]).all():
        return nodes
    nodes = np.sort(nodes)
    first: Mask = np.concatenate([[True], nodes[1:] != nodes[:-1]])
    return nodes[first]


def union(parts: Iterable[Ids]) -> Ids:
    filled = [part for part in parts if len(part)] or [NO_NODES]
    return distinct(filled[0] if len(filled) == 1 else np.concatenate(filled))


def among(nodes: Ids, members: Ids) -> Mask:
    """For each node, whether a set holds it."""
    if len(members) == 0:
        return np.zeros(len(nodes), np.bool_)
    if len(nodes) < 1024:
        found: Mask = members.take(members.searchsorted(nodes), mode="clip") == nodes
        return found
    table = np.zeros(int(members[-1]) + 2, np.bool_)
    table[members] = True
    return table.take(nodes, mode="clip")


def minus(nodes: Ids, others: Ids) -> Ids:
    return nodes[~among(nodes, others)]


def tally(members: Ids, occurrences: Ids) -> Counts:
    """How often each member of a set occurs in an array that holds nothing else."""
    if len(members) < 1024:
        return np.bincount(members.searchsorted(occurrences), minlength=len(members))
    places = np.empty(int(members[-1]) + 1, np.uint32)
    places[members] = np.arange(len(members), dtype=np.uint32)
    return np.bincount(places.take(occurrences), minlength=len(members))


@dataclass(frozen=True, eq=False)
class Batch:
    """A set of focus nodes, and their values as distinct pairs: `focus[i]` has the value `values[i]`."""

    nodes: Ids
    focus: Ids
    values: Ids

    def counts(self, keep: Mask | None = None) -> Counts:
        """For each focus node, the number of its values, or of those to `keep`."""
        return tally(self.nodes, self.focus if keep is None else self.focus[keep])

    def shared_with(self, other: Batch) -> Mask:
        """For each pair, whether another batch has it too."""
        return np.isin(self._keys(), other._keys(), assume_unique=True)

    def _keys(self) -> npt.NDArray[np.uint64]:
        return (self.focus.astype(np.uint64) << np.uint64(32)) | self.values
