"""The properties and kinds of term that ontologists use, and the words for them."""

from kg.store.terms import DC, DCTERMS, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SH, SKOS, XSD, Term

KINDS: dict[Term, str] = {
    OWL.Ontology: "ontology",
    OWL.Class: "class",
    RDFS.Class: "class",
    OWL.ObjectProperty: "object property",
    OWL.DatatypeProperty: "data property",
    OWL.AnnotationProperty: "annotation property",
    RDF.Property: "property",
    RDFS.Datatype: "datatype",
    SH.NodeShape: "shape",
    SH.PropertyShape: "shape",
    SKOS.Concept: "concept",
    OWL.NamedIndividual: "individual",
}
"""In order of precedence, for a term that has several."""

DEFINITIONS = (OBO.IAO_0000115, SKOS.definition, OBO.IAO_0000600, RDFS.comment, DCTERMS.description, DC.description)
SYNONYMS = (
    *(OBO_IN_OWL[f"has{scope}Synonym"] for scope in ("Exact", "Narrow", "Broad", "Related")),
    *(SKOS.altLabel, SKOS.hiddenLabel, OBO.IAO_0000118),
)
PARENTS = (RDFS.subClassOf, RDFS.subPropertyOf, SKOS.broader)
BUILT_IN = rf"^<(?:{OWL}|{RDFS}|{RDF}|{XSD})"
"""Matches the terms of the languages themselves."""

WORDS: dict[Term, str] = {
    RDF.type: "type",
    RDFS.subClassOf: "subclass of",
    RDFS.subPropertyOf: "subproperty of",
    RDFS.label: "label",
    RDFS.comment: "comment",
    RDFS.domain: "domain",
    RDFS.range: "range",
    RDFS.seeAlso: "see also",
    RDFS.isDefinedBy: "defined by",
    OWL.equivalentClass: "equivalent to",
    OWL.equivalentProperty: "equivalent to",
    OWL.disjointWith: "disjoint with",
    OWL.propertyDisjointWith: "disjoint with",
    OWL.disjointUnionOf: "disjoint union of",
    OWL.inverseOf: "inverse of",
    OWL.propertyChainAxiom: "follows from the chain",
    OWL.hasKey: "key",
    OWL.sameAs: "same as",
    OWL.differentFrom: "different from",
    OWL.deprecated: "obsolete",
    OWL.imports: "imports",
    OWL.versionIRI: "version IRI",
    OWL.versionInfo: "version",
    OBO.IAO_0000115: "definition",
    OBO.IAO_0100001: "replaced by",
    OBO_IN_OWL.hasDbXref: "cross-reference",
    OBO_IN_OWL.hasAlternativeId: "alternative id",
    OBO_IN_OWL.hasSynonymType: "synonym type",
    OBO_IN_OWL.hasOBONamespace: "namespace",
    OBO_IN_OWL.inSubset: "subset",
    **{
        OBO_IN_OWL[f"has{scope}Synonym"]: f"{scope.lower()} synonym"
        for scope in ("Exact", "Narrow", "Broad", "Related")
    },
    SKOS.prefLabel: "preferred label",
    SKOS.altLabel: "synonym",
    SKOS.hiddenLabel: "hidden label",
    SKOS.definition: "definition",
    SKOS.broader: "broader",
    DCTERMS.license: "licence",
    **{
        space[name]: name
        for space in (DC, DCTERMS)
        for name in ("title", "description", "creator", "contributor", "source", "rights")
    },
}
