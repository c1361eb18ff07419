"""What lies above and below a class, a property or a concept."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.explore.arrays import id_series
from kg.explore.atlas import Atlas
from kg.explore.results import Resource
from kg.explore.schema import TOP_CLASSES, below
from kg.store import columns
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SKOS

_MOST_LINEAGES = 4


@dataclass(frozen=True)
class Branch(Resource):
    """A node of the tree, with the number of its children, and of its instances and theirs."""

    children: int
    instances: int

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"children": self.children, "instances": self.instances}


@dataclass(frozen=True)
class Hierarchy:
    """Each lineage leads from a root to a different parent. `children` is a page of the `total`."""

    lineages: tuple[tuple[Resource, ...], ...]
    children: tuple[Branch, ...]
    total: int
    instances: int

    def to_json(self) -> dict[str, Any]:
        return {
            "lineages": [[step.to_json() for step in lineage] for lineage in self.lineages],
            "children": [child.to_json() for child in self.children],
            "total": self.total,
            "instances": self.instances,
        }


def hierarchy(atlas: Atlas, told: Snapshot, id: int | None, *, limit: int, offset: int) -> Hierarchy:
    """The place of a resource in the hierarchy that `told` asserts or, for None, the root classes."""
    edges = _edges(told)
    found = _roots(told) if id is None else edges.filter(o=id)["s"]
    children = pl.DataFrame({"s": found, "label": atlas.labels(found).str.to_lowercase()})
    children = children.join(edges.group_by(s="o").len(), on="s", how="left").fill_null(0)
    children = children.sort(*([pl.col("len") == 0] if id is None else []), "label", "s").slice(offset, limit)
    sizes = _instances(atlas.snapshot, id_series([*children["s"], *([] if id is None else [id])]))
    branches = zip(children["s"], children["len"], atlas.resources(children["s"]), strict=True)
    parents = [] if id is None else edges.filter(s=id)["o"].sort().head(_MOST_LINEAGES).to_list()
    return Hierarchy(
        tuple(tuple(atlas.resources(_lineage(edges, parent))) for parent in parents),
        tuple(Branch(named.term, named.label, count, sizes.get(child, 0)) for child, count, named in branches),
        len(found),
        0 if id is None else sizes.get(id, 0),
    )


def _named(snapshot: Snapshot, frame: pl.DataFrame) -> pl.DataFrame:
    """The rows that hold only IRIs, and no class that everything belongs to."""
    kept = pl.all_horizontal(columns.is_iri(pl.all()) & ~pl.all().is_in(TOP_CLASSES))
    return frame.filter(snapshot.decode(frame).select(kept).to_series())


def _edges(snapshot: Snapshot) -> pl.DataFrame:
    """Each child (s) beside its parent (o)."""

    def build() -> pl.DataFrame:
        upward = [snapshot.pairs(link) for link in (RDFS.subClassOf, RDFS.subPropertyOf, SKOS.broader)]
        edges = pl.concat([*upward, snapshot.pairs(SKOS.narrower).select(s="o", o="s")])
        return _named(snapshot, edges.filter(pl.col("s") != pl.col("o")).unique())

    return snapshot.cached("hierarchy", build)


def classes(snapshot: Snapshot) -> pl.Series:
    """The named classes that are declared, have instances or stand in the hierarchy, apart from deprecated ones."""
    declared = [snapshot.match(None, RDF.type, kind)["s"] for kind in (OWL.Class, RDFS.Class)]
    every = pl.concat([*declared, snapshot.pairs(RDF.type)["o"], *snapshot.pairs(RDFS.subClassOf)]).unique()
    marks = snapshot.decode(snapshot.pairs(OWL.deprecated), ["o"])
    deprecated = marks.filter(columns.lexical(pl.col("o")).is_in(["true", "1"]))
    return _named(snapshot, every.to_frame("s").join(deprecated, on="s", how="anti"))["s"]


def _roots(snapshot: Snapshot) -> pl.Series:
    def build() -> pl.Series:
        every = classes(snapshot)
        roots = every.filter(~every.is_in(_edges(snapshot)["s"].implode()))
        # Classes in or under a cycle have no root above them, and must still be found.
        return pl.concat([roots, every.filter(~every.is_in(below(snapshot, roots)["o"].implode()))])

    return snapshot.cached("root classes", build)


def _instances(snapshot: Snapshot, wanted: pl.Series) -> dict[int, int]:
    under = below(snapshot, wanted).select("o", top="s")
    members = snapshot.match(p=RDF.type, o=under["o"]).join(under, on="o")
    return dict(members.group_by("top").agg(pl.col("s").n_unique()).iter_rows())


def _lineage(edges: pl.DataFrame, start: int) -> list[int]:
    line = [start]
    while parents := sorted(set(edges.filter(s=line[-1])["o"]).difference(line)):
        line.append(parents[0])
    return line[::-1]
