"""The names that a query can use, and the graphs that it can ask."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.explore.arrays import id_series
from kg.explore.atlas import Atlas
from kg.explore.hierarchy import classes
from kg.explore.results import Counted
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF

_PROPERTY_KINDS = (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty)


@dataclass(frozen=True)
class Vocabulary:
    """Classes and properties, declared or used, the commonest first."""

    classes: tuple[Counted, ...]
    properties: tuple[Counted, ...]

    def to_json(self) -> dict[str, Any]:
        return {name: [one.to_json() for one in found] for name, found in vars(self).items()}


def vocabulary(atlas: Atlas, limit: int) -> Vocabulary:
    """At most `limit` classes and as many properties."""
    snapshot = atlas.snapshot.visible()
    typed = dict(snapshot.pairs(RDF.type).group_by("o").len().iter_rows())
    declared = snapshot.match(None, RDF.type, snapshot.terms.ids(_PROPERTY_KINDS))["s"]
    properties = pl.concat([declared, id_series(list(snapshot.predicates()))]).unique()

    def commonest(ids: pl.Series, counts: dict[int, int]) -> tuple[Counted, ...]:
        best = sorted(ids, key=lambda id: (-counts.get(id, 0), id))[:limit]
        named = zip(best, atlas.resources(best), strict=True)
        return tuple(Counted(one.term, one.label, counts.get(id, 0)) for id, one in named)

    return Vocabulary(commonest(classes(snapshot), typed), commonest(properties, snapshot.predicates()))


def graph_sizes(snapshot: Snapshot) -> dict[str, int]:
    """The number of triples in each visible graph, the largest first, by IRI; the unnamed graph's is empty."""
    return {snapshot.terms.term(id)[1:-1]: count for id, count in snapshot.visible().graphs().most_common()}
