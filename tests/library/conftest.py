import pytest

from kg import KnowledgeGraph

HEAD = """@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix obo: <http://purl.obolibrary.org/obo/> . @prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix dcterms: <http://purl.org/dc/terms/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix : <http://example.org/> .
"""

BODY = """
obo:body.owl a owl:Ontology ; dcterms:license <https://creativecommons.org/licenses/by/4.0/> ;
    owl:versionIRI <http://purl.obolibrary.org/obo/body/2020-01-01/body.owl> .
obo:BODY_1 a owl:Class ; rdfs:label "body part" .
obo:BODY_2 a owl:Class ; rdfs:label "organ" ; rdfs:subClassOf obo:BODY_1 .
obo:BODY_3 a owl:Class ; rdfs:label "liver" ; rdfs:subClassOf obo:BODY_2 ; obo:IAO_0000115 "=The largest gland." .
obo:BODY_4 a owl:Class ; rdfs:label "gallbladder" ; oio:hasExactSynonym "GB" ; rdfs:subClassOf obo:BODY_2 .
obo:BODY_5 a owl:Class ; rdfs:label "spleen" ; owl:deprecated true .
obo:BODY_6 a owl:Class ; rdfs:label "anal region" ; oio:hasRelatedSynonym "posterior" ; rdfs:subClassOf obo:BODY_1 .
obo:BODY_7 a owl:Class ; rdfs:label "bone" ; rdfs:subClassOf obo:BODY_2 .
"""
ILL = """
obo:ill.owl a owl:Ontology ; dcterms:license <https://creativecommons.org/publicdomain/zero/1.0/> .
obo:ILL_1 a owl:Class ; rdfs:label "finding" .
obo:ILL_2 a owl:Class ; rdfs:label "cyst" ; rdfs:subClassOf obo:ILL_1 .
obo:ILL_3 a owl:Class ; rdfs:label "calculus" ; rdfs:subClassOf obo:ILL_1 .
obo:ILL_4 a owl:Class ; rdfs:label "calculus" ; obo:IAO_0000115 "Tartar on teeth." .
obo:ILL_5 a owl:Class ; rdfs:label "viscus" ; oio:hasDbXref "BODY:2" ; rdfs:subClassOf obo:ILL_6 .
obo:ILL_6 a owl:Class ; rdfs:label "site" .
obo:ILL_7 a owl:Class ; rdfs:label "spleen" ; rdfs:subClassOf obo:ILL_5 .
obo:ILL_8 a owl:Class ; rdfs:label "overlap syndrome" ; oio:hasExactSynonym "MASS" .
obo:ILL_9 a owl:Class ; rdfs:label "liver" ; oio:hasDbXref "BODY:3" .
"""


@pytest.fixture
def ontology(tmp_path):
    """Writes Turtle, with the usual prefixes, to a file in the working folder."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEAD + text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def files(ontology):
    return ontology("body.ttl", BODY), ontology("ill.ttl", ILL)


@pytest.fixture
def library(files):
    knowledge = KnowledgeGraph()
    knowledge.onto_add(*files)
    return knowledge


@pytest.fixture
def shelve():
    """Makes a library in memory from Turtle texts."""

    def make(*texts):
        knowledge = KnowledgeGraph()
        for text in texts:
            knowledge.onto_add(data=HEAD + text, format="ttl")
        return knowledge

    return make
