import gzip
import random
import re
from pathlib import Path

import pytest

from kg.authoring.formatting import formatted_text
from kg.resources import shipped
from kg.store.formats import Source, read

XML = """<?xml version="1.0"?>
<!-- licence -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
    xmlns:e="http://e/" xmlns:spare="http://spare/" xml:base="http://e/o">
  <!-- about B -->
  <owl:Class rdf:about="#B"><!-- inside B --><e:p xml:lang="en-GB"> colour
    &lt;b&gt; </e:p></owl:Class>
  <!-- http://e/o#A -->
  <owl:Class rdf:ID="A"><e:p rdf:datatype="http://www.w3.org/2001/XMLSchema#string">x</e:p></owl:Class>
  <!-- the end -->
</rdf:RDF>"""
OBO = """! licence
format-version: 1.4
ontology: x

[Typedef]
id: r
is_transitive: false
equivalent_to_chain: a b

! about 2
[Term]
id: X:2
! why this parent
is_a: X:1 ! check this
def: "Two." [PMID:1 "a paper"]
name: two

[Term]
name: one
id: X:1
! the end
"""
OFN = """# licence
Prefix(:=<http://e/>)
Ontology(<http://e/o> <http://e/o/1>
# Class: :B (b)
# why
EquivalentClasses( :B :C
   :D )  # three at once
AnnotationAssertion(rdfs:label :A "a # (b"@en-GB)
Declaration(Class(:A))
# the end
)"""
OWX = """<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="http://e/o"><!-- why -->
<SubClassOf><Class IRI="http://e/B"/><Class IRI="http://e/A"/></SubClassOf><AnnotationAssertion>
<AnnotationProperty IRI="http://e/p"/><IRI>http://e/A</IRI><Literal> </Literal></AnnotationAssertion>
<Declaration><Class IRI="http://e/A"/></Declaration></Ontology>"""


def formatted(path):
    text = formatted_text(Source(str(path), path))
    assert formatted_text(Source(str(path), text.encode())) == text
    return text


def test_turtle_keeps_comments_with_their_terms_and_headings(write):
    path = write(
        "a.ttl",
        """
        # Animals

        # about dogs
        :Dog rdfs:label "dog # not a comment" ; # check spelling
            # on its own line
            a owl:Class .
        :Cat a owl:Class . # purrs
        # Plants

        :Ash a owl:Class ; rdfs:subClassOf _:r .
        # a restriction
        _:r owl:onProperty :p ; owl:someValuesFrom :Leaf .
        # the end""",
    )
    assert formatted(path).partition("XMLSchema#> .\n\n")[2] == (
        "# Animals\n\n:Cat a owl:Class .  # purrs\n\n# about dogs\n# on its own line\n:Dog a owl:Class ;\n"
        '    rdfs:label "dog # not a comment" .  # check spelling\n\n# Plants\n\n# a restriction\n:Ash a owl:Class ;\n'
        "    rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :Leaf ] .\n\n# the end\n"
    )


def test_turtle_keeps_every_literal_as_written(write):
    literals = ["1.50", '"01"^^xsd:integer', '"a"^^xsd:string', '"a"', '"colour"@en-GB', '"1.0E0"^^xsd:double']
    literals += ['"""two\n "lines\\""""', r'"a\\n"', r'"tab\t"']
    text = formatted(write("a.ttl", f":A :p {', '.join(literals)} ."))
    assert [literal for literal in literals if literal not in text] == []


@pytest.mark.parametrize(
    ("name", "text", "kept", "order"),
    [
        (
            "a.owl",
            XML,
            ["licence", "inside B", "the end", '"en-GB"> colour\n    &lt;b', "#string", "spare"],
            ["#A", "about B", "#B"],
        ),
        ("a.obo", OBO, OBO.split("\n"), ["! licence", "X:1", "! about 2", "name: two", "! why", "is_a", "[Typedef]"]),
        ("a.ofn", OFN, ["# licence", "# the end", '"a # (b"@en-GB'], ["Declaration", "# why", "# three", "(:B :C :D)"]),
        ("a.owx", OWX, ["<Literal> </Literal>"], ["<Declaration", "why", "<SubClassOf"]),
        (
            "a.nt",
            '# top\n\n<a:b> <a:p> _:x . # note\n_:x <a:p> "x\\n"@en-US .\n<a:a> <a:p> "1" .',
            ["@en-US"],
            ["# top", "<a:a>", "# note", "<a:b>"],
        ),
        (
            "a.jsonld",
            '{"@graph": [{"@id": "e:b", "p": 1}, {"@id": "e:a", "p": "x"}], "@context": {"p": "a:p"}}',
            ['"p": "a:p"'],
            ["e:a", "e:b"],
        ),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_syntax_stays_itself_and_keeps_what_was_written(write, name, text, kept, order, saved):
    result = formatted(write(name, saved(text)))
    assert [part for part in kept if part not in result] == []
    assert sorted(order, key=result.index) == order


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.ttl", "<#A> a owl:Class .", "relative IRIs"),
        ("a.trig", ":g { :a :b :c . # note\n }", "line 11"),
        ("a.ttl", ":A a owl:Class", "line 11"),
        ("a.owl", XML.replace('xml:lang="en-GB">', 'rdf:parseType="Literal"><!-- x -->'), "XML literal"),
    ],
)
def test_what_cannot_be_kept_leaves_every_file_alone(cli, write, name, text, cause):
    paths = write("good.ttl", ":B a owl:Class. :A a owl:Class."), write(name, text)
    before = [path.read_bytes() for path in paths]
    result = cli("onto", "format", *paths)
    assert (result.exit_code, [path.read_bytes() for path in paths]) == (2, before)
    assert cause in result.stderr
    assert len(list(Path().iterdir())) == 2


def test_check_print_and_compressed_files(cli, write):
    packed = Path("a.ttl.gz")
    packed.write_bytes(gzip.compress(write("a.ttl", ":B a owl:Class. :A a owl:Class.").read_bytes()))
    assert cli("onto", "format", "--check", packed).exit_code == 1
    assert cli("onto", "format", packed).exit_code == 0
    assert cli("onto", "format", "--check", packed).exit_code == 0
    assert gzip.decompress(packed.read_bytes()).decode() == cli("onto", "format", "a.ttl", "-o", "-").stdout
    assert "kg export" in cli("onto", "format", "a.ttl", "-o", "a.obo").stderr


def test_comments_anywhere_in_turtle_all_survive(write):
    chance = random.Random(3)
    text = ':B a owl:Class ; :p [ :q 1 , "x"@en ] , ( :A 2.0 ) . [] :p :B , _:s . :A :p _:s . _:s :q 1 . :B :r 3 .'
    words = text.split()
    for _ in range(15):
        gaps = [chance.choice([" ", " ", f" # c{n};\n", f"\n# c{n};\n", f"\n\n# c{n};\n\n"]) for n in range(len(words))]
        text = "".join(map("".join, zip(words, gaps, strict=True)))
        assert sorted(re.findall(r"# c\d+;", formatted(write("a.ttl", text)))) == sorted(re.findall(r"# c\d+;", text))


def test_layout_does_not_depend_on_the_order_of_triples(write):
    lines = [" ".join(row[:3]) + " .\n" for row in read(shipped("ontologies", "weather", "guides.ttl")).frame().rows()]
    texts = {formatted(write("a.ttl", "".join(random.Random(seed).sample(lines, len(lines))))) for seed in range(2)}
    assert len(texts) == 1
