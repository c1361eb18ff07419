"""The name under which a resource is shown."""

from collections.abc import Iterable

import polars as pl

from kg.store import columns, terms
from kg.store.snapshot import Snapshot
from kg.store.terms import DC, DCTERMS, FOAF, RDFS, SCHEMA, SH, SKOS, Term

LABEL_PROPERTIES: tuple[Term, ...] = (
    SKOS.prefLabel,
    RDFS.label,
    SCHEMA.name,
    "<http://schema.org/name>",
    FOAF.name,
    DCTERMS.title,
    DC.title,
    SH.name,
)
"""In order of preference. After them comes any property whose local name is `label`, `name` or `title`."""


def label_properties(snapshot: Snapshot) -> list[int]:
    """The ids of the properties that name things in this snapshot, best first."""

    def build() -> list[int]:
        used = {snapshot.terms.term(id): id for id in snapshot.predicates()}
        alike = sorted(term for term in used if terms.local_name(term).lower() in ("label", "name", "title"))
        return [used[term] for term in dict.fromkeys([*LABEL_PROPERTIES, *alike]) if term in used]

    return snapshot.cached("label properties", build)


def labels(snapshot: Snapshot, ids: pl.Series, language: str = "en") -> pl.Series:
    """A label for each id, null where it has none: in `language`, else untagged, else English, else any."""
    ranks = {id: rank for rank, id in enumerate(label_properties(snapshot))}
    found = snapshot.decode(snapshot.match(ids, pl.Series(list(ranks), dtype=pl.UInt32)), ["o"])
    found = found.filter(columns.is_literal(pl.col("o")))
    if found.is_empty():
        return pl.Series("label", [None] * len(ids), dtype=pl.String)
    tag, wanted = columns.language(pl.col("o")).fill_null(""), language.lower()
    primary = tag.str.split("-").list.first()
    preferences = [tag != wanted, primary != wanted.split("-")[0], tag != "", primary != "en"]
    best = found.sort(*preferences, pl.col("p").replace_strict(ranks), "o").unique("s", keep="first")
    best = best.select("s", label=columns.lexical(pl.col("o")))
    return pl.DataFrame({"s": ids.cast(pl.UInt32)}).join(best, on="s", how="left", maintain_order="left")["label"]


def labels_of(snapshot: Snapshot, resources: Iterable[Term], language: str = "en") -> dict[Term, str]:
    """The labels of those terms that have one."""
    distinct = list(set(resources))
    found = labels(snapshot, snapshot.terms.ids(distinct), language)
    return {term: label for term, label in zip(distinct, found, strict=True) if label is not None}
