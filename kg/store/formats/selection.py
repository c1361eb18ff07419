"""Which quads of a snapshot an export holds."""

import polars as pl

from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, UNNAMED, Term


def exported(snapshot: Snapshot, graph: Term | None, *, graphs: bool) -> tuple[Snapshot, pl.DataFrame]:
    """An id frame ordered by subject, and a snapshot that decodes it.

    With `graphs` it holds the quads of every graph, and otherwise the triples of the default graph. Inferences move
    to the unnamed graph, since no store would load them under their own name.
    """
    if graph:
        snapshot = snapshot.only([graph, INFERRED])
    elif not graphs:
        snapshot = snapshot.visible()
    if not graphs:
        return snapshot, snapshot.triples().sort("s", "p", "o")
    quads = snapshot.quads()
    if (inferred := snapshot.terms.id(INFERRED)) in snapshot.graphs():
        terms = snapshot.terms.extended(pl.Series([UNNAMED]))
        snapshot = Snapshot(terms)
        quads = quads.with_columns(pl.col("g").replace(inferred, terms.id(UNNAMED))).unique()
    return snapshot, quads.sort("g", "s", "p", "o")
