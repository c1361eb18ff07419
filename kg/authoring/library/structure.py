"""The size and depth of each ontology, and how well its terms are described."""

from dataclasses import dataclass

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.shelf import Shelf
from kg.explore.names import Kind


@dataclass(frozen=True)
class Structure:
    """Obsolete terms are counted apart. The shares, from 0 to 1, are of the ontology's own `terms`."""

    triples: int = 0
    classes: int = 0
    properties: int = 0
    obsolete: int = 0
    terms: int = 0
    depth: int = 0
    labelled: float | None = None
    defined: float | None = None
    with_synonyms: float | None = None


def structures(shelf: Shelf) -> dict[int, Structure]:
    own = shelf.live.join(shelf.own, on=TERM, how="semi")
    # An ontology that only gathers other people's terms is measured on those.
    terms = pl.concat([own, shelf.live.join(own, on="g", how="anti")]).select(TERM)
    for name, described in (
        ("labelled", shelf.labels),
        ("defined", shelf.definitions),
        ("with_synonyms", shelf.names.filter(pl.col("kind") != Kind.LABEL.value)),
    ):
        terms = terms.join(described.select(*TERM, pl.lit(1.0).alias(name)).unique(), on=TERM, how="left")
    parts = (
        shelf.quads.group_by("g").agg(triples=pl.len()),
        shelf.live.group_by("g").agg(classes=pl.col("is_class").sum(), properties=(~pl.col("is_class")).sum()),
        shelf.obsolete.group_by("g").agg(obsolete=pl.len()),
        shelf.depths.group_by("g").agg(pl.col("depth").max()),
        terms.drop("s").fill_null(0.0).group_by("g").agg(pl.all().mean().round(4), terms=pl.len()),
    )
    rows = [part.rows_by_key("g", named=True, unique=True) for part in parts]
    return {
        id: Structure(**{name: value for part in rows for name, value in part.get(id, {}).items()})
        for id in shelf.holdings
    }
