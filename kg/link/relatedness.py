"""How related entities are, from 0 to 1, for all pairs of a passage's candidates at once."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from kg.explore.arrays import Array, locate, offsets, spans
from kg.explore.atlas import Atlas
from kg.explore.links import adjacency
from kg.link.options import Measure

STEPS = 4
"""How many links outwards ancestry looks."""
_FAINTEST = 0.1
_MIX = {Measure.ANCESTRY: 0.7, Measure.MILNE_WITTEN: 0.25, Measure.DIRECT: 0.03}
_PATH_WEIGHT = 0.15


class Relatedness:
    """The measures, over the directed `links` of `entity_tables`."""

    def __init__(self, atlas: Atlas, links: pl.DataFrame, size: int) -> None:
        self._atlas, self._size = atlas, size
        self._sources, self._targets, self._weights = (links[name].to_numpy() for name in links.columns)
        self._starts = offsets(self._sources, size)

    def between(self, entities: Array, measure: Measure) -> Array:
        """The symmetric matrix for these sorted, distinct ids. An entity is wholly related to itself."""
        if measure is Measure.COMBINED:
            matrix: Array = np.add.reduce([weight * self.between(entities, part) for part, weight in _MIX.items()])
            leads = self.leads(entities)
            return np.minimum(1, matrix + _PATH_WEIGHT * np.maximum(leads, leads.T))
        matrix = {
            Measure.ANCESTRY: self._ancestry,
            Measure.ACTIVATION: self._activation,
            Measure.MILNE_WITTEN: self._milne_witten,
            Measure.PMI: self._pmi,
            Measure.DIRECT: self._direct,
        }[measure](entities)
        np.fill_diagonal(matrix, 1)
        return np.clip(matrix, 0, 1).astype(np.float32, copy=False)

    def outward(self, entity: int) -> list[int]:
        """What an entity links to, the most telling link first."""
        span = slice(self._starts[entity], self._starts[entity + 1])
        return list(map(int, self._targets[span][np.argsort(-self._weights[span], kind="stable")]))

    def links_among(self, entities: Array) -> tuple[Array, Array]:
        """The sources and targets of the links between these sorted ids, as places among them."""
        slots, rows = spans(self._starts, entities)
        columns, found = locate(entities, self._targets[slots])
        return rows[found], columns[found]

    def _direct(self, entities: Array) -> Array:
        sources, targets = self.links_among(entities)
        matrix = np.zeros((len(entities), len(entities)), dtype=np.float32)
        matrix[sources, targets] = matrix[targets, sources] = 1
        return matrix

    def leads(self, entities: Array) -> Array:
        """How surely each entity (row) leads to another (column), as a town does to its country."""
        rows, nodes, strengths = self._reached(entities)
        columns, found = locate(entities, nodes)
        matrix = np.zeros((len(entities), len(entities)), dtype=np.float32)
        np.maximum.at(matrix, (rows[found], columns[found]), strengths[found])
        np.fill_diagonal(matrix, 0)
        return matrix

    def _reached(self, entities: Array) -> tuple[Array, Array, Array]:
        """For each path outwards, the row of its origin, where it ends, and the product of its links' weights."""
        rows, nodes, strengths = np.arange(len(entities)), entities, np.ones(len(entities), dtype=np.float32)
        reached = [(rows, nodes, strengths)]
        for _ in range(STEPS):
            slots, origins = spans(self._starts, nodes)
            strengths = strengths[origins] * self._weights[slots]
            strong = strengths >= _FAINTEST
            rows, nodes, strengths = rows[origins][strong], self._targets[slots][strong], strengths[strong]
            reached.append((rows, nodes, strengths))
        rows, nodes, strengths = map(np.concatenate, zip(*reached, strict=True))
        return rows, nodes, strengths

    def _ancestry(self, entities: Array) -> Array:
        """How telling the things are that both lead to. In a tree, the information of the lowest common ancestor."""
        rows, nodes, strengths = self._reached(entities)
        distinct, columns = np.unique(nodes, return_inverse=True)
        reach = csr_array((strengths, (rows, columns)), shape=(len(entities), len(distinct)))
        reach.data = np.minimum(reach.data, 1) * np.sqrt(self._gains[distinct][reach.indices])
        shared: Array = (reach @ reach.T).toarray()
        return shared

    @cached_property
    def _gains(self) -> Array:
        """For each node, how much more it tells than the nodes that it links to, by how many lead there."""
        mass: Array = np.ones(self._size)
        arriving = mass
        for _ in range(STEPS):
            arriving = np.bincount(self._targets, arriving[self._sources] * self._weights, minlength=self._size)
            mass = mass + arriving
        information = np.maximum(0, 1 - np.log(mass) / np.log(self._linked))
        onward = np.bincount(self._sources, information[self._targets] * self._weights, minlength=self._size)
        total = np.bincount(self._sources, self._weights, minlength=self._size)
        gains: Array = np.maximum(0, information - onward / np.maximum(total, 1e-9)).astype(np.float32)
        return gains

    @cached_property
    def _linked(self) -> int:
        """The number of linked nodes. A small graph is taken as a sample of a larger world."""
        return max(1000, int(np.count_nonzero(np.diff(self._neighbours.indptr))))

    @cached_property
    def _neighbours(self) -> csr_array:
        ends = np.concatenate([self._sources, self._targets]), np.concatenate([self._targets, self._sources])
        return adjacency(*ends, self._size)

    def _milne_witten(self, entities: Array) -> Array:
        shared, sizes = _overlaps(self._neighbours[entities])
        larger, smaller = np.maximum.outer(sizes, sizes), np.minimum.outer(sizes, sizes)
        distance: Array = np.log(larger / np.maximum(shared, 1)) / np.log(self._linked / smaller + 1e-6)
        return np.where(shared > 0, 1 - distance, 0)

    def _pmi(self, entities: Array) -> Array:
        """Pointwise mutual information of the two sets of neighbours, over its greatest possible value."""
        shared, sizes = _overlaps(self._neighbours[entities])
        ratio = np.maximum(shared * self._linked / np.outer(sizes, sizes), 1)
        information: Array = np.log(ratio) / np.log(self._linked)
        return information

    def _activation(self, entities: Array) -> Array:
        """The Jaccard index of the sets that activation reaches from each."""
        from kg.explore.activation import ClassFilter, Spread, activate

        spread = Spread(class_filter=ClassFilter.WIDE)
        shared, sizes = _overlaps(activate(self._atlas.snapshot, self._atlas.links, entities, spread))
        jaccard: Array = shared / (np.add.outer(sizes, sizes) - shared)
        return jaccard


def _overlaps(sets: csr_array) -> tuple[Array, Array]:
    """How many members each two rows share, and each row's size (at least 1)."""
    distinct, columns = np.unique(sets.indices, return_inverse=True)
    compact = csr_array((np.ones(len(columns), np.float32), columns, sets.indptr), (sets.shape[0], len(distinct)))
    return (compact @ compact.T).toarray(), np.maximum(np.diff(sets.indptr), 1).astype(np.float32)
