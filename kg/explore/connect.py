"""The best few paths between two resources."""

import numpy as np

from kg.explore.arrays import Array
from kg.explore.atlas import Atlas
from kg.explore.links import IdTriple
from kg.explore.reach import MARK_BITS, Reach, Terrain, meetings
from kg.explore.results import Subgraph
from kg.store.terms import OWL

_TOLL = 0.5
_NOTE = 3.0  # added for an ontology's note on a class, such as who contributed it
_BUDGET = 100_000


def connect(atlas: Atlas, start: int, end: int, *, limit: int = 5, longest: int = 6) -> list[Subgraph]:
    """Simple paths of at most `longest` links, the most informative first.

    A link costs more the less it singles out its ends (its Kulczynski measure), and a resource on the way costs the
    logarithm of its degree. Hubs are a last resort.
    """
    links, same_as = atlas.links, atlas.snapshot.terms.id(OWL.sameAs)

    def price(slots: Array | int) -> Array:
        note = ~links.topical[slots] & (links.predicates[slots] != same_as)
        prices: Array = 1 - np.log(links.strengths[slots]) / 2 + _NOTE * note
        return prices

    def plain(_: Array, slots: Array, marks: Array) -> tuple[Array, Array]:
        return price(slots), marks

    def varied(nodes: Array, slots: Array, marks: Array) -> tuple[Array, Array]:
        """Marks each path with a hash of its route, so that several routes to one resource are kept."""
        return price(slots), ((3 * marks + nodes) % (1 << MARK_BITS)).astype(np.uint8)

    direct = {(links.triple(start, slot),): float(price(slot)) for slot in links.between(start, end)}
    found = direct | _paths(Terrain(links, varied, _TOLL), start, end, limit, longest, _BUDGET)
    found = found or _paths(Terrain(links, plain, _TOLL, through_hubs=True), start, end, limit, longest, None)
    best = sorted(found, key=found.__getitem__)[:limit]
    decoded = atlas.decode([list(path) for path in best])
    return [Subgraph(round(1 / found[path], 4), *graph) for path, graph in zip(best, decoded, strict=True)]


def _paths(
    terrain: Terrain, start: int, end: int, limit: int, longest: int, budget: int | None
) -> dict[tuple[IdTriple, ...], float]:
    reaches = [Reach(terrain, np.array([node]), np.zeros(1)) for node in (start, end)]
    found: dict[tuple[IdTriple, ...], float] = {}
    for step in range(longest):
        # A cheap long path may displace a short one, so the meetings are collected at every length.
        if all(reach.exhausted for reach in reaches):
            break
        reaches[step % 2].widen(budget if step > 1 else None)
        (outward, inward), costs = meetings(reaches)
        new = 0
        for at in np.argsort(costs, kind="stable")[: 50 * limit]:
            path = (*reaches[0].path(outward[at])[1], *reaches[1].path(inward[at])[1][::-1])
            if len({node for s, _, o in path for node in (s, o)}) == len(path) + 1 and path not in found:
                found[path] = float(costs[at])
                new += 1
            if new == limit:
                break
        # Every link costs at least 1, so no longer path can beat those in hand.
        if sum(cost <= step + 2 for cost in found.values()) >= limit:
            break
    return found
