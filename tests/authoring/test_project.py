import json
import re
from pathlib import Path

import pytest
from lxml import etree, html

import kg
from kg import KnowledgeGraph, api
from kg.resources import shipped
from kg.store.terms import OL, SKOS

ONTOLOGY = """<http://example.org/o> a owl:Ontology ; owl:imports <http://example.org/base> ; owl:versionInfo "draft" .
:Dog a owl:Class ; rdfs:label "dog" ; rdfs:subClassOf :Animal,
  [ a owl:Restriction ; owl:onProperty :has ; owl:someValuesFrom :Animal ] .
:Host a owl:Class ; rdfs:label "host" ;
  owl:equivalentClass [ a owl:Restriction ; owl:onProperty :has ; owl:someValuesFrom :Animal ] .
:has a owl:ObjectProperty ; rdfs:label "has" .
"""


@pytest.fixture
def project(write):
    write("o.ttl", ONTOLOGY)
    write("base.ttl", '<http://example.org/base> a owl:Ontology . :Animal a owl:Class ; rdfs:label "animal" .')
    write("catalog-v001.xml", '<catalog><uri name="http://example.org/base" uri="base.ttl"/></catalog>')
    write("data.ttl", ':rex a :Dog ; :weight 7.50 ; rdfs:label "=Rex, the; dog" .')
    write("q/hosts.rq", "# Who is a host?\nSELECT ?who ?kg ?name { ?who a :Host ; :weight ?kg ; rdfs:label ?name }")
    write("q/hosts.csv", 'Answers\n\n?name;who;kg\n"=Rex, the; dog";http://example.org/o#rex;7,5\n')
    return write("ontoloom.toml", 'ontology = "o.ttl"\ndata = "data.ttl"\nquestions = "q"')


def test_a_new_project_is_formatted_passes_and_is_never_overwritten(cli):
    assert cli("onto", "init", "2 Good", "--title", 'A "$name" one').exit_code == 0
    assert cli("onto", "format", "--check", "2 Good").exit_code == 0
    assert cli("onto", "test", "2 Good").exit_code == 0
    assert "$GITHUB_STEP_SUMMARY" in Path("2 Good/.github/workflows/ontology.yml").read_text()
    assert "exist already" in cli("onto", "init", "2 Good").stderr


def test_answers_compare_by_meaning_and_can_be_recorded(cli, project, write):
    assert cli("onto", "test").exit_code == 0
    write("data.ttl", ':max a :Dog ; :weight -3 ; rdfs:label "=Max" .')
    result = cli("onto", "test", "--junit", "report.xml")
    assert result.exit_code == 1
    assert "unexpected: :max, -3, =Max" in result.stdout
    assert "missing: http://example.org/o#rex" in result.stdout
    assert etree.parse("report.xml").getroot().get("failures") == "1"
    assert cli("onto", "test", "--accept").exit_code == 0
    assert Path("q/hosts.csv").read_text() == "who,kg,name\n:max,'-3,'=Max\n"


@pytest.mark.parametrize("rows", ["", '"a, b"', '"a;b" "c;d"', '"x"', '"x y" "x y"', r'"two\nlines" "\"q\""', "1 2 3"])
def test_a_recorded_answer_of_one_column_passes(cli, project, write, rows):
    write("q/one.rq", f"SELECT ?x {{ VALUES ?x {{ {rows} }} }}")
    result = cli("onto", "test", "--accept")
    assert result.exit_code == 0, result


@pytest.mark.parametrize(
    ("name", "text", "code", "message"),
    [
        ("q/a.rq", "ASK { :rex a :Cat }", 1, "expected true, but found false"),
        ("q/a.rq", "# expect: none\nSELECT ?x { ?x a :Animal }", 1, "unexpected: :rex"),
        ("q/a.rq", "# expect: at least 1\nSELECT ?x { ?x a :Animal }", 0, "pass  question a"),
        ("q/a.rq", "SELECT ?x { ?x a :Animal }", 1, "no expected answer"),
        ("q/a.rq", "SELECT ?x {\n ?x a }", 2, "q/a.rq: SPARQL syntax error at line 2"),
        ("data.ttl", ":Dog owl:disjointWith :Host .", 1, "FAIL  consistency"),
        ("data.ttl", ":S sh:targetNode :rex ; sh:class :Cat .", 1, "FAIL  shapes"),
        ("catalog-v001.xml", "<catalog/>", 2, "imports <http://example.org/base>, but"),
    ],
)
def test_what_fails(cli, project, write, name, text, code, message):
    write(name, text)
    result = cli("onto", "test")
    assert result.exit_code == code
    assert message in result.stdout + result.stderr


def test_releases_are_merged_reasoned_versioned_and_final(cli, project, write):
    def holds(name, pattern):
        graph = KnowledgeGraph()
        graph.load(f"releases/{name}")
        return bool(graph.query(f"PREFIX : <http://example.org/o#> ASK {{ {pattern} }}"))

    assert cli("onto", "release", "9").exit_code == 0
    patterns = ("?o owl:imports ?i", ':Animal rdfs:label "animal"', ":Dog rdfs:subClassOf :Host")
    found = [[holds(f"9/o{kind}.owl", pattern) for pattern in patterns] for kind in ("-base", "-merged", "")]
    assert found == [[True, False, False], [False, True, False], [False, True, True]]
    assert not holds("9/o.ttl", '{ ?o owl:versionInfo "draft" } UNION { <http://example.org/base> a owl:Ontology }')
    assert "released already" in cli("onto", "release", "9").stderr
    assert cli("onto", "release", "../9").exit_code == 2

    write("o.ttl", ONTOLOGY.replace('"dog"', '"hound"'))
    assert cli("onto", "release", "10", "--json").rows[0]["changes"] == 1
    assert holds("10/o.ttl", "?o owl:priorVersion <http://example.org/o/9> ; owl:versionIRI <http://example.org/o/10>")
    assert '"dog" → "hound"' in Path("releases/10/CHANGES.md").read_text()
    assert cli("onto", "release", "11", "--json").rows[0]["previous"] == "10"


def test_a_failed_release_leaves_nothing(cli, project, write):
    write("q/a.rq", "ASK { :rex a :Cat }")
    assert cli("onto", "release", "1").exit_code == 1
    Path("q/a.rq").unlink()
    write("o.ttl", ONTOLOGY + ":Dog <http://example.org/1> 1 .")
    assert "o-base.owl cannot be written" in cli("onto", "release", "1").stderr
    assert list(Path("releases").iterdir()) == []


def test_the_site_links_up_and_keeps_text_as_text(cli, project, write):
    label = "</script><img src=x>"
    write(
        "o.ttl",
        ONTOLOGY
        + f':dog a owl:Class ; rdfs:label "{label}" ; rdfs:seeAlso <javascript:x> ; rdfs:subClassOf :X .'
        + " :X rdfs:subClassOf :dog ; a owl:Class .",
    )
    assert cli("onto", "docs").exit_code == 0
    write("site/CNAME", "example.org")
    assert cli("onto", "docs", "--json").rows[0]["terms"] == 6
    assert Path("site/CNAME").exists()
    pages = {path: html.parse(path).getroot() for path in Path("site").rglob("*.html")}
    assert len({path.name.lower() for path in pages}) == 7
    for path, page in pages.items():
        assert not page.xpath("//img")
        assert all(
            link.startswith(("http", "#", "data:")) or (path.parent / link).exists() for link in page.xpath("//@href")
        )
    index = pages[Path("site/index.html")]
    assert index.xpath("//details[summary/a='host']/ul/li/a/text()") == ["dog"]
    assert label in index.xpath("//ul[contains(@class, 'tree')]//a/text()")
    (dog,) = (page for page in pages.values() if page.findtext(".//h1") == "dog")
    assert "has some animal" in dog.text_content()
    assert dog.xpath("//svg/path[@class='inferred']")
    assert label in [row[0] for row in json.loads(re.search(r"\[.*\]", Path("site/terms.js").read_text())[0])]
    assert "no site of ours" in cli("onto", "docs", "-o", "q").stderr


@pytest.mark.parametrize(
    ("sheet", "ok"),
    [
        ("Day;KG;Name;note\n02.01.2024;1.200,5;Niña;checked", True),
        ('day,kg,name\n1/2/2024,"1,200.50",Nin\u0303a', True),
        ("day,kg,name\n2024-02-01,1200.5,Niña", False),
        ("day,kg,name\n2024-01-02,1.2005,Niña", False),
    ],
)
def test_answers_as_a_spreadsheet_saves_them(project, write, sheet, ok):
    write("q/a.rq", 'SELECT * { VALUES (?day ?kg ?name) { ("2024-01-02"^^xsd:date 1200.5 "Niña") } }')
    write("q/a.csv", sheet)
    assert KnowledgeGraph().onto_test().ok is ok


@pytest.mark.parametrize(
    ("query", "sheet"),
    [
        ("?x { VALUES ?x { 1 2 } }", "```csv\nx\n1\n2\n```\n"),
        ("* { VALUES (?x ?y) { (1 2) } }", "```\r\nx;y\r\n1;2\r\n```"),
        (r'?x { VALUES ?x { "a\n```\nb" } }', 'x\n"a\n```\nb"\n'),
    ],
)
def test_a_markdown_fence_is_no_expected_row(project, write, query, sheet):
    write("q/a.rq", f"SELECT {query}")
    write("q/a.csv", sheet)
    assert KnowledgeGraph().onto_test().ok


@pytest.mark.parametrize("extension", ["obo", "ofn"])
def test_a_change_list_has_nothing_that_a_syntax_adds(cli, project, write, extension):
    write("ontoloom.toml", f'ontology = "o.ttl"\nformats = "{extension}"')
    assert cli("onto", "release", "1").exit_code == 0
    write("o.ttl", ONTOLOGY.replace('"dog"', '"hound"'))
    assert cli("onto", "release", "2", "--json").rows[0]["changes"] == 1


def test_a_forced_release_keeps_files_that_were_added(cli, project, write):
    cli("onto", "release", "1")
    write("releases/1/NOTES.md", "mine")
    write("o.ttl", ONTOLOGY + ":Bare a owl:Class .")
    write("ontoloom.toml", 'ontology = "o.ttl"\nformats = "ttl"')
    assert "--skip RULE" in cli("onto", "release", "1", "--force").stderr
    assert cli("onto", "release", "1", "--force", "--skip", "missing-label").exit_code == 0
    names = {file.name for file in Path("releases/1").iterdir()}
    assert names == {"NOTES.md", "CHANGES.md", "release.json", "o.ttl", "o-base.ttl", "o-merged.ttl"}
    assert "Bare" in Path("releases/1/o.ttl").read_text()


@pytest.mark.parametrize(("filling", "target"), [((), ("--data", "x.ttl")), (("load",), ()), (("onto", "add"), ("x",))])
def test_files_the_store_and_the_library_are_all_targets(cli, write, filling, target):
    write("x.ttl", '<http://example.org/o> a owl:Ontology . :A a owl:Class . :B a owl:Class ; rdfs:label "b" .')
    if filling:
        cli(*filling, "x.ttl")
    found = cli("onto", "lint", *target, "--rule", "missing-label", "--json").rows
    assert [one["term"] for one in found] == ["http://example.org/o#A"]
    assert [cli("onto", "test", *target, *more).exit_code for more in ((), ("--skip", "missing-label"))] == [1, 0]
    assert cli("onto", "docs", *target, "--json").rows[0]["terms"] == 2


def test_a_file_is_compared_with_the_library(cli, project, write):
    cli("onto", "add", "o.ttl")
    write("o.ttl", ONTOLOGY.replace('"dog"', '"hound"'))
    for name in ("o", "http://example.org/o"):
        assert [one["new"] for one in cli("onto", "diff", name, "o.ttl", "--json").rows] == ['"hound"']


def test_the_core_vocabulary_defines_every_term_that_the_product_uses():
    code = "".join(file.read_text() for root in (*kg.__path__, *api.__path__) for file in Path(root).rglob("*.py"))
    used = set(re.findall(r"\b(?:OL\.|ol:)(\w+)", code))
    graph = KnowledgeGraph()
    graph.load(shipped("ontologies", "core", "core.ttl"))
    snapshot = graph.snapshot()
    assert {OL[name] for name in used} == set(snapshot.decode(snapshot.match(p=SKOS.definition))["s"])
    assert len(graph.onto_lint("core")) == 0
