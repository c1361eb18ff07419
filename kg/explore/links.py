"""The link graph: which resources are linked, as arrays and as a sparse matrix. A node's number is its term id."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from kg.explore.arrays import Array, offsets, spans
from kg.explore.cache import Tables, kept, shared
from kg.explore.schema import TOP_CLASSES, about_things
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF

if TYPE_CHECKING:
    from scipy.sparse import csr_array

IdTriple: TypeAlias = tuple[int, int, int]

_SMALLEST_HUB = 20
_HUB_FACTOR = 3  # times the root of the number of linked pairs
_COMMONPLACE_SHARE = 1 / 3


class LinkGraph:
    """Triples between two resources, seen from both ends. `rdf:type` and links to the top classes are left out.

    A node's links fill the slots from `starts[node]` to `starts[node + 1]`, ordered by the node at the other end:

    - `targets`, `predicates` and `forward` (whether the node is the subject) give the triple;
    - `strengths` is its Kulczynski measure: the mean of the chances of picking it among each end's links of its kind.

    For each node, `degrees` counts its distinct neighbours, and `hubs` marks those that so much is linked to that
    sharing one says nothing.
    """

    def __init__(self, tables: Tables) -> None:
        self.starts = tables["starts"]["start"].to_numpy()
        self.targets, self.predicates, self.strengths = (
            tables["slots"][name].to_numpy() for name in ("target", "predicate", "strength")
        )
        self.forward = tables["slots"]["forward"].to_numpy().view(bool)
        self.degrees, self.incoming = (tables["nodes"][name].to_numpy() for name in ("degree", "incoming"))
        self.hubs = tables["nodes"]["hub"].to_numpy().view(bool)
        self.size = len(self.degrees)
        self.topical = tables["slots"]["topical"].to_numpy().view(bool)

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
        return np.repeat(np.arange(self.size, dtype=np.uint32), np.diff(self.starts))

    @cached_property
    def commonplace(self) -> Array:
        """Marks the hubs that things merely point to, such as "male" or "photograph"."""
        hubs, marked = np.flatnonzero(self.hubs), np.zeros(self.size, dtype=bool)
        marked[hubs] = self.incoming[hubs] >= 0.9 * (self.starts[hubs + 1] - self.starts[hubs])
        return marked

    @cached_property
    def matrix(self) -> "csr_array":
        """The symmetric matrix with a 1 for each two linked resources.

        It leaves out `owl:sameAs`, and an ontology's notes on its classes, such as who contributed them.
        """
        return adjacency(self.sources()[self.topical], self.targets[self.topical], self.size)


def adjacency(rows: Array, columns: Array, size: int) -> "csr_array":
    """The square matrix with a 1 at each of these places, however often it is given."""
    from scipy.sparse import csr_array

    places = rows.astype(np.int32), columns.astype(np.int32)
    matrix = csr_array((np.ones(len(rows), dtype=np.float32), places), shape=(size, size))
    matrix.data[:] = 1
    return matrix


def link_graph(snapshot: Snapshot, cache_dir: Path | None = None) -> LinkGraph:
    """The link graph of a snapshot: built once, and kept under `cache_dir` for other processes."""
    return shared(
        snapshot, "link graph", lambda: LinkGraph(kept(snapshot, cache_dir, "links", lambda: _build(snapshot)))
    )


def _build(snapshot: Snapshot) -> Tables:
    size, every = len(snapshot.terms), snapshot.terms.all
    triples = about_things(snapshot)
    linkable = (~every.str.starts_with('"') & ~every.is_in(TOP_CLASSES)).to_numpy()
    links = triples.filter(
        pl.Series(linkable[triples["o"].to_numpy()] & linkable[triples["s"].to_numpy()]),
        pl.col("p").ne_missing(snapshot.terms.id(RDF.type)),
        pl.col("s") != pl.col("o"),
    ).with_columns(fan_in=pl.len().over("p", "o"), fan_out=pl.len().over("p", "s"))
    strength = ((1 / pl.col("fan_in") + 1 / pl.col("fan_out")) / 2).cast(pl.Float32)
    classes, notes = (snapshot.match(p=RDF.type, o=kind)["s"].implode() for kind in (OWL.Class, OWL.AnnotationProperty))
    note = pl.col("p").is_in(notes) & pl.col("s").is_in(classes) & ~pl.col("o").is_in(classes)
    topical = (pl.col("p").ne_missing(snapshot.terms.id(OWL.sameAs)) & ~note).cast(pl.UInt8)
    links = links.with_columns(strength=strength, topical=topical)
    slots = pl.concat(
        links.select("strength", "topical", node=near, target=far, predicate="p", forward=pl.lit(near == "s", pl.UInt8))
        for near, far in ("so", "os")
    ).sort(pl.col("node").cast(pl.UInt64) * 2**32 + pl.col("target"), 1 - pl.col("forward"), "predicate")
    nodes, targets = slots["node"].to_numpy(), slots["target"].to_numpy()
    new = np.ones(len(nodes), dtype=bool)
    new[1:] = (nodes[1:] != nodes[:-1]) | (targets[1:] != targets[:-1])
    degrees = np.bincount(nodes[new], minlength=size)
    incoming = np.bincount(links["o"].to_numpy(), minlength=size)
    starts = offsets(nodes, size)
    hubs = degrees > max(_SMALLEST_HUB, _HUB_FACTOR * np.sqrt(new.sum() / 2))
    # A value such as "male" or "in stock": it leads nowhere, and is a large part of all that its property says.
    usual = pl.col("fan_in") >= pl.max_horizontal(_SMALLEST_HUB, _COMMONPLACE_SHARE * pl.len().over("p"))
    values = links.filter(usual)["o"].unique().to_numpy()
    hubs[values[incoming[values] == np.diff(starts)[values]]] = True
    # Two restrictions on one property have as little in common as two resources of one class.
    hubs[snapshot.pairs(OWL.onProperty)["o"].to_numpy()] = True
    return {
        "starts": pl.DataFrame({"start": starts}),
        "slots": slots.drop("node").rechunk(),
        "nodes": pl.DataFrame(
            {"degree": degrees.astype(np.uint32), "incoming": incoming.astype(np.uint32), "hub": hubs.view(np.uint8)}
        ),
    }
