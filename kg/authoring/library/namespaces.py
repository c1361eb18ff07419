"""Which IRIs are an ontology's own. A namespace is reduced to a key, so that its usual spellings are equal."""

import re

import polars as pl

_OBO = r"https?://purl\.obolibrary\.org/obo/"
_OBO_KEY = "obo:"
_EXTENSION = r"\.(owl|obo|ttl|rdf|rdfs|ofn|owx|xml|n3|nt|jsonld)$"


def namespace_keys(terms: pl.Series) -> pl.Series:
    """The key of each IRI term's namespace; null for the IRI of a document, and for any other term."""
    # Numbered terms are most of any large ontology, and without their numbers they are few.
    stems = terms.str.replace(r"[0-9]{2,}>$", "00>").to_frame("stem")
    keys = stems.unique().with_columns(namespace=_key(pl.col("stem")))
    return stems.join(keys, on="stem", how="left", maintain_order="left")["namespace"]


def _key(term: pl.Expr) -> pl.Expr:
    iri = term.str.extract(r"^<([^<].*)>$")
    obo = pl.coalesce(iri.str.extract(rf"^{_OBO}([A-Za-z]\w*)_[^_/#.]+$"), iri.str.extract(rf"^{_OBO}([^/#.]+).*#."))
    plain = iri.str.extract(r"^(?:https?://)?(.*?)[#/:]+[^#/:]+$").str.replace(_EXTENSION, "")
    return pl.when(~iri.str.contains(_EXTENSION)).then(pl.coalesce(_OBO_KEY + obo, plain)).str.to_lowercase()


def last_segment(iri: str) -> str:
    """The end of an ontology's IRI, without an extension."""
    return re.sub(_EXTENSION, "", re.split("[/:]", iri.rstrip("#/"))[-1]).lower()


def obo_id(iri: str) -> str | None:
    """The OBO ontology that an IRI names, or names a subset or an import module of."""
    if not (found := re.match(rf"{_OBO}([^/#.]+)", iri)):
        return None
    module = re.search(r"/imports/(\w+)_import\b", iri)
    return (module or found)[1].lower()


def obo_product(iri: str) -> str | None:
    """The OBO ontology of which an IRI names the whole, as `pato.owl` and `pato/pato-base.owl` do."""
    found = re.fullmatch(rf"{_OBO}([^/#.]+)(?:/\1-(?:base|full|simple|basic))?(?:\.owl|\.obo)?", iri)
    return found[1].lower() if found else None


def claimed_keys(iri: str) -> set[str]:
    """The namespaces that go with an ontology's IRI."""
    plain = re.sub(_EXTENSION, "", re.sub("^https?://", "", iri).rstrip("#/:")).lower()
    folder, _, last = plain.rpartition("/")
    keys = {plain, folder} if folder.endswith(f"/{last}") else {plain}
    if known := obo_id(iri):
        return keys | {_OBO_KEY + known}
    # An OBO ontology that is published under some other address still has its prefix for a file name.
    return keys | {_OBO_KEY + last} if re.search(r"\.(owl|obo)$", iri) else keys
