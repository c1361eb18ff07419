"""The links between the ontologies of a library: imports, reused terms and cross-references."""

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.namespaces import namespace_keys
from kg.authoring.library.shelf import Shelf
from kg.store.terms import OWL

KINDS = ("imports", "reused_terms", "cross_references")


def links(shelf: Shelf) -> pl.DataFrame:
    """`g`, the `owner` that it links to, and the number of distinct things it points to, of each of the `KINDS`."""
    parts = zip(KINDS, (_imports(shelf), _reused(shelf), _cross_referenced(shelf)), strict=True)
    found = pl.concat(part.select("g", "owner", kind=pl.lit(kind)) for kind, part in parts)
    counts = ((pl.col("kind") == kind).sum().alias(kind) for kind in KINDS)
    return found.filter(pl.col("g") != pl.col("owner")).group_by("g", "owner").agg(counts)


def _imports(shelf: Shelf) -> pl.DataFrame:
    """An import of any release counts."""
    names = [
        (name, id)
        for id, one in shelf.holdings.items()
        for name in {one.graph, *one.aliases, *(f"<{past.version}>" for past in one.submissions if past.digest)}
    ]
    known = pl.DataFrame(names, schema={"term": pl.String, "owner": pl.UInt32}, orient="row")
    return shelf.spelt(shelf.stated(OWL.imports), "o").join(known, on="term").unique(["g", "owner"])


def _reused(shelf: Shelf) -> pl.DataFrame:
    objects = shelf.quads.join(shelf.cross_references, on=["g", "s", "p", "o"], how="anti")
    objects = objects.filter(~shelf.among("p", (OWL.imports, OWL.versionIRI, OWL.priorVersion)))
    positions = (shelf.quads.select(TERM), shelf.quads.select("g", s="p"), objects.select("g", s="o"))
    is_iri = shelf.snapshot.terms.all.str.starts_with("<")
    used = pl.concat(part.filter(is_iri.gather(part["s"])).unique() for part in positions).unique()
    used = used.filter(~pl.col("s").is_in(list(shelf.holdings)))
    return _foreign(used, shelf.owners(used), "s")


def _cross_referenced(shelf: Shelf) -> pl.DataFrame:
    used = shelf.references.select("g", "target").unique()
    targets = used.select("target").unique()
    targets = targets.with_columns(namespace_keys(targets["target"]))
    adopted = shelf.spelt(shelf.adopted, "s").select("g", target="term")
    owners = pl.concat([targets.join(shelf.claims, on="namespace").select("g", "target"), adopted])
    return _foreign(used, owners.unique().rename({"g": "owner"}), "target")


def _foreign(used: pl.DataFrame, owners: pl.DataFrame, column: str) -> pl.DataFrame:
    """The uses of terms that are not the user's own, beside each owner."""
    return used.join(owners, left_on=["g", column], right_on=["owner", column], how="anti").join(owners, on=column)
