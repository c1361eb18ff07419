"""One resource with its outgoing and incoming links, a page of each property at a time."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from kg.explore.atlas import Atlas
from kg.explore.results import Resource, Triple
from kg.explore.schema import specific_types
from kg.store.terms import Term

type Direction = Literal["out", "in"]


@dataclass(frozen=True)
class Value(Resource):
    """The other end of a link, with the graphs that state the link; the unnamed graph is the empty string."""

    graphs: tuple[Term, ...]

    def to_json(self) -> dict[str, Any]:
        return {"term": self.term, "label": self.label, "graphs": [graph[1:-1] or None for graph in self.graphs]}


@dataclass(frozen=True)
class Links:
    """A page of the `total` links that a resource has through one property in one direction."""

    property: Resource
    direction: Direction
    total: int
    values: tuple[Value, ...]

    def to_json(self) -> dict[str, Any]:
        values = [value.to_json() for value in self.values]
        return {"property": self.property.to_json(), "direction": self.direction, "total": self.total, "values": values}


@dataclass(frozen=True)
class Description(Resource):
    classes: tuple[Resource, ...]
    links: tuple[Links, ...]
    uses: int
    """How many triples have this resource as their property."""

    @property
    def triples(self) -> list[Triple]:
        """The links on this page."""
        return [
            (self.term, group.property.term, value.term)
            if group.direction == "out"
            else (value.term, group.property.term, self.term)
            for group in self.links
            for value in group.values
        ]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "classes": [resource.to_json() for resource in self.classes],
            "uses": self.uses,
            "links": [group.to_json() for group in self.links],
            "triples": [list(triple) for triple in self.triples],
        }


def describe(
    atlas: Atlas,
    id: int,
    *,
    limit: int | None = None,
    offset: int = 0,
    property: int | None = None,
    direction: Direction | None = None,
) -> Description:
    """`limit` and `offset` page through each property's values, in an order that is fixed for a revision."""
    snapshot = atlas.snapshot
    sides: dict[Direction, pl.DataFrame] = {
        "out": snapshot.match(id, property).select("p", "g", other="o"),
        "in": snapshot.match(None, property, id).select("p", "g", other="s"),
    }
    place = pl.int_range(pl.len()).over("p")
    on_page = place >= offset if limit is None else (place >= offset) & (place < offset + limit)
    groups: list[Links] = []
    for side, quads in sides.items():
        if direction not in (None, side) or quads.is_empty():
            continue
        distinct = quads.select("p", "other").unique()
        page = distinct.sort("p", "other").filter(on_page)
        stated = snapshot.decode(page.join(quads, on=["p", "other"], maintain_order="left"), ["g"])
        page = stated.group_by("p", "other", maintain_order=True).agg(pl.col("g").sort())
        values: dict[int, list[Value]] = {}
        for p, graphs, other in zip(page["p"], page["g"].to_list(), atlas.resources(page["other"]), strict=True):
            values.setdefault(p, []).append(Value(other.term, other.label, tuple(graphs)))
        totals = distinct.group_by("p").len()
        found = zip(atlas.resources(totals["p"]), totals.iter_rows(), strict=True)
        listed = [Links(named, side, total, tuple(values.get(p, ()))) for named, (p, total) in found]
        groups += sorted(listed, key=lambda group: (group.property.label.lower(), group.property.term))
    itself, *classes = atlas.resources([id, *specific_types(snapshot, pl.Series([id], dtype=pl.UInt32))["o"].sort()])
    uses = snapshot.triples(p=id).height if id in snapshot.predicates() else 0
    return Description(itself.term, itself.label, tuple(classes), tuple(groups), uses)
