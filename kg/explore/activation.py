"""Semantic spreading activation, from any number of origins at once.

From an origin o, each pulse sets a(i) = s(i) + w(i, o) * Σ a(j) / degree(j) over the neighbours j of i. The stimulus s
is 1 at the origin. w is 0 for a resource whose classes are all outside the origin's class domain, and otherwise one
more than the number of categories that it shares with the origin.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kg.explore.arrays import Array, id_series
from kg.explore.links import LinkGraph, adjacency
from kg.explore.schema import specific_types
from kg.store.snapshot import Snapshot
from kg.store.terms import DC, DCTERMS, SCHEMA, SKOS, Term

CATEGORY_PROPERTIES: tuple[Term, ...] = (
    *(DCTERMS.subject, DC.subject, SKOS.subject, SCHEMA.category, SCHEMA.genre),
    *("<http://schema.org/category>", "<http://schema.org/genre>", "<http://www.w3.org/ns/dcat#theme>"),
)


class ClassFilter(StrEnum):
    """Which classes activation may enter."""

    NEIGHBOURS = "neighbours"
    """The published rule: the classes common among the origin's neighbours. Untyped resources are shut out."""
    WIDE = "wide"
    """Those, the origin's own classes, the classes common two links away, and untyped resources."""
    OFF = "off"


@dataclass(frozen=True)
class Spread:
    """How far and where activation spreads."""

    pulses: int = 2
    most_nodes: int = 300
    """How many of the most active resources are kept after each pulse."""
    class_filter: ClassFilter = ClassFilter.NEIGHBOURS
    least_share: float = 0.01
    """A class is in the domain if its share among the neighbours is above this."""
    categories: Sequence[Term] = CATEGORY_PROPERTIES


def activate(snapshot: Snapshot, links: LinkGraph, origins: Sequence[int] | Array, spread: Spread) -> csr_array:
    """The activation after the last pulse: a row for each origin, a column for each term id."""
    *_, last = pulses(snapshot, links, origins, spread)
    return last


def pulses(snapshot: Snapshot, links: LinkGraph, origins: Sequence[int] | Array, spread: Spread) -> Iterator[csr_array]:
    """The stimulus, then the activation after each pulse."""
    starts, matrix = np.asarray(origins, dtype=np.int32), links.matrix
    shape = len(starts), links.size
    stimulus = csr_array((np.ones(len(starts), np.float32), (np.arange(len(starts), dtype=np.int32), starts)), shape)
    weigh = _Weights(snapshot, links, stimulus, spread)
    active = stimulus
    yield active
    for _ in range(spread.pulses):
        received = (shares(active, matrix) @ matrix).tocoo()
        values = received.data * weigh(received.row, received.col)
        kept = _strongest(received.row, received.col, values, spread.most_nodes)
        active = stimulus + csr_array((values[kept], (received.row[kept], received.col[kept])), shape)
        yield active


def shares(active: csr_array, matrix: csr_array) -> csr_array:
    """What each active resource passes to each of its neighbours."""
    degrees = np.maximum(matrix.indptr[active.indices + 1] - matrix.indptr[active.indices], 1)
    return csr_array(((active.data / degrees).astype(np.float32), active.indices, active.indptr), active.shape)


class _Weights:
    """w(i, o) for pairs of an origin's row and a resource."""

    def __init__(self, snapshot: Snapshot, links: LinkGraph, stimulus: csr_array, spread: Spread) -> None:
        self._filter = spread.class_filter

        def categories() -> csr_array:
            return _incidence(snapshot.match(p=snapshot.terms.ids(spread.categories)), links.size)

        usual = tuple(spread.categories) == CATEGORY_PROPERTIES
        self._categories = snapshot.cached("category matrix", categories) if usual else categories()
        self._own_categories = stimulus @ self._categories
        if self._filter is ClassFilter.OFF:
            return
        self._types = snapshot.cached("type matrix", lambda: _incidence(specific_types(snapshot), links.size))
        near = stimulus @ links.matrix
        self._domain = self._common(near, spread.least_share)
        if self._filter is ClassFilter.WIDE:
            further = shares(near, links.matrix) @ links.matrix
            self._domain = self._domain + stimulus @ self._types + self._common(further, spread.least_share)

    def _common(self, reached: csr_array, least_share: float) -> csr_array:
        counts = reached @ self._types
        totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        counts.data = (counts.data > least_share * totals).astype(np.float32)
        return counts

    def __call__(self, rows: Array, resources: Array) -> Array:
        weights = 1 + _overlap(self._own_categories, rows, self._categories, resources)
        if self._filter is ClassFilter.OFF or not self._types.nnz:
            return weights
        admitted = _overlap(self._domain, rows, self._types, resources) > 0
        if self._filter is ClassFilter.WIDE:
            admitted |= self._types.indptr[resources] == self._types.indptr[resources + 1]
        filtered: Array = weights * admitted
        return filtered


def _incidence(pairs: pl.DataFrame, size: int) -> csr_array:
    return adjacency(pairs["s"].to_numpy(), pairs["o"].to_numpy(), size)


def _overlap(of_origins: csr_array, rows: Array, of_resources: csr_array, resources: Array) -> Array:
    """For each pair, how many columns the origin's row and the resource's row both fill."""
    held = of_resources[resources].tocoo() if of_origins.nnz else None
    if held is None or not held.nnz:
        return np.zeros(len(rows), dtype=np.float32)
    shared = of_origins[rows[held.row], held.col] > 0
    return np.bincount(held.row[shared], minlength=len(rows)).astype(np.float32)


def _strongest(rows: Array, columns: Array, values: Array, most: int) -> Array:
    """The indices of each row's `most` greatest positive values."""
    frame = pl.DataFrame({"row": id_series(rows), "column": columns, "value": values}).with_row_index("at")
    ranked = frame.filter(pl.col("value") > 0).sort("row", -pl.col("value"), "column")
    return ranked.filter(pl.int_range(pl.len()).over("row") < most)["at"].to_numpy()
