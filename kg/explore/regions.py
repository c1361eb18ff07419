"""Dividing the link graph into regions, after the user's preferences have reshaped it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from kg.errors import InputError
from kg.explore.arrays import Array, id_series
from kg.explore.atlas import Atlas
from kg.explore.links import adjacency
from kg.explore.mcode import mcode
from kg.explore.order import in_order
from kg.reason.patterns import RELATED, Pattern, patterns
from kg.store import paths
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, Term

RESOLUTION = 0.45
_LARGEST_CLIQUE = 100  # more resources than this with one value are merged, as their clique would hold together anyway
_SEED = 1
_MOST_RUNS, _ENSEMBLE_LINKS = 24, 600_000


class Method(StrEnum):
    LEIDEN = "leiden"
    MCODE = "mcode"


@dataclass(frozen=True)
class Preferences:
    """What a theme should be."""

    together: tuple[Term, ...] = ()
    """Resources linked by one of these properties are never parted. `owl:sameAs` always counts."""
    same_value: tuple[Term, ...] = ()
    """Resources that share a value of one of these properties are all linked to each other."""
    method: Method = Method.LEIDEN
    resolution: float = RESOLUTION
    """For Leiden: higher gives more and smaller themes."""


def regions(atlas: Atlas, preferences: Preferences, within: Array | None = None) -> pl.DataFrame:
    """Each resource (`member`) beside its `region`, numbered from 1 by falling size. A resource may be in several.

    The same graph gives the same rows in the same order, however it was loaded.
    """
    links = atlas.links
    merged, joined = _preferred(atlas.snapshot, preferences)
    edges = links.matrix.tocoo()
    # A common value would make a theme of unrelated resources, unless it is all that most of them have.
    dependants = np.bincount(edges.row[links.degrees[edges.col] == 1], minlength=links.size)
    taking_part = ~links.commonplace | (2 * dependants > links.degrees)
    taking_part[merged] = True
    merged = np.hstack([atlas.snapshot.visible().pairs(OWL.sameAs).to_numpy().T.astype(np.int32), merged])
    if within is not None:
        taking_part &= np.isin(np.arange(links.size), within)
    pairs = np.hstack([np.array([edges.row, edges.col]), joined, joined[::-1]])
    pairs, merged = (ends[:, taking_part[ends].all(axis=0)] for ends in (pairs, merged))
    taking_part &= np.bincount(np.concatenate([pairs[0], *merged]), minlength=links.size) > 0
    members = in_order(atlas.snapshot, np.flatnonzero(taking_part))
    if not len(members):
        return pl.DataFrame(schema={"region": pl.UInt32, "member": pl.UInt32})
    position = np.zeros(links.size, dtype=np.int32)
    position[members] = np.arange(len(members))
    count, units = connected_components(
        adjacency(position[merged[0]], position[merged[1]], len(members)), directed=False
    )
    left, right = units[position[pairs]]
    matrix = csr_array((np.ones((left != right).sum()), (left[left != right], right[left != right])), (count, count))
    if preferences.method is Method.MCODE:
        assigned = _dense_regions(matrix, np.bincount(units))
    else:
        assigned = pl.DataFrame(
            {"unit": id_series(np.arange(count)), "region": _leiden(matrix, preferences.resolution)}
        )
    placed = pl.DataFrame({"unit": id_series(units), "member": id_series(members)}).with_row_index("place")
    found = assigned.join(placed, on="unit")
    sizes = found.group_by("region").agg(pl.len(), first=pl.col("place").min()).filter(pl.col("len") > 1)
    numbers = sizes.sort("len", "first", "region", descending=[True, False, False]).with_row_index("number", 1)
    return found.join(numbers, on="region").sort("number", "place").select(region="number", member="member")


def _dense_regions(matrix: csr_array, sizes: Array) -> pl.DataFrame:
    found = mcode(matrix)
    # Resources that were kept together are a theme even where nothing dense surrounds them.
    found += list(np.setdiff1d(np.flatnonzero(sizes > 2), np.concatenate([*found, []]))[:, None])
    numbers = np.repeat(np.arange(len(found)), [len(region) for region in found])
    return pl.DataFrame({"unit": id_series(np.concatenate([*found, []])), "region": numbers})


def _leiden(matrix: csr_array, resolution: float) -> Array:
    """Each vertex's community by modularity. A link counts less the more links its ends have."""
    size, edges = matrix.shape[0], matrix.tocoo()
    damping = 1 / np.log(np.maximum(np.diff(matrix.indptr), 1) + 1)
    left, right, weights = edges.row, edges.col, edges.data * damping[edges.row] * damping[edges.col]
    own = np.bincount(left, weights, size)
    # In RDF most vertices are leaves, or become so once those are gone. A twig ends up with its neighbour, and so is
    # folded into it first; a branch that modularity could prefer to cut off is not.
    host, volumes, twig = np.arange(size), own, 0.3 * np.sqrt(weights.sum() / resolution)
    for _ in range(3):
        degrees = np.bincount(left, minlength=size)
        leaf = (degrees[left] == 1) & ((degrees[right] > 1) | (left > right))
        leaf &= volumes[left] <= twig * np.sqrt(weights)
        step = np.arange(size)
        step[left[leaf]] = right[leaf]
        host = step[host]
        volumes = np.bincount(host, own, size)
        stays = (step[left] == left) & (step[right] == right)
        left, right, weights = left[stays], right[stays], weights[stays]
    if not len(left):
        return host
    linked = np.bincount(left, minlength=size) > 0
    position, count = np.cumsum(linked) - 1, int(linked.sum())
    # What was folded into a vertex still weighs, as one leaf: the library does not count loops as modularity does.
    folded = (volumes - np.bincount(left, weights, size))[linked] / 2
    bearers = np.flatnonzero(np.bincount(host, minlength=size)[linked] > 1)
    total = count + len(bearers)
    ballast = np.arange(count, total)
    ends = np.concatenate([position[left], bearers, ballast]), np.concatenate([position[right], ballast, bearers])
    core = csr_array((np.concatenate([weights, folded[bearers], folded[bearers]]), ends), (total, total))
    labels = np.arange(size) + total
    labels[linked] = _consensus(core, resolution)[:count]
    found: Array = labels[host]
    return found


def _consensus(matrix: csr_array, resolution: float) -> Array:
    """Leiden's communities, with each link weighed by how often earlier runs kept its ends together.

    One run depends much on chance; this is the ensemble of Poulin and Théberge (2019). A large graph gets fewer runs.
    """
    from graspologic_native import leiden_csr

    size, starts, targets = matrix.shape[0], matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)

    def run(weights: Array, seed: int, iterations: int, trials: int) -> Array:
        _, found = leiden_csr(
            starts, targets, weights, size, resolution=resolution, seed=seed, iterations=iterations, trials=trials
        )
        communities = np.zeros(size, dtype=np.int64)
        communities[list(found)] = list(found.values())
        return communities

    runs = min(_MOST_RUNS, _ENSEMBLE_LINKS // matrix.nnz)
    if runs < 4:
        return run(matrix.data, _SEED, 2, 1)
    sources = np.repeat(np.arange(size), np.diff(starts))
    ensemble = (run(matrix.data, _SEED * _MOST_RUNS + number, 1, 1) for number in range(runs))
    agreement = sum(communities[sources] == communities[targets] for communities in ensemble) / runs
    return run(matrix.data * (0.05 + 0.95 * agreement), _SEED, 2, runs // 4)


def _preferred(snapshot: Snapshot, preferences: Preferences) -> tuple[Array, Array]:
    """The pairs to merge and the pairs to link, as two rows of ids each. Stored patterns count as preferences too."""
    stored, data = patterns(snapshot), snapshot.visible()

    def meanings(property: Term) -> list[Pattern]:
        defined = [pattern for pattern in stored if pattern.property == property]
        if not defined and snapshot.terms.id(property) not in snapshot.predicates():
            raise InputError(f"no triple or pattern uses the property {property}; `kg profile` lists those in use")
        return [Pattern(property, property, property), *defined]

    none = pl.DataFrame(schema={"s": pl.UInt32, "o": pl.UInt32})
    merged, joined = [none], [none]
    standing = [pattern for pattern in stored if pattern.property == RELATED]
    for pattern in [*standing, *(meaning for property in preferences.together for meaning in meanings(property))]:
        if shared := pattern.shared():
            merged.append(_chained(data.pairs(shared)))
        else:
            pairs = paths.evaluate(data, pattern.path)
            merged.append(pairs.filter(~data.terms.decode(pairs["o"]).str.starts_with('"')))
            if pairs.height and merged[-1].is_empty():
                raise InputError(f"{pattern.property} has values, not links; group by it with --same-value")
    grouping = [p for pattern in stored if (p := pattern.shared()) and pattern.is_same_value()]
    for path in [*grouping, *(m.path for property in preferences.same_value for m in meanings(property))]:
        values = paths.evaluate(data, path).filter(pl.col("o").ne_missing(data.terms.id('""')))
        large = pl.len().over("o") > _LARGEST_CLIQUE
        merged.append(_chained(values.filter(large)))
        small = values.filter(~large)
        joined.append(small.join(small, on="o").select("s", o="s_right").filter(pl.col("s") < pl.col("o")).unique())
    return pl.concat(merged).to_numpy().T.astype(np.int32), pl.concat(joined).to_numpy().T.astype(np.int32)


def _chained(values: pl.DataFrame) -> pl.DataFrame:
    """Enough pairs to connect all the subjects that share an object."""
    return values.select("s", o=pl.col("s").min().over("o"))
