"""Names as people write them: with signs, slips and line breaks, and of companies and people."""

import pytest

from kg import KnowledgeGraph
from tests.link.graphs import PREFIXES, links

GRAPH = """
:cpp a skos:Concept ; skos:prefLabel "C++" .
:sharp a skos:Concept ; skos:prefLabel "C#" .
:net a skos:Concept ; skos:prefLabel ".NET" .
:go a skos:Concept ; skos:prefLabel "Go" .
:fruit a skos:Concept ; skos:prefLabel "apple" .
:anus a skos:Concept ; skos:prefLabel "ano"@es .
:tb a skos:Concept ; skos:prefLabel "tuberculosis" .
:hematoma a skos:Concept ; skos:prefLabel "subdural hematomas" .
:ra a skos:Concept ; skos:prefLabel "rheumatoid arthritis" .
:afl a skos:Concept ; skos:prefLabel "alcoholic fatty liver" .
:aml a skos:Concept ; skos:prefLabel "acute myeloid leukemia" .
:cml a skos:Concept ; skos:prefLabel "chronic myeloid leukemia" .
:acute a skos:Concept ; skos:prefLabel "acute leukemia" .
:one a skos:Concept ; skos:prefLabel "type 1 diabetes" .
:two a skos:Concept ; skos:prefLabel "type 2 diabetes" .
:pre a skos:Concept ; skos:prefLabel "preauricular pit" .
:pit a skos:Concept ; skos:prefLabel "auricular pit" .
:apple a :Company ; rdfs:label "Apple Inc." .
:acme a :Company ; rdfs:label "Acme Corporation" .
:hale a :Company ; rdfs:label "Hale & Voss" .
:band a :Band ; rdfs:label "The Quillons" ; :member :jon .
:Singer rdfs:subClassOf :Person .
:jon a :Singer ; rdfs:label "Jonathan Whitfield" .
:maria :givenName "Maria" ; :familyName "Okafor" .
"""


@pytest.fixture(scope="module")
def names():
    graph = KnowledgeGraph()
    graph.load(data=PREFIXES + GRAPH, format="ttl")
    return graph


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We use C++, C# and .NET, not plan C.", [("C++", "cpp"), ("C#", "sharp"), (".NET", "net")]),
        ("We go with Go.", [("Go", "go")]),
        ("It was rheuma-\r\ntoid arthritis.", [("rheuma-\r\ntoid arthritis", "ra")]),
        ("It was tu\u00adber\u00adculosis.", [("tu\u00adber\u00adculosis", "tb")]),
        ("It was tuberculsis or rheumtaoid arthritis.", [("tuberculsis", "tb"), ("rheumtaoid arthritis", "ra")]),
        ("The subdural hepatomas.", []),
        ("It is non-alcoholic fatty liver.", []),
        ("Paciente de 45 años con un dolor en el ano.", [("ano", "anus")]),
        ("Apples fell, and so did Apple.", [("Apples", "fruit"), ("Apple", "apple")]),
        ("Apple pie is good.", [("Apple", "fruit")]),
        ("They sued Acme Corp. and Acme paid.", [("Acme Corp.", "acme"), ("Acme", "acme")]),
        ("They hired Hale and Voss.", [("Hale and Voss", "hale")]),
        ("Ayer tocaron los Quillons en la plaza.", [("Quillons", "band")]),
        ("They met Maria Okafor.", [("Maria Okafor", "maria")]),
        ("They met J. Whitfield and Dr. Okafor.", [("J. Whitfield", "jon"), ("Okafor", "maria")]),
        ("Whitfield left the Quillons.", [("Whitfield", "jon"), ("the Quillons", "band")]),
        ("They drove to Whitfield.", [("Whitfield", None)]),
        ("They saw the Quillons with Mark Whitfield.", [("the Quillons", "band"), ("Mark Whitfield", None)]),
    ],
)
def test_names(names, text, expected):
    assert links(names, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acute and chronic myeloid leukemia", ["aml", "cml"]),
        ("type 1 and type 2 diabetes", ["one", "two"]),
        ("pre-auricular pits", ["pre"]),
    ],
)
def test_overlaps(names, text, expected):
    assert [name for _, name in links(names, text, overlaps=True)] == expected


def test_a_contributor_does_not_make_an_ontology_report_unknown_names():
    graph = KnowledgeGraph()
    classes = "".join(f':c{n} a owl:Class ; rdfs:label "finding {n}" .' for n in range(40))
    graph.load(data=PREFIXES + classes + ':me a :Curator ; rdfs:label "Ada Quill" .', format="ttl")
    assert links(graph, "In Tolvane, Ada Quill saw finding 7.") == [("Ada Quill", "me"), ("finding 7", "c7")]


def test_offsets_as_tables_export_them(names):
    document = {"text": "We use C++.", "mentions": [{"start": 7.0, "end": "10"}]}
    assert links(names, document, given_spans=True) == [("C++", "cpp")]
