"""What OBO's tags and identifiers mean in OWL."""

import re
from urllib.parse import quote

from kg.errors import InputError
from kg.store import terms
from kg.store.terms import DC, DCTERMS, FOAF, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, XSD, Term

HEADER = "header"
STANZA_TYPES = {"Term": OWL.Class, "Typedef": OWL.ObjectProperty, "Instance": OWL.NamedIndividual}
TAG_PROPERTIES = {
    "name": RDFS.label,
    "namespace": OBO_IN_OWL.hasOBONamespace,
    "alt_id": OBO_IN_OWL.hasAlternativeId,
    "def": OBO.IAO_0000115,
    "comment": RDFS.comment,
    "remark": RDFS.comment,
    "subset": OBO_IN_OWL.inSubset,
    "xref": OBO_IN_OWL.hasDbXref,
    "is_obsolete": OWL.deprecated,
    "replaced_by": OBO.IAO_0100001,
    "is_anti_symmetric": OBO.IAO_0000427,
    "expand_expression_to": OBO.IAO_0000424,
    "expand_assertion_to": OBO.IAO_0000425,
    "format-version": OBO_IN_OWL.hasOBOFormatVersion,
}
"""Any other tag that is not logical names a property in the oboInOwl namespace."""
SYNONYM_PROPERTIES = {
    scope.upper(): OBO_IN_OWL[f"has{scope}Synonym"] for scope in ("Exact", "Narrow", "Broad", "Related")
}
QUOTED_TAGS = ("def", "synonym", "expand_expression_to", "expand_assertion_to")
REFERENCE_TAGS = ("subset", "replaced_by")
BOOLEAN_TAGS = (
    *("is_obsolete", "is_anonymous", "builtin", "is_anti_symmetric"),
    *("is_cyclic", "is_metadata_tag", "is_class_level"),
)
CHARACTERISTIC_TAGS = {
    "is_transitive": OWL.TransitiveProperty,
    "is_symmetric": OWL.SymmetricProperty,
    "is_asymmetric": OWL.AsymmetricProperty,
    "is_reflexive": OWL.ReflexiveProperty,
    "is_functional": OWL.FunctionalProperty,
    "is_inverse_functional": OWL.InverseFunctionalProperty,
}
LINK_TAGS = {
    ("Term", "is_a"): RDFS.subClassOf,
    ("Term", "equivalent_to"): OWL.equivalentClass,
    ("Term", "disjoint_from"): OWL.disjointWith,
    ("Typedef", "is_a"): RDFS.subPropertyOf,
    ("Typedef", "equivalent_to"): OWL.equivalentProperty,
    ("Typedef", "disjoint_from"): OWL.propertyDisjointWith,
    ("Typedef", "inverse_of"): OWL.inverseOf,
    ("Typedef", "domain"): RDFS.domain,
    ("Typedef", "range"): RDFS.range,
    ("Instance", "instance_of"): RDF.type,
}
"""Clauses that are one triple from the stanza to the identifier."""
LOGICAL_QUALIFIERS = (
    "cardinality",
    "minCardinality",
    "maxCardinality",
    "all_only",
    "all_some",
    "gci_relation",
    "gci_filler",
)
KNOWN_IDSPACES = {
    name: str(namespace)
    for name, namespace in {
        "xsd": XSD,
        "owl": OWL,
        "rdf": RDF,
        "rdfs": RDFS,
        "oboInOwl": OBO_IN_OWL,
        "skos": SKOS,
        "dc": DC,
        "dcterms": DCTERMS,
        "foaf": FOAF,
    }.items()
}
TRUE = f'"true"^^{XSD.boolean}'

_URL = re.compile(r"[A-Za-z][\w+.-]*://|urn:|mailto:")


class Identifiers:
    """Turns the identifiers of one document into IRIs."""

    def __init__(self, ontology: str, idspaces: dict[str, str]) -> None:
        self.name = ontology
        self.idspaces = KNOWN_IDSPACES | idspaces
        self.shorthands: dict[str, str] = {}
        """Relations such as `part_of`, with the identifiers that they stand for."""
        self.local_namespace = f"{ontology.partition('#')[0]}#" if _URL.match(ontology) else f"{OBO}{ontology}#"

    def ontology(self, name: str | None = None) -> Term:
        """The IRI of this ontology or of an imported one."""
        name = name or self.name
        if not _URL.match(name):
            name = f"{OBO}{name}" + ("" if name.endswith((".owl", ".obo")) else ".owl")
        return _iri(name)

    def version(self, version: str) -> Term:
        return _iri(version if _URL.match(version) else f"{OBO}{self.name}/{version}/{self.name}.owl")

    def term(self, identifier: str) -> Term:
        identifier = self.shorthands.get(identifier, identifier)
        prefix, colon, local = identifier.partition(":")
        if not colon:
            return _iri(self.local_namespace + identifier)
        if _URL.match(identifier):
            return _iri(identifier)
        if prefix in self.idspaces:
            return _iri(self.idspaces[prefix] + local)
        return _iri(f"{OBO}{prefix}{'#_' if '_' in local else '_'}{local}")

    def property(self, tag: str) -> Term:
        """The annotation property of a tag or of a qualifier's key."""
        return TAG_PROPERTIES.get(tag) or (self.term(tag) if ":" in tag else _iri(f"{OBO_IN_OWL}{tag}"))


def _iri(text: str) -> Term:
    """OBO allows characters in identifiers that an IRI must escape."""
    try:
        return terms.iri(text)
    except InputError:
        start, mark, fragment = text.partition("#")
        return terms.iri(quote(start, ":/?=&") + mark + quote(fragment, ":/?=&"))
