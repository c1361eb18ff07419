"""OWL's structural specification as plain trees, and the RDF vocabulary of each construct."""

from dataclasses import dataclass, field

from kg.store.terms import OWL, RDFS, Namespace, Term

SWRL = Namespace("http://www.w3.org/2003/11/swrl#")
MAX_DEPTH = 128


@dataclass
class Node:
    """`name(annotations arguments)`, as functional syntax writes it. A bare pair of brackets has no name."""

    name: str
    arguments: list[Item] = field(default_factory=list)
    annotations: list[Node] = field(default_factory=list)
    line: int | None = field(default=None, compare=False)


type Item = Node | Term
"""A construct, an RDF term, or a cardinality as bare digits."""

ENTITIES = {
    "Class": OWL.Class,
    "Datatype": RDFS.Datatype,
    "ObjectProperty": OWL.ObjectProperty,
    "DataProperty": OWL.DatatypeProperty,
    "AnnotationProperty": OWL.AnnotationProperty,
    "NamedIndividual": OWL.NamedIndividual,
}
CONNECTIVES = {
    f"{sort}{name}": (kind, predicate)
    for sort, kind in (("Object", OWL.Class), ("Data", RDFS.Datatype))
    for name, predicate in (("IntersectionOf", OWL.intersectionOf), ("UnionOf", OWL.unionOf), ("OneOf", OWL.oneOf))
}
COMPLEMENTS = {
    "ObjectComplementOf": (OWL.Class, OWL.complementOf),
    "DataComplementOf": (RDFS.Datatype, OWL.datatypeComplementOf),
}
RESTRICTIONS = {"SomeValuesFrom": OWL.someValuesFrom, "AllValuesFrom": OWL.allValuesFrom, "HasValue": OWL.hasValue}
CARDINALITIES = {
    "MinCardinality": (OWL.minCardinality, OWL.minQualifiedCardinality),
    "MaxCardinality": (OWL.maxCardinality, OWL.maxQualifiedCardinality),
    "ExactCardinality": (OWL.cardinality, OWL.qualifiedCardinality),
}
CHARACTERISTICS = {
    "FunctionalDataProperty": OWL.FunctionalProperty,
    **{
        f"{name}ObjectProperty": OWL[f"{name}Property"]
        for name in (
            "Functional",
            "InverseFunctional",
            "Reflexive",
            "Irreflexive",
            "Symmetric",
            "Asymmetric",
            "Transitive",
        )
    },
}
BINARY_AXIOMS = {
    "SubClassOf": RDFS.subClassOf,
    "InverseObjectProperties": OWL.inverseOf,
    "DatatypeDefinition": OWL.equivalentClass,
    **{f"Sub{sort}PropertyOf": RDFS.subPropertyOf for sort in ("Object", "Data", "Annotation")},
    **{f"{sort}PropertyDomain": RDFS.domain for sort in ("Object", "Data", "Annotation")},
    **{f"{sort}PropertyRange": RDFS.range for sort in ("Object", "Data", "Annotation")},
}
EQUIVALENCES = {
    "EquivalentClasses": OWL.equivalentClass,
    "EquivalentObjectProperties": OWL.equivalentProperty,
    "EquivalentDataProperties": OWL.equivalentProperty,
    "SameIndividual": OWL.sameAs,
}
DISJOINTNESS = {
    "DisjointClasses": (OWL.disjointWith, OWL.AllDisjointClasses),
    "DisjointObjectProperties": (OWL.propertyDisjointWith, OWL.AllDisjointProperties),
    "DisjointDataProperties": (OWL.propertyDisjointWith, OWL.AllDisjointProperties),
    "DifferentIndividuals": (OWL.differentFrom, OWL.AllDifferent),
}
NEGATIVE_ASSERTIONS = {
    "NegativeObjectPropertyAssertion": OWL.targetIndividual,
    "NegativeDataPropertyAssertion": OWL.targetValue,
}
_PAIR = (SWRL.argument1, SWRL.argument2)
ATOMS = {
    "ClassAtom": (SWRL.ClassAtom, (SWRL.classPredicate, SWRL.argument1)),
    "DataRangeAtom": (SWRL.DataRangeAtom, (SWRL.dataRange, SWRL.argument1)),
    "ObjectPropertyAtom": (SWRL.IndividualPropertyAtom, (SWRL.propertyPredicate, *_PAIR)),
    "DataPropertyAtom": (SWRL.DatavaluedPropertyAtom, (SWRL.propertyPredicate, *_PAIR)),
    "SameIndividualAtom": (SWRL.SameIndividualAtom, _PAIR),
    "DifferentIndividualsAtom": (SWRL.DifferentIndividualsAtom, _PAIR),
}
