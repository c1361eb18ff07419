"""One graph as records: what can be matched, with its names, its other values and its links."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from kg.explore.names import Kind, in_words, name_table
from kg.store import columns
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SKOS

THING, CLASS, PROPERTY = range(3)
"""The sorts of record. A SKOS concept counts as a class."""

_DECLARED = {
    CLASS: (OWL.Class, RDFS.Class, SKOS.Concept),
    PROPERTY: (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty),
}
_NO_LIKENESS = (OWL.disjointWith, OWL.differentFrom, OWL.complementOf)
_BUILT_IN = rf"^<(?:{RDF}|{RDFS}|{OWL}|{SKOS}|http://www.w3.org/2001/XMLSchema#)"
_LONGEST_NAME = 200  # characters, in the median


@dataclass(frozen=True)
class Records:
    """Records are numbered from 0, in the order of their IRIs."""

    iris: pl.Series
    sorts: np.ndarray
    names: pl.DataFrame
    """row, text"""
    values: pl.DataFrame
    """row, field (a property's term), text: every text that is no name."""
    links: sparse.csr_array
    """From each record to those that it points to, directly or through blank nodes."""

    def __len__(self) -> int:
        return len(self.iris)

    def labels(self, rows: np.ndarray) -> pl.Series:
        """A name for each of these records, null where it has none."""
        wanted = pl.DataFrame({"row": rows}, {"row": pl.UInt32})
        return wanted.join(self.names.unique("row", keep="first"), on="row", how="left", maintain_order="left")["text"]


def records(snapshot: Snapshot) -> Records:
    """Every IRI that the graph says something about, apart from ontology headers."""
    subjects = snapshot.quads()["s"].unique()
    subjects = subjects.filter(~subjects.is_in(snapshot.match(p=RDF.type, o=OWL.Ontology)["s"].implode()))
    found = (
        pl.DataFrame({"resource": subjects, "iri": snapshot.terms.decode(subjects)})
        .filter(columns.is_iri(pl.col("iri")), ~pl.col("iri").str.contains(_BUILT_IN))
        .sort("iri")
        .with_row_index("row")
    )
    sorts = np.full(found.height, THING, dtype=np.int8)
    for sort, types in _DECLARED.items():
        declared = snapshot.match(p=RDF.type, o=snapshot.terms.ids(types))["s"]
        sorts[found["resource"].is_in(declared.implode()).to_numpy()] = sort
    texts = name_table(snapshot).join(found.drop("iri"), on="resource")
    texts = texts.filter((pl.col("kind") != Kind.LOCAL) | (in_words(pl.col("text")) == pl.col("text")))
    field = snapshot.terms.decode(texts["link"].fill_null(texts["predicate"])).fill_null("IRI")
    texts = texts.select("row", "text", "kind", field=field).sort("row", "kind", "field", "text")
    texts = texts.with_columns(pl.col("kind").cast(pl.String))
    naming = _naming(texts, found.height)
    names, values = texts.filter(naming).select("row", "text"), texts.filter(~naming).select("row", "field", "text")
    return Records(found["iri"], sorts, names, values, _links(snapshot, found))


def _naming(texts: pl.DataFrame, count: int) -> pl.Expr:
    """Labels; where most records have none, the text that best tells them apart; failing both, the IRI's words."""
    kind, text = pl.col("kind"), pl.col("text")
    stated = kind.is_in([Kind.LABEL, Kind.SYNONYM])
    worded = (kind == Kind.LOCAL) & ~text.str.contains(r"\d\p{L}|\d{3}|^\P{L}*\p{L}?\P{L}*$")
    if texts.filter(stated | worded)["row"].n_unique() * 2 < count:
        by_field = texts.filter(kind == Kind.TEXT, text.str.contains(r"\p{L}{2}")).group_by("field")
        fields = by_field.agg(
            telling=text.n_unique().clip(upper_bound=pl.col("row").n_unique()), size=text.str.len_chars().median()
        )
        fields = fields.filter(pl.col("telling") * 2 >= count, pl.col("size") <= _LONGEST_NAME)
        if fields.height:
            best = fields.sort(pl.col("telling") / pl.col("size").pow(0.05), "field")["field"][-1]
            stated |= pl.col("field") == best
    return stated | (worded & ~stated.any().over("row"))


def _links(snapshot: Snapshot, found: pl.DataFrame) -> sparse.csr_array:
    triples = snapshot.triples()
    triples = triples.filter(~pl.col("p").is_in(snapshot.terms.ids(_NO_LIKENESS).drop_nulls().implode())).select(
        "s", "o"
    )
    blank = snapshot.terms.all.str.starts_with("_:")
    inner = triples.filter(blank.gather(triples["s"])).rename({"s": "o", "o": "end"})
    reached = [triples.join(found.select(s="resource", start="row"), on="s").select("start", "o")]
    for _ in range(3):
        reached.append(reached[-1].join(inner, on="o").select("start", o="end").unique())
    edges = pl.concat(reached).join(found.select(o="resource", end="row"), on="o").select("start", "end").unique()
    edges = edges.filter(pl.col("start") != pl.col("end"))
    places = edges["start"].to_numpy(), edges["end"].to_numpy()
    return sparse.csr_array((np.ones(edges.height, np.float32), places), shape=(found.height, found.height))
