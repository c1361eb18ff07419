"""An order of resources that depends on the graph alone. Term ids and blank node labels depend on how it was loaded."""

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from kg.explore.arrays import Array, id_series
from kg.explore.links import adjacency
from kg.store.snapshot import Snapshot

_MOST_ROUNDS = 12


def in_order(snapshot: Snapshot, ids: Array) -> Array:
    """These term ids with IRIs first, by their text, and then blank nodes, by what surrounds them."""
    text = snapshot.terms.decode(id_series(ids))
    blank = text.str.starts_with("_:")
    named = ids[(~blank).to_numpy()][text.filter(~blank).arg_sort().to_numpy()]
    if not blank.any():
        return np.asarray(named)
    nameless = ids[blank.to_numpy()]
    clusters, colours = snapshot.cached("blank node colours", lambda: _colours(snapshot))
    return np.concatenate([named, nameless[np.lexsort((clusters[nameless], colours[nameless]))]])


def _colours(snapshot: Snapshot) -> tuple[Array, Array]:
    """For each blank node, its cluster of linked blank nodes, and a hash of its surroundings (Weisfeiler and Leman)."""
    blank, triples = snapshot.terms.all.str.starts_with("_:").to_numpy(), snapshot.triples()
    near = triples.filter(pl.Series(blank[triples["s"].to_numpy()] | blank[triples["o"].to_numpy()]))
    s, p, o = (near[position].to_numpy() for position in "spo")
    used = np.zeros(len(blank), dtype=bool)
    used[s] = used[p] = used[o] = True
    named, nameless = np.flatnonzero(used & ~blank), np.flatnonzero(used & blank)
    colours = np.zeros(len(blank), dtype=np.uint64)
    colours[named] = _mixed(snapshot.terms.decode(id_series(named)).rank("ordinal").to_numpy().astype(np.uint64))
    distinct = 1
    for _ in range(_MOST_ROUNDS):
        sums = _mixed(colours)
        np.add.at(sums, s, _mixed(colours[p] * 3 + colours[o]))
        np.add.at(sums, o, _mixed(colours[p] * 5 + colours[s]))
        colours[nameless] = sums[nameless]
        before, distinct = distinct, pl.Series(colours[nameless]).n_unique()
        if distinct in (before, len(nameless)):
            break
    inner = blank[s] & blank[o]
    return connected_components(adjacency(s[inner], o[inner], len(blank)), directed=False)[1], colours


def _mixed(numbers: Array) -> Array:
    """SplitMix64, which unlike Polars' hashes is the same in every release."""
    mixed: Array = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed
