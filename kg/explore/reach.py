"""Cheapest paths outward from a set of origins, a whole frontier at a time and within a budget of links."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kg.explore.arrays import Array, cheapest, equal_ranges
from kg.explore.links import IdTriple, LinkGraph

MARK_BITS = 3
_SHORTCUT_BATCHES = (0, 8, 64, 512)  # nodes that a pattern is followed from, while the budget lasts


@dataclass(frozen=True)
class Shortcut:
    """A pattern, walked one way as if it were a single link."""

    property: int
    forward: bool
    follow: Callable[[Array], tuple[Array, Array]]
    """From some nodes, the pairs that the pattern's path connects."""
    cost: float
    marks: int


@dataclass(frozen=True)
class Terrain:
    """The rules of one traversal."""

    links: LinkGraph
    price: Callable[[Array, Array, Array], tuple[Array, Array]]
    """For nodes, a slot of each and the marks held there: the positive cost of crossing, and the marks beyond."""
    toll: float
    """Passing through a node costs this times the logarithm of its degree."""
    through_hubs: bool = False
    allowed: Array | None = None
    shortcuts: tuple[Shortcut, ...] = ()

    def tolls(self, nodes: Array) -> Array:
        degrees = self.links.degrees[nodes]
        degrees = np.maximum(degrees, 1)
        tolls: Array = self.toll * np.log(degrees)
        return tolls


class Reach:
    """Paths from the origins, as states: a state is a node, the marks earned so far, and the state before it.

    The origins are the first states. `best` holds the cheapest state for each node and set of marks.
    """

    def __init__(self, terrain: Terrain, nodes: Array, costs: Array, marks: Array | int = 0) -> None:
        self.terrain = terrain
        self.origins = len(nodes)
        self.nodes = nodes.astype(np.uint32)
        self.costs = costs.astype(np.float32)
        self.marks = np.broadcast_to(marks, nodes.shape).astype(np.uint8)
        self.parents = self.slots = np.full(len(nodes), -1, dtype=np.int64)
        self.best = self._frontier = cheapest(_keys(self.nodes, self.marks), self.costs)
        self.rounds = 0

    def widen(self, budget: int | None) -> None:
        """Go one link further. Where that would cross more than `budget` links, the cheapest paths go on."""
        terrain, links = self.terrain, self.terrain.links
        states = self._frontier
        if self.rounds and not terrain.through_hubs:
            at_hub = links.hubs[self.nodes[states]]
            states = states[~at_hub]
        leaving = self.costs[states] + (terrain.tolls(self.nodes[states]) if self.rounds else 0)
        steps = [step for at in range(len(terrain.shortcuts)) for step in self._cut(at, states, leaving, budget)]
        sizes = links.starts[self.nodes[states] + 1] - links.starts[self.nodes[states]]
        if budget is not None and sizes.sum() > budget:
            order = np.argsort(leaving)
            order = order[sizes[order] <= budget]
            order = order[np.cumsum(sizes[order]) <= budget]
            states, leaving = states[order], leaving[order]
        slots, owners = links.slots(self.nodes[states])
        parents = states[owners]
        onward = (parents < self.origins) | (links.targets[slots] != self.nodes[self.parents[parents]])
        slots, owners, parents = slots[onward], owners[onward], parents[onward]
        prices, marks = terrain.price(self.nodes[parents], slots, self.marks[parents])
        steps.insert(0, (links.targets[slots], leaving[owners] + prices, marks, parents, slots))
        nodes, costs, *rest = (np.concatenate(column) for column in zip(*steps, strict=True))
        inside = slice(None) if terrain.allowed is None else terrain.allowed[nodes]
        self._admit(nodes[inside], costs[inside].astype(np.float32), *(column[inside] for column in rest))
        self.rounds += 1

    def _cut(self, at: int, states: Array, leaving: Array, budget: int | None) -> Iterator[tuple[Array, ...]]:
        """The steps along one shortcut from the cheapest states. Their slot is negative, and names the shortcut."""
        shortcut, crossed = self.terrain.shortcuts[at], 0
        order = np.argsort(leaving, kind="stable")
        for first, last in pairwise(_SHORTCUT_BATCHES):
            if first >= len(order) or (budget is not None and crossed > budget):
                break
            batch = order[first:last][np.argsort(self.nodes[states[order[first:last]]])]
            starts, ends = shortcut.follow(self.nodes[states[batch]])
            found, pairs = equal_ranges(self.nodes[states[batch]], starts)
            parents, crossed = states[batch[found]], crossed + len(ends)
            marks = (self.marks[parents] | shortcut.marks).astype(np.uint8)
            yield ends[pairs], leaving[batch[found]] + shortcut.cost, marks, parents, np.full(len(pairs), -1 - at)

    def _admit(self, nodes: Array, costs: Array, marks: Array, parents: Array, slots: Array) -> None:
        """Keep those of some new states that are the cheapest for their node and marks."""
        known, count = self.best, len(self.nodes)
        keys = np.concatenate([_keys(self.nodes[known], self.marks[known]), _keys(nodes, marks)])
        winners = cheapest(keys, np.concatenate([self.costs[known], costs]))
        fresh = winners >= len(known)
        new = winners[fresh] - len(known)
        self._frontier = np.arange(count, count + len(new))
        self.best = np.empty(len(winners), dtype=np.int64)
        self.best[fresh], self.best[~fresh] = self._frontier, known[winners[~fresh]]
        self.nodes = np.concatenate([self.nodes, nodes[new]])
        self.costs = np.concatenate([self.costs, costs[new]])
        self.marks = np.concatenate([self.marks, marks[new]])
        self.parents = np.concatenate([self.parents, parents[new]])
        self.slots = np.concatenate([self.slots, slots[new]])

    @property
    def exhausted(self) -> bool:
        return not len(self._frontier)

    def path(self, state: int) -> tuple[int, list[IdTriple]]:
        """The origin that a state came from, and the triples from there to it."""
        triples = []
        while state >= self.origins:
            parent = int(self.parents[state])
            start, end, slot = int(self.nodes[parent]), int(self.nodes[state]), int(self.slots[state])
            if slot >= 0:
                triples.append(self.terrain.links.triple(start, slot))
            else:
                shortcut = self.terrain.shortcuts[-1 - slot]
                triples.append((start, shortcut.property, end) if shortcut.forward else (end, shortcut.property, start))
            state = parent
        return state, triples[::-1]


def _keys(nodes: Array, marks: Array) -> Array:
    keys: Array = nodes.astype(np.int64) << MARK_BITS | marks
    return keys


def meetings(reaches: list[Reach], marks: int | None = None) -> tuple[list[Array], Array]:
    """Where all the reaches meet, holding any given `marks` between them: each one's state, and the whole cost.

    Two paths that end in one commonplace hub connect nothing, even if a third starts there.
    """
    terrain = reaches[0].terrain
    order = sorted(range(len(reaches)), key=lambda at: len(reaches[at].best))
    states = {order[0]: reaches[order[0]].best}
    nodes = reaches[order[0]].nodes[states[order[0]]]
    for at in order[1:]:
        found, rows = equal_ranges(reaches[at].nodes[reaches[at].best], nodes)
        states = {other: column[rows] for other, column in states.items()} | {at: reaches[at].best[found]}
        nodes = nodes[rows]
    columns = [states[at] for at in range(len(reaches))]
    pairs = list(zip(reaches, columns, strict=True))
    through = np.sum([column >= reach.origins for reach, column in pairs], axis=0) > 1
    valid = (np.bitwise_or.reduce([reach.marks[column] for reach, column in pairs]) == marks) | (marks is None)
    costs = np.sum([reach.costs[column] for reach, column in pairs], axis=0) + through * terrain.tolls(nodes)
    if not terrain.through_hubs:
        valid &= ~(through & terrain.links.commonplace[nodes])
    return [column[valid] for column in columns], costs[valid]
