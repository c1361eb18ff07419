"""A class's instances, narrowed by the values that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.explore.arrays import id_series
from kg.explore.atlas import Atlas
from kg.explore.results import Resource
from kg.explore.schema import instances
from kg.store.labels import label_properties
from kg.store.terms import RDF, Term
from kg.text.folding import fold, fold_column

MOST_FACETS, COLUMNS, _VALUES_IN_A_CELL = 10, 3, 3


@dataclass(frozen=True)
class Choice(Resource):
    """A value of a facet, with the number of instances that have it under the other facets' choices."""

    count: int
    chosen: bool

    def to_json(self) -> dict[str, Any]:
        return {"term": self.term, "label": self.label, "count": self.count, "chosen": self.chosen}


@dataclass(frozen=True)
class Facet:
    """A property with the commonest of its `total` values."""

    property: Resource
    values: tuple[Choice, ...]
    total: int

    def to_json(self) -> dict[str, Any]:
        values = [value.to_json() for value in self.values]
        return {"property": self.property.to_json(), "values": values, "total": self.total}


@dataclass(frozen=True)
class Instance(Resource):
    cells: tuple[tuple[Term, ...], ...]
    """A few values for each of the listing's columns."""

    def to_json(self) -> dict[str, Any]:
        return {"term": self.term, "label": self.label, "cells": [list(cell) for cell in self.cells]}


@dataclass(frozen=True)
class Listing(Resource):
    """A class with a page of the `total` instances that the choices leave, in the order of their labels."""

    total: int
    instances: tuple[Instance, ...]
    columns: tuple[Resource, ...]
    facets: tuple[Facet, ...]

    def to_json(self) -> dict[str, Any]:
        lists = {name: [one.to_json() for one in getattr(self, name)] for name in ("instances", "columns", "facets")}
        return super().to_json() | {"total": self.total} | lists


@dataclass(frozen=True, eq=False)
class _Extent:
    """What does not depend on the choices: the members in order, their triples, and the properties worth showing."""

    members: pl.DataFrame
    triples: pl.DataFrame
    facets: list[int]
    columns: list[int]


def facets(
    atlas: Atlas, of: int, chosen: Mapping[int, Sequence[int]], *, text: str, limit: int, offset: int, values: int
) -> Listing:
    """An instance must have one of the chosen values of each property, and every word of `text` in its label."""
    extent = _extent(atlas, of)
    members = extent.members.filter(True, *(pl.col("key").str.contains(w, literal=True) for w in fold(text).split()))
    having = {p: atlas.snapshot.match(None, p, id_series(list(os)))["s"].implode() for p, os in chosen.items()}

    def left(ignoring: int | None = None) -> pl.Series:
        return members.filter(True, *(pl.col("s").is_in(ids) for p, ids in having.items() if p != ignoring))["s"]

    found, tallies = left(), {}
    for p in dict.fromkeys([*extent.facets, *chosen]):
        among = left(p) if p in chosen else found
        counts = extent.triples.filter(p=p).filter(pl.col("s").is_in(among.implode())).group_by("o").len()
        picked = id_series(list(chosen.get(p, ()))).to_frame("o").with_columns(chosen=True)
        counts = counts.join(picked, on="o", how="full", coalesce=True).fill_null(0).fill_null(False)
        if counts.height:
            best = counts.top_k(values + picked.height, by=["chosen", "len", "o"], reverse=[False, False, True])
            tallies[p] = counts.height, best.sort("len", "o", descending=[True, False]).rows()
    page = found.slice(offset, limit)
    ids = list({of, *page, *extent.columns, *tallies, *(row[0] for _, rows in tallies.values() for row in rows)})
    named = dict(zip(ids, atlas.resources(ids), strict=True))
    stated = atlas.snapshot.decode(atlas.snapshot.triples(page, id_series(extent.columns)), ["o"])
    grouped = stated.group_by("s", "p").agg(pl.col("o").sort().head(_VALUES_IN_A_CELL))
    cells = {(s, p): tuple(terms) for s, p, terms in grouped.iter_rows()}
    return Listing(
        named[of].term,
        named[of].label,
        len(found),
        tuple(
            Instance(named[s].term, named[s].label, tuple(cells.get((s, p), ()) for p in extent.columns)) for s in page
        ),
        tuple(named[p] for p in extent.columns),
        tuple(
            Facet(named[p], tuple(Choice(named[o].term, named[o].label, *rest) for o, *rest in rows), total)
            for p, (total, rows) in tallies.items()
        ),
    )


def _extent(atlas: Atlas, of: int) -> _Extent:
    """Only the class last asked for is remembered, so that browsing holds no more than one copy of the graph."""
    last: dict[str, tuple[tuple[int, str], _Extent]] = atlas.snapshot.cached("facets", dict)
    if (known := last.get("extent")) and known[0] == (of, atlas.language):
        return known[1]
    snapshot = atlas.snapshot
    ids = instances(snapshot, id_series([of]))
    members = pl.DataFrame({"s": ids, "label": atlas.labels(ids)}).select("s", key=fold_column(pl.col("label")))
    triples = snapshot.triples(ids)
    uses = triples.group_by("p", "o").len().filter(pl.col("len") < len(ids))  # what all share tells none apart
    spread = uses.group_by("p").agg(values=pl.len(), uses=pl.col("len").sum())
    spread = spread.filter(~pl.col("p").is_in(label_properties(snapshot)))
    spread = spread.sort(pl.col("uses").clip(upper_bound=len(ids)), "values", "p", descending=[True, False, False])
    shared = spread.filter(pl.col("uses") >= 1.5 * pl.col("values"))["p"].head(MOST_FACETS).to_list()
    shown = [p for p in dict.fromkeys([*shared, *spread["p"]]) if p != snapshot.terms.id(RDF.type)]
    ordered = members.sort(~pl.col("key").str.contains(r"^\p{L}"), "key", "s")
    extent = _Extent(ordered, triples, shared, shown[:COLUMNS])
    last["extent"] = (of, atlas.language), extent
    return extent
