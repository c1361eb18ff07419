"""The link graph: which resources are linked, as arrays and as a sparse matrix. A node's number is its term id."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from kg.explore.arrays import Array, offsets, spans
from kg.explore.cache import Tables, kept, patched, shared, touched
from kg.explore.schema import TOP_CLASSES, about_things, changes_axioms
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type IdTriple = tuple[int, int, int]

_SMALLEST_HUB = 20
_HUB_FACTOR = 3  # times the root of the number of linked pairs
_COMMONPLACE_SHARE = 1 / 3
_ORDER = pl.col("node").cast(pl.UInt64) * 2**33 + pl.col("target").cast(pl.UInt64) * 2 + (1 - pl.col("forward"))


class LinkGraph:
    """Triples between two resources, seen from both ends. `rdf:type` and links to the top classes are left out.

    A node's links fill the slots from `starts[node]` to `starts[node + 1]`, ordered by the node at the other end.
    `targets`, `predicates` and `forward` (whether the node is the subject) give each slot's triple.

    For each node, `degrees` counts its distinct neighbours, and `hubs` marks those that so much is linked to that
    sharing one says nothing.
    """

    def __init__(self, tables: Tables) -> None:
        self.starts = tables["starts"]["start"].to_numpy()
        self._slots = tables["slots"]
        self.targets, self.predicates = (self._slots[name].to_numpy() for name in ("target", "predicate"))
        self.forward = tables["slots"]["forward"].to_numpy().view(bool)
        self.degrees, self.incoming = (tables["nodes"][name].to_numpy() for name in ("degree", "incoming"))
        self.hubs = tables["nodes"]["hub"].to_numpy().view(bool)
        self.size = len(self.degrees)
        self.topical = tables["topical"]["topical"].to_numpy().view(bool)

    def slots(self, nodes: Array) -> tuple[Array, Array]:
        """The slots of all these nodes, and for each the index into `nodes` that it belongs to."""
        return spans(self.starts, nodes)

    def between(self, node: int, other: int) -> range:
        """The slots of `node` that lead to `other`."""
        start = int(self.starts[node])
        first, last = np.searchsorted(
            self.targets[start : self.starts[node + 1]], np.array([other, other + 1], np.uint32)
        )
        return range(start + int(first), start + int(last))

    def triple(self, node: int, slot: int) -> IdTriple:
        """The triple in one of a node's slots."""
        predicate, target = int(self.predicates[slot]), int(self.targets[slot])
        return (node, predicate, target) if self.forward[slot] else (target, predicate, node)

    def sources(self) -> Array:
        """The node that each slot belongs to."""
        return self._slots["node"].to_numpy()

    @cached_property
    def strengths(self) -> Array:
        """Each slot's Kulczynski measure: the mean of the chances of picking it among each end's links of its kind."""
        near, far = (1 / pl.len().over(end, "predicate", "forward") for end in ("node", "target"))
        return self._slots.select(((near + far) / 2).cast(pl.Float32)).to_series().to_numpy()

    @cached_property
    def commonplace(self) -> Array:
        """Marks the hubs that things merely point to, such as "male" or "photograph"."""
        hubs, marked = np.flatnonzero(self.hubs), np.zeros(self.size, dtype=bool)
        marked[hubs] = self.incoming[hubs] >= 0.9 * (self.starts[hubs + 1] - self.starts[hubs])
        return marked

    @cached_property
    def matrix(self) -> csr_array:
        """The symmetric matrix with a 1 for each two linked resources.

        It leaves out `owl:sameAs`, and an ontology's notes on its classes, such as who contributed them.
        """
        return adjacency(self.sources()[self.topical], self.targets[self.topical], self.size)


def adjacency(rows: Array, columns: Array, size: int) -> csr_array:
    """The square matrix with a 1 at each of these places, however often it is given."""
    from scipy.sparse import csr_array

    places = rows.astype(np.int32), columns.astype(np.int32)
    matrix = csr_array((np.ones(len(rows), dtype=np.float32), places), shape=(size, size))
    matrix.data[:] = 1
    return matrix


def link_graph(snapshot: Snapshot, cache_dir: Path | None = None) -> LinkGraph:
    """The link graph of a snapshot: built once, and kept under `cache_dir` for other processes."""

    def load() -> LinkGraph:
        tables = patched(snapshot, cache_dir, "slots", build, patch)
        return LinkGraph(tables | kept(snapshot, cache_dir, "nodes", lambda: _nodes(snapshot, tables["slots"])))

    return shared(snapshot, "link graph", load)


def build(snapshot: Snapshot) -> Tables:
    """The `slots` of the link graph."""
    return {"slots": _slots(snapshot, about_things(snapshot))}


def patch(old: Tables, _before: Snapshot, after: Snapshot) -> Tables:
    """What `build` gives for `after`. Only the links of the changed triples' subjects are read again."""
    changed = touched(after)
    if changes_axioms(after, changed):
        return build(after)
    subjects = changed["s"].unique()
    subject = pl.when(pl.col("forward") == 1).then("node").otherwise("target")
    staying = old["slots"].filter(~subject.is_in(subjects.implode()))
    fresh = _slots(after, about_things(after, subjects))
    # Between two nodes, links from the first come before links to it, and each kind is wholly old or wholly new.
    places, fresh_places = (slots.select(_ORDER).to_series().to_numpy() for slots in (staying, fresh))
    gaps = np.searchsorted(places, fresh_places)
    return {"slots": pl.DataFrame({one.name: np.insert(one.to_numpy(), gaps, fresh[one.name]) for one in staying})}


def _slots(snapshot: Snapshot, triples: pl.DataFrame) -> pl.DataFrame:
    every = snapshot.terms.all
    linkable = ~every.str.starts_with('"').to_numpy()
    linkable[snapshot.terms.ids(TOP_CLASSES).drop_nulls().to_numpy()] = False
    links = triples.filter(
        pl.Series(linkable[triples["o"].to_numpy()] & linkable[triples["s"].to_numpy()]),
        pl.col("p").ne_missing(snapshot.terms.id(RDF.type)),
        pl.col("s") != pl.col("o"),
    )
    ends = (
        links.select(node=near, target=far, predicate="p").with_columns(forward=pl.lit(near == "s", pl.UInt8))
        for near, far in ("so", "os")
    )
    return pl.concat(ends).sort(_ORDER, "predicate").rechunk()


def _nodes(snapshot: Snapshot, slots: pl.DataFrame) -> Tables:
    """What depends on the whole graph: each node's counts, the hubs, and which links are about a topic."""
    size = len(snapshot.terms)
    nodes, targets, predicates = (slots[name].to_numpy() for name in ("node", "target", "predicate"))
    forward, starts = slots["forward"].to_numpy().view(bool), offsets(nodes, size)
    repeats = nodes[1:][(nodes[1:] == nodes[:-1]) & (targets[1:] == targets[:-1])]
    degrees = np.diff(starts) - np.bincount(repeats, minlength=size)
    incoming = np.bincount(nodes[~forward], minlength=size)
    hubs = degrees > max(_SMALLEST_HUB, _HUB_FACTOR * np.sqrt(degrees.sum() / 2))
    # A value such as "male" or "in stock": it leads nowhere, and is a large part of all that its property says.
    values = slots[spans(starts, np.flatnonzero((incoming >= _SMALLEST_HUB) & (incoming == np.diff(starts))))[0]]
    values = values.group_by("node", "predicate").len()
    uses = np.bincount(predicates[forward], minlength=size)[values["predicate"].to_numpy()]
    hubs[values.filter(values["len"].to_numpy() >= np.maximum(_SMALLEST_HUB, _COMMONPLACE_SHARE * uses))["node"]] = True
    # Two restrictions on one property have as little in common as two resources of one class.
    hubs[snapshot.pairs(OWL.onProperty)["o"].to_numpy()] = True
    classes, notes = (snapshot.match(p=RDF.type, o=kind)["s"].implode() for kind in (OWL.Class, OWL.AnnotationProperty))
    noted = np.flatnonzero(slots["predicate"].is_in(notes))
    near, far = (slots[end].gather(noted).is_in(classes).to_numpy() for end in ("node", "target"))
    topical = slots["predicate"].ne_missing(snapshot.terms.id(OWL.sameAs)).cast(pl.UInt8).to_numpy().copy()
    topical[noted[(near != far) & (near == forward[noted])]] = 0
    return {
        "starts": pl.DataFrame({"start": starts}),
        "topical": pl.DataFrame({"topical": topical}),
        "nodes": pl.DataFrame(
            {"degree": degrees.astype(np.uint32), "incoming": incoming.astype(np.uint32), "hub": hubs.view(np.uint8)}
        ),
    }
