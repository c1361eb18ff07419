"""OBO, functional syntax and OWL/XML."""

import pyhornedowl
import pytest

from kg.store.formats import LossError, read, serialize

TURTLE = """
@prefix : <http://e.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> . @prefix x: <http://purl.obolibrary.org/obo/x#> .
"""
DECLARED = "Declaration(ObjectProperty(:p)) Declaration(DataProperty(:d))"
AXIOMS = {
    "SubClassOf(:A ObjectSomeValuesFrom(ObjectInverseOf(:p) ObjectComplementOf(:B)))": """
        :A rdfs:subClassOf [ a owl:Restriction ; owl:onProperty [ owl:inverseOf :p ] ;
            owl:someValuesFrom [ a owl:Class ; owl:complementOf :B ] ] .""",
    "EquivalentClasses(:A ObjectUnionOf(ObjectMinCardinality(2 :p :B) DataSomeValuesFrom(:d xsd:int) "
    "ObjectHasSelf(:p)))": """
        :A owl:equivalentClass [ a owl:Class ; owl:unionOf (
            [ a owl:Restriction ; owl:onProperty :p ; owl:minQualifiedCardinality "2"^^xsd:nonNegativeInteger ;
              owl:onClass :B ]
            [ a owl:Restriction ; owl:onProperty :d ; owl:someValuesFrom xsd:int ]
            [ a owl:Restriction ; owl:onProperty :p ; owl:hasSelf true ] ) ] .""",
    'DataPropertyRange(:d DatatypeRestriction(xsd:int xsd:minInclusive "01"^^xsd:int))': """
        :d rdfs:range [ a rdfs:Datatype ; owl:onDatatype xsd:int ;
            owl:withRestrictions ( [ xsd:minInclusive "01"^^xsd:int ] ) ] .""",
    'DisjointClasses(Annotation(:n "x") :A :B :C)': '[] a owl:AllDisjointClasses ; owl:members ( :A :B :C ) ; :n "x" .',
    'SubObjectPropertyOf(Annotation(:n "y") ObjectPropertyChain(:p :p) :p)': """
        :p owl:propertyChainAxiom _:chain . _:chain <http://www.w3.org/1999/02/22-rdf-syntax-ns#first> :p ;
            <http://www.w3.org/1999/02/22-rdf-syntax-ns#rest> ( :p ) .
        [] a owl:Axiom ; owl:annotatedSource :p ; owl:annotatedProperty owl:propertyChainAxiom ;
            owl:annotatedTarget _:chain ; :n "y" .""",
    "HasKey(:A (:p) (:d)) TransitiveObjectProperty(:p)": ":A owl:hasKey ( :p :d ) . :p a owl:TransitiveProperty .",
    "NegativeObjectPropertyAssertion(:p :i :j) ClassAssertion(:A _:x) ObjectPropertyAssertion(:p :i _:x)": """
        [] a owl:NegativePropertyAssertion ; owl:sourceIndividual :i ; owl:assertionProperty :p ;
            owl:targetIndividual :j . :i :p [ a :A ] .""",
    'Import(<urn:other>) Annotation(:n "a \\"b\\" \\\\\n# c"@en)': r"""
        <urn:o> owl:imports <urn:other> ; :n "a \"b\" \\\n# c"@en .""",
}


def functional(axioms):
    prefixes = "Prefix(:=<http://e.org/>) Prefix(xsd:=<http://www.w3.org/2001/XMLSchema#>)"
    return f"{prefixes} Ontology(<urn:o> <urn:v>\n{axioms} # note\n{DECLARED})"


def text_of(quads, format, **options):
    return b"".join(serialize(quads, format, {"": "http://e.org/"}, **options))


@pytest.mark.parametrize("axioms", AXIOMS, ids=lambda axioms: axioms[:16])
def test_axioms_follow_the_w3c_mapping_in_both_directions(axioms, canonical):
    header = "<urn:o> a owl:Ontology ; owl:versionIRI <urn:v> . :p a owl:ObjectProperty . :d a owl:DatatypeProperty ."
    expected = read(data=TURTLE + header + AXIOMS[axioms]).frame()
    assert canonical(read(data=functional(axioms)).frame()) == canonical(expected)
    written = b"".join(serialize(expected, "ofn"))
    assert canonical(read(data=written).frame()) == canonical(expected)
    as_xml = pyhornedowl.open_ontology_from_string(written.decode(), "ofn").save_to_string("owx")
    assert canonical(read(data=as_xml).frame()) == canonical(expected)


def test_rules_come_back(canonical):
    rule = (
        "DLSafeRule(Body(ClassAtom(:A Variable(:x)) BuiltInAtom(:f Variable(:x) :i)) Head(ClassAtom(:B Variable(:x))))"
    )
    quads = read(data=functional(rule)).frame()
    assert rule in text_of(quads, "ofn").decode()


OBO = r"""format-version: 1.4
data-version: releases/2026
subsetdef: slim "A slim"
default-namespace: body
idspace: E http://e.org/
ontology: x

[Term]
id: X:1
name: 5\" nail\! ! a comment
def: "Has \"quotes\" ! and {braces}." [PMID:1, http\://a.org/b\,c "described"] {source="me"}
synonym: "spike" EXACT []
subset: slim
xref: Y:2 "why"
is_a: X:2 ! parent
relationship: part_of X:2 {minCardinality="2"}
intersection_of: X:2
intersection_of: part_of X:2
property_value: E:size "01" xsd:int
is_obsolete: true

[Typedef]
id: part_of
namespace: relations
xref: BFO:0000050
is_transitive: true
"""
OBO_AS_TURTLE = r"""
<http://purl.obolibrary.org/obo/x.owl> a owl:Ontology ; oio:hasOBOFormatVersion "1.4" ; oio:default-namespace "body" ;
    owl:versionIRI <http://purl.obolibrary.org/obo/x/releases/2026/x.owl> .
x:slim rdfs:subPropertyOf oio:SubsetProperty ; rdfs:comment "A slim" .
obo:X_1 a owl:Class ; oio:id "X:1" ; rdfs:label "5\" nail!" ; oio:hasOBONamespace "body" ; oio:inSubset x:slim ;
    obo:IAO_0000115 "Has \"quotes\" ! and {braces}." ; oio:hasExactSynonym "spike" ; oio:hasDbXref "Y:2" ;
    :size "01"^^xsd:int ; owl:deprecated true ;
    rdfs:subClassOf obo:X_2, [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:onClass obo:X_2 ;
        owl:minQualifiedCardinality "2"^^xsd:nonNegativeInteger ] ;
    owl:equivalentClass [ a owl:Class ; owl:intersectionOf ( obo:X_2
        [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:X_2 ] ) ] .
[] a owl:Axiom ; owl:annotatedSource obo:X_1 ; owl:annotatedProperty obo:IAO_0000115 ; oio:source "me" ;
    owl:annotatedTarget "Has \"quotes\" ! and {braces}." ; oio:hasDbXref "PMID:1", "http://a.org/b,c" .
[] a owl:Axiom ; owl:annotatedSource obo:X_1 ; owl:annotatedProperty oio:hasDbXref ; owl:annotatedTarget "Y:2" ;
    rdfs:label "why" .
obo:X_2 a owl:Class .
obo:BFO_0000050 a owl:ObjectProperty, owl:TransitiveProperty ; oio:id "part_of" ; oio:shorthand "part_of" ;
    oio:hasDbXref "BFO:0000050" ; oio:hasOBONamespace "relations" .
"""


def undeclared(quads):
    return quads.filter(~quads["o"].str.ends_with("#AnnotationProperty>"))


def test_obo_follows_its_mapping_to_owl(canonical):
    assert canonical(undeclared(read(data=OBO).frame())) == canonical(read(data=TURTLE + OBO_AS_TURTLE).frame())


def test_obo_is_written_as_it_was_read(canonical):
    reading = read(data=OBO)
    quads = reading.frame()
    written = b"".join(serialize(quads, "obo", reading.prefixes))
    assert b"owl-axioms" not in written
    assert b'relationship: part_of X:2 {minCardinality="2"}\n' in written
    assert canonical(read(data=written).frame()) == canonical(quads)


@pytest.mark.parametrize("text", [" a ", "a ! b", "a {b=c}", 'a "b', "a\\n\n\t", "a], [b", "", "!"])
def test_any_text_survives_obo(text, canonical):
    value = '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    more = f"""obo:X_1 rdfs:comment {value}, {value}@es ; oio:hasDbXref {value} ; oio:hasBroadSynonym {value} .
        [] a owl:Axiom ; owl:annotatedSource obo:X_1 ; owl:annotatedProperty oio:hasBroadSynonym ;
        owl:annotatedTarget {value} ; oio:hasDbXref {value}, "Z:1" ; :note {value} ."""
    quads = read(data=TURTLE + OBO_AS_TURTLE + more).frame()
    assert canonical(undeclared(read(data=text_of(quads, "obo")).frame())) == canonical(quads)


def test_skipping_a_part_of_a_definition_skips_all_of_it():
    reading = read(data="[Term]\nid: X:1\nintersection_of: X:2\nintersection_of: a b c\nname: kept", skip_bad=True)
    predicates = "".join(reading.frame()["p"])
    assert "#label" in predicates
    assert "equivalentClass" not in predicates
    assert [problem.line for problem in reading.problems] == [4]


@pytest.mark.parametrize("format", ["ofn", "obo"])
def test_triples_that_are_not_owl_are_named(format):
    quads = read(data=TURTLE + ':A :n "kept" ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ] .').frame()
    with pytest.raises(LossError, match="cannot hold 3 of the triples"):
        text_of(quads, format)
    lost = []
    assert '"kept"' in read(data=text_of(quads, format, on_loss=lost.append)).frame()["o"]
    assert lost[0].height == 3
