"""Which terms an ontology defines itself, and which it only reuses."""

import re
from collections.abc import Sequence

import polars as pl

from kg.authoring.edition import Edition
from kg.authoring.vocabulary import BUILT_IN
from kg.store.columns import is_iri
from kg.store.terms import OBO, OWL, RDF, lexical


def own_terms(edition: Edition, namespaces: Sequence[str] = ()) -> pl.Series:
    """The subjects of the ontology's files that lie in its namespaces, and the ontology itself.

    Without `namespaces`, they follow from the ontology's IRI: `obo/pato.owl` has `obo/PATO_…`, and
    `example.org/pizza` has what continues it. Where that gives no term, every subject counts.
    """
    term = pl.col("s")
    subjects = edition.quads.select(term.unique()).filter(is_iri(term), ~term.str.contains(BUILT_IN))
    headers = edition.quads.filter(p=RDF.type, o=OWL.Ontology)["s"].implode()
    starts = [re.escape(edition.prefixes.get(space.removesuffix(":"), space)) for space in namespaces]
    if not starts and edition.iri:
        iri = lexical(edition.iri)
        if short := re.match(rf"{re.escape(str(OBO))}([A-Za-z][A-Za-z_]*)", iri):
            starts = [f"{re.escape(str(OBO))}(?i:{short[1]})[_#/]"]
        else:
            starts = [re.escape(re.sub(r"[#/]$|\.(?:owl|ttl|rdf|ofn|obo)$", "", iri)) + r"(?:\.\w+)?[#/_:]"]
    own = subjects.filter(term.str.contains(f"^<(?:{'|'.join(starts)})"), ~term.is_in(headers))["s"]
    if own.is_empty() and not namespaces:
        return subjects["s"]
    return pl.concat([own, pl.Series("s", [edition.iri], pl.String).drop_nulls()])
