"""MCODE: overlapping dense regions of a graph (Bader and Hogue, BMC Bioinformatics 4:2, 2003)."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, triu

from kg.errors import TooLargeError
from kg.explore.arrays import Array, id_series

MOST_TRIANGLES = 5_000_000


def vertex_weights(matrix: csr_array) -> tuple[Array, Array]:
    """For each vertex, k times the density of its neighbourhood's highest k-core, and the neighbourhood's density.

    A neighbourhood includes the vertex. A vertex with fewer than two neighbours weighs nothing.
    """
    degrees = np.diff(matrix.indptr).astype(np.float64)
    weights = np.where(degrees >= 2, 2 / (degrees + 1), 0)  # with no triangle, the neighbourhood is a star
    # All neighbourhoods at once: each triangle is one edge in the neighbourhood of each of its corners.
    corners = _triangles(matrix)
    centres = corners.T.ravel()
    pairs = [centres.astype(np.int64) << 32 | np.roll(corners, turn, axis=1).T.ravel() for turn in (1, 2)]
    members, ends = np.unique(np.concatenate(pairs), return_inverse=True)
    left, right = np.split(ends, 2)
    densities = (degrees + np.bincount(centres, minlength=len(degrees))) / np.maximum(degrees * (degrees + 1) / 2, 1)
    while len(left):
        # What is left is the k-core of the neighbours; with the centre, who is linked to all, it is a (k+1)-core.
        edges = np.bincount(members[left] >> 32, minlength=len(degrees))
        inner = np.bincount(np.concatenate([left, right]), minlength=len(members))
        k, size = int(inner[inner > 0].min()), np.bincount(members[inner > 0] >> 32, minlength=len(degrees))
        held = np.flatnonzero(edges)
        weights[held] = (k + 1) * (edges[held] + size[held]) / (size[held] * (size[held] + 1) / 2)
        left, right = _core(left, right, k + 1)
    return weights, densities


def mcode(matrix: csr_array, *, tolerance: float = 0.2, fluff: float | None = 0.1) -> list[Array]:
    """The regions of a symmetric matrix, in the order of their seeds' weights.

    A region grows from the heaviest free vertex through free neighbours within `tolerance` of its weight, and is
    trimmed to its 2-core. It then takes in each neighbour that has two links into it and a neighbourhood denser than
    `fluff`; those may be in other regions too.
    """
    weights, densities = vertex_weights(matrix)
    free = np.ones(len(weights), dtype=bool)
    seeds = np.flatnonzero(weights > 1)  # a weight of 1 or less is that of a star, which has no 2-core
    regions = []
    for seed in seeds[np.argsort(-weights[seeds], kind="stable")].tolist():
        if not free[seed]:
            continue
        region, free[seed] = [seed], False
        for vertex in region:
            neighbours = matrix.indices[matrix.indptr[vertex] : matrix.indptr[vertex + 1]]
            joining = neighbours[free[neighbours] & (weights[neighbours] > weights[seed] * (1 - tolerance))]
            free[joining] = False
            region += joining.tolist()
        if len(region) < 3 or not len(members := _trimmed(matrix, np.array(region))):
            continue
        if fluff is not None:
            around, links = np.unique(matrix[members].indices, return_counts=True)
            members = np.union1d(members, around[(links > 1) & (densities[around] > fluff)])
        regions.append(members)
    return regions


def _trimmed(matrix: csr_array, members: Array) -> Array:
    """The 2-core of some vertices."""
    members = np.sort(members)
    rows = matrix[members].tocoo()
    inside = np.isin(rows.col, members) & (members[rows.row] < rows.col)
    core: Array = members[np.union1d(*_core(rows.row[inside], np.searchsorted(members, rows.col[inside]), 2))]
    return core


def _core(left: Array, right: Array, k: int) -> tuple[Array, Array]:
    """The edges whose ends keep k neighbours when all with fewer are taken away."""
    while len(left):
        degrees = np.bincount(np.concatenate([left, right]))
        stays = (degrees[left] >= k) & (degrees[right] >= k)
        if stays.all():
            break
        left, right = left[stays], right[stays]
    return left, right


def _triangles(matrix: csr_array) -> Array:
    """Each triangle once. Edges point to the end of higher degree, so that no hub fans out."""
    upper, degrees = triu(matrix, 1, format="coo"), np.diff(matrix.indptr)
    rising = degrees[upper.row] <= degrees[upper.col]
    low, high = np.where(rising, upper.row, upper.col), np.where(rising, upper.col, upper.row)
    edges = pl.LazyFrame({"a": id_series(low), "b": id_series(high)})
    wedges = edges.join(edges.select("a", c="b"), on="a")
    closed = wedges.join(edges.select(b="a", c="b"), on=["b", "c"], how="semi")
    found = closed.head(MOST_TRIANGLES + 1).collect(engine="streaming")
    if found.height > MOST_TRIANGLES:
        raise TooLargeError(f"the graph is too dense for MCODE (over {MOST_TRIANGLES:,} triangles); use Leiden")
    return found.to_numpy().astype(np.int64).reshape(-1, 3)
