"""Which terms an ontology defines itself, and which it only reuses."""

import re
from collections.abc import Sequence

import polars as pl

from kg.authoring.edition import Edition
from kg.authoring.library.namespaces import claimed_keys, namespace_keys
from kg.authoring.vocabulary import BUILT_IN
from kg.store.columns import is_iri
from kg.store.terms import OWL, RDF, lexical


def own_terms(edition: Edition, namespaces: Sequence[str] = ()) -> pl.Series:
    """The subjects of the ontology's files that lie in its namespaces, and the ontology itself.

    Without `namespaces`, they follow from the ontology's IRI: `obo/pato.owl` has `obo/PATO_…`, and
    `example.org/pizza` has `example.org/pizza#…`. Where that gives no term, every subject counts, except the
    annotation properties that are only declared, as OWL asks of those that are borrowed.
    """
    term = pl.col("s")
    subjects = edition.quads.select(term.unique()).filter(is_iri(term), ~term.str.contains(BUILT_IN))
    headers = edition.quads.filter(p=RDF.type, o=OWL.Ontology)["s"].implode()
    others = subjects.filter(~term.is_in(headers))["s"]
    if namespaces:
        starts = [re.escape(edition.prefixes.get(space.removesuffix(":"), space)) for space in namespaces]
        own = others.filter(others.str.contains(f"^<(?:{'|'.join(starts)})"))
    else:
        claimed = claimed_keys(lexical(edition.iri)) if edition.iri else set()
        own = others.filter(namespace_keys(others).is_in(pl.Series(list(claimed), dtype=pl.String).implode()))
        if own.is_empty():
            said = edition.quads.filter((pl.col("p") != RDF.type) | (pl.col("o") != OWL.AnnotationProperty))
            return subjects.filter(term.is_in(said["s"].implode()))["s"]
    return pl.concat([own, pl.Series("s", [edition.iri], pl.String).drop_nulls()])
