"""The RDF that stands for one resource."""

import polars as pl

from kg.errors import NotFoundError
from kg.store import columns, terms
from kg.store.snapshot import Snapshot
from kg.store.terms import UNNAMED, Term


def document(snapshot: Snapshot, term: Term) -> pl.DataFrame:
    """A quad frame of what is said of a resource, of its `#` fragments, and of the blank nodes that they lead to."""
    every = snapshot.terms.all
    subjects = snapshot.terms.ids([term]).drop_nulls()
    if terms.is_iri(term) and "#" not in term:
        subjects = pl.concat([subjects, every.str.starts_with(f"{term[:-1]}#").arg_true().cast(pl.UInt32)])
    parts, seen = [snapshot.triples(subjects)], set(subjects)
    while True:
        objects = parts[-1]["o"].unique()
        blank = snapshot.terms.decode(objects).to_frame("o").select(columns.is_blank(pl.col("o"))).to_series()
        if not (new := set(objects.filter(blank)) - seen):
            break
        seen |= new
        parts.append(snapshot.triples(pl.Series(list(new), dtype=pl.UInt32)))
    found = pl.concat(parts)
    if found.is_empty() and snapshot.match(o=term).is_empty() and snapshot.match(p=term).is_empty():
        raise NotFoundError(f"{term} is not in the graph")
    return snapshot.decode(found).with_columns(g=pl.lit(UNNAMED))
