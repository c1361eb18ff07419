"""The resources most related to one, by spreading activation, each with the path that explains it."""

import numpy as np
from scipy.sparse import csr_array

from kg.explore.activation import Spread, pulses, shares
from kg.explore.arrays import Array, id_series, locate
from kg.explore.atlas import Atlas
from kg.explore.links import IdTriple, LinkGraph
from kg.explore.results import Related
from kg.explore.schema import instances
from kg.store.labels import labels


def related(
    atlas: Atlas, origin: int, spread: Spread, *, limit: int = 10, of_class: int | None = None
) -> list[Related]:
    """The most active resources. Commonplace hubs and nameless parts are listed only if asked for by class."""
    links = atlas.links
    history = [active.sorted_indices() for active in pulses(atlas.snapshot, links, [origin], spread)]
    nodes, scores = history[-1].indices, history[-1].data
    if of_class is not None:
        wanted = np.isin(nodes, instances(atlas.snapshot, id_series([of_class])).to_numpy())
    else:
        # A dead end without a label, such as an image's address, is more an attribute than a resource.
        unlabelled = labels(atlas.snapshot, id_series([origin, *nodes])).is_null().to_numpy()
        attribute = unlabelled[1:] & ~unlabelled[0] & (links.degrees[nodes] == 1)
        wanted = ~links.commonplace[nodes] & (atlas.owners[nodes] == 0) & ~attribute
        wanted |= not (wanted & (nodes != origin)).any()
    wanted &= nodes != origin
    best = np.flatnonzero(wanted)[np.argsort(-scores[wanted], kind="stable")[:limit]]
    passed = [shares(active, links.matrix) for active in history]
    paths = atlas.decode([_explain(links, passed, int(node)) for node in nodes[best]])
    return [
        Related(float(f"{score:.4g}"), *path, resource)
        for score, path, resource in zip(scores[best], paths, atlas.resources(nodes[best]), strict=True)
    ]


def _explain(links: LinkGraph, passed: list[csr_array], node: int) -> list[IdTriple]:
    """Walk back to the origin, each time to the neighbour that gave most in the pulse that first reached the node."""
    path = []
    while pulse := next(at for at, active in enumerate(passed) if locate(active.indices, np.array([node]))[1][0]):
        before, matrix = passed[pulse - 1], links.matrix
        neighbours: Array = matrix.indices[matrix.indptr[node] : matrix.indptr[node + 1]]
        giving = locate(neighbours, before.indices)[1]
        giver = int(before.indices[np.argmax(before.data * giving)])
        path.append(links.triple(giver, links.between(giver, node)[0]))
        node = giver
    return path[::-1]
