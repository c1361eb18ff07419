"""R2RML and RML, feature by feature."""

import random
import sqlite3
from contextlib import closing
from urllib.parse import quote, unquote

import polars as pl
import pyoxigraph as ox
import pytest

from kg import InputError, KnowledgeGraph
from kg.mapping.model import Template
from kg.mapping.terms import invalid_iris, iri_safe, is_iri


def one(objects, subject='rml:template "p/{id}"', source='rml:source "t.csv"', more=""):
    return f""":M rml:logicalSource [ {source} ] ; rml:subjectMap [ {subject} ] ;
        rml:predicateObjectMap [ rml:predicate :v ; rml:objectMap [ {objects} ] {more} ] ."""


@pytest.mark.parametrize(
    ("objects", "cell", "expected"),
    [
        ('rml:reference "x"', "007", '"007"'),
        ('rml:reference "X"', '"a ""b""\nc\\"', r'"a \"b\"\nc\\"'),
        ('rml:reference "x" ; rml:language "en-GB"', "a", '"a"@en-gb'),
        ('rml:reference "id" ; rml:languageMap [ rml:reference "x" ]', "es", '"1"@es'),
        (
            'rml:reference "id" ; rml:datatypeMap [ rml:template "http://www.w3.org/2001/XMLSchema#{x}" ]',
            "int",
            '"1"^^<int>',
        ),
        ('rml:reference "x" ; rml:datatype xsd:decimal', "1.50", '"1.50"^^<decimal>'),
        ('rml:reference "x" ; rml:datatype xsd:decimal', "1.5E-3", '"0.0015"^^<decimal>'),
        ('rml:reference "x" ; rml:datatype xsd:double', "INF", '"INF"^^<double>'),
        ('rml:reference "x" ; rml:datatype xsd:integer', "3.0", '"3"^^<integer>'),
        ('rml:reference "x" ; rml:datatype xsd:boolean', "TRUE", '"true"^^<boolean>'),
        ('rml:reference "x" ; rml:datatype xsd:date', "26/10/2025", '"2025-10-26"^^<date>'),
        ('rml:reference "x" ; rml:datatype xsd:dateTime', "2025-10-26 08:00", '"2025-10-26T08:00:00"^^<dateTime>'),
        ('rml:reference "x" ; rml:datatype :unit', "5 kg", '"5 kg"^^<unit>'),
        ('rml:reference "x" ; rml:termType rml:IRI', "urn:a", "<urn:a>"),
        ('rml:reference "x" ; rml:termType rml:IRI', "relative", "<relative>"),
        ('rml:template "q/{x}"', "São <b>/50%?#", "<q/São%20%3Cb%3E%2F50%25%3F%23>"),
        ('rml:template "q/{x}" ; rml:termType rml:URI', "São", "<q/S%C3%A3o>"),
        ('rml:template "{x}"', "http://a/b", "<http%3A%2F%2Fa%2Fb>"),
        (r'rml:template "\\{{x}\\} {id}" ; rml:termType rml:Literal', "a b", '"{a b} 1"'),
        ('rml:template "{x}-01" ; rml:datatype xsd:date', "2025-03", '"2025-03-01"^^<date>'),
        ("rml:constant 5", "", '"5"^^<integer>'),
        ('rml:constant "hi" ; rml:language "en"', "", '"hi"@en'),
        ('rml:reference "x"', "", None),
        ('rml:template "q/{id}/{x}"', " ", None),
    ],
)
def test_term_maps(mapped, objects, cell, expected):
    assert mapped({"t.csv": f"id,x\n1,{cell}\n"}, one(objects)) == ({f"<p/1> <v> {expected}"} if expected else set())


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        (one('rml:reference "y"'), "no column 'y'; its columns are id, x"),
        (one('rml:refrence "x"'), "did you mean reference"),
        (one('rml:reference "x" ; rml:datatype xsd:integer'), "row 2, column 'x': 'a b' is not"),
        (one('rml:reference "x" ; rml:termType rml:IRI'), "row 2, column 'x'.*not a valid IRI"),
        (one('rml:reference "id" ; rml:languageMap [ rml:reference "x" ]'), "not a language tag"),
        (one('rml:reference "x" ; rml:language "english"'), "not a language tag"),
        (one('rml:reference "x" ; rml:language "en" ; rml:datatype xsd:int'), "at most one"),
        (one('rml:reference "x" ; rml:template "{x}"'), "exactly one"),
        (one('rml:template "{x"'), "template"),
        (one('rml:reference "x"', 'rml:reference "x" ; rml:termType rml:Literal'), "termType of subjects"),
        (one("rml:functionExecution []"), r"functions \(FNML\) are not supported"),
        (one("<http://semweb.mmlab.be/ns/fnml#functionValue> []"), "functionValue"),
        (one("rml:quotedTriplesMap :M"), "RML-star"),
        (one("rml:gather ()"), "RML-CC"),
        (one("rml:parentTriplesMap :Nothing"), "Nothing, is not a triples map"),
        (one('rml:reference "x"', source='rml:source "t.xml" ; rml:referenceFormulation ql:XPath'), "XPath"),
        (one('rml:reference "x"', source='rr:sqlQuery "select 1"'), "needs a database"),
        (":a :b :c .", "no triples map"),
    ],
)
def test_faults_are_named_and_write_nothing(mapped, mapping, message):
    knowledge = KnowledgeGraph()
    with pytest.raises(InputError, match=message):
        mapped({"t.csv": "id,x\n1,a b\n"}, mapping, knowledge)
    assert knowledge.store.revision == 0


def test_graphs_of_subject_and_property_add_up(mapped):
    subject = 'rml:template "p/{id}" ; rml:class :C ; rml:graphMap [ rml:template "g/{x}" ]'
    mapping = one('rml:reference "id"', subject, more="; rml:graph rml:defaultGraph")
    assert mapped({"t.csv": "id,x\n1,a\n"}, mapping, graph="urn:rest") == {
        "<p/1> a <C> <g/a>",
        '<p/1> <v> "1" <g/a>',
        '<p/1> <v> "1" <urn:rest>',
    }


def test_blank_nodes_are_shared_by_value_within_a_source_only(mapped):
    mapping, knowledge = one('rml:reference "x" ; rml:termType rml:BlankNode'), KnowledgeGraph()
    first = mapped({"t.csv": "id,x\n1,a\n2,a\n"}, mapping, knowledge)
    assert len({line.split()[2] for line in first}) == 1
    assert mapped({"t.csv": "id,x\n1,a\n2,a\n"}, mapping, knowledge) == set()
    assert len(mapped({"t.csv": "id,x\n1,a\n"}, mapping, knowledge)) == 1


JOINED = (
    one("""rml:parentTriplesMap :P ; rml:joinCondition [ rml:child "a" ; rml:parent "a" ], [ rml:child "b" ;
        rml:parentMap [ rml:template "{b}" ] ]""")
    + ':P rml:logicalSource [ rml:source "u.csv" ] ; rml:subjectMap [ rml:template "u/{id}" ] .'
)


@pytest.mark.parametrize("seed", range(8))
def test_joins_agree_with_nested_loops(mapped, seed):
    pick = random.Random(seed).choice
    tables = [[(pick("123456"), pick(["x", "y", ""]), pick(["1", "01", ""])) for _ in range(15)] for _ in "tu"]
    files = {
        f"{name}.csv": "id,a,b\n" + "\n".join(map(",".join, rows)) for name, rows in zip("tu", tables, strict=True)
    }
    pairs = [(left, right) for left in tables[0] for right in tables[1] if left[1:] == right[1:] and all(left)]
    assert mapped(files, JOINED) == {f"<p/{left[0]}> <v> <u/{right[0]}>" for left, right in pairs}


def test_rows_without_a_partner_are_noted(prefixes):
    files = {"t.csv": b"id,a,b\n1,x,1\n2,y,2\n", "u.csv": b"id,a,b\n9,x,1\n"}
    done = KnowledgeGraph().map(files, mapping_text=prefixes + JOINED)
    assert done.notes == ("t.csv: 1 of 2 rows find no partner in u.csv, first row 3 (y, 2)",)


def test_a_join_without_a_condition_stays_on_its_row(mapped):
    parent = ':P rml:logicalSource [ rml:source "t.csv" ] ; rml:subjectMap [ rml:template "u/{x}" ] .'
    found = mapped({"t.csv": "id,x\n1,a\n2,b\n"}, one("rml:parentTriplesMap :P") + parent)
    assert found == {"<p/1> <v> <u/a>", "<p/2> <v> <u/b>"}


PEOPLE = """{"people": [{"id": 1, "age": 1.50, "tags": ["a", "b"], "home": {"post code": "01"}, "pets": [{"n": "x"}]},
    {"id": 2, "age": 7, "tags": [], "home": null, "ok": true, "big": 123456789012345678901234567890}]}"""


@pytest.mark.parametrize(
    ("iterator", "reference", "expected"),
    [
        ("$.people[*]", "age", {'1> <v> "1.50"^^<double>', '2> <v> "7"^^<integer>'}),
        ("$.people", "$.tags[*]", {'1> <v> "a"', '1> <v> "b"'}),
        ("$..people.*", "tags[-1]", {'1> <v> "b"'}),
        ("$.people[*]", "home['post code']", {'1> <v> "01"'}),
        ("$.people[*]", "pets[*].n", {'1> <v> "x"'}),
        ("$.people[?(@.age > 2)]", "big", {'2> <v> "123456789012345678901234567890"^^<integer>'}),
        ("$.people[?@.ok == true]", "ok", {'2> <v> "true"^^<boolean>'}),
    ],
)
def test_json_paths(mapped, iterator, reference, expected):
    mapping = one(f'rml:reference "{reference}"', source=f'rml:source "t.json" ; rml:iterator "{iterator}"')
    assert mapped({"t.json": PEOPLE}, mapping) == {f"<p/{end}" for end in expected}


@pytest.mark.parametrize(
    ("iterator", "reference", "message"),
    [
        ("$.people[0:1]", "age", "slices"),
        ("$.persons[*]", "age", "nothing at"),
        ("$.people[*]", "home", "picks a JSON object"),
    ],
)
def test_json_faults(mapped, iterator, reference, message):
    with pytest.raises(InputError, match=message):
        mapped(
            {"t.json": PEOPLE},
            one(f'rml:reference "{reference}"', source=f'rml:source "t.json" ; rml:iterator "{iterator}"'),
        )


CLEAN = "id,day,x,y\n007,2025-10-26,1234.5,0.5\n008,2025-10-01,,2.25\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffid;day;x;y\r\n007;26.10.2025;1.234,5;0,5\r\n;;;\r\n008;01.10.2025;;2,25\r\n",
        'Export of October\n\nid,day,x,y\n007,10/26/2025,"1,234.5",0.5\n\n008,10/1/2025,,2.25\n',
        "id\tday\tx\ty\n007\t26 Oct 2025\t1234,5\t0,5\n008\t1 Oct 2025\t\t2,25\n",
    ],
)
def test_saved_sheets_give_the_clean_triples(mapped, saved):
    mapping = one(
        'rml:reference "x" ; rml:datatype xsd:decimal ], [ rml:reference "y" ], [ rml:reference "day" ; '
        "rml:datatype xsd:date",
        'rml:template "p/{id}/{day}"',
    )
    assert '<p/007/2025-10-26> <v> "1234.5"^^<decimal>' in mapped({"t.csv": CLEAN}, mapping)
    assert mapped({"t.csv": saved}, mapping) == mapped({"t.csv": CLEAN}, mapping)
    assert mapped({"t.csv": saved}) == mapped({"t.csv": CLEAN})


def test_escaping_agrees_with_urllib_and_gives_valid_iris():
    pick = random.Random(1)
    texts = ["".join(pick.choices('ab~ /%#<>"\\\n\x00\x85é€\ufffe\ue000😀', k=pick.randint(1, 6))) for _ in range(500)]
    assert iri_safe(pl.Series(texts), ascii_only=True).to_list() == [quote(text, safe="") for text in texts]
    escaped = iri_safe(pl.Series(texts)).to_list()
    assert [unquote(ox.NamedNode(f"urn:{text}").value[4:]) for text in escaped] == texts


def test_iri_checks_agree_with_the_parser():
    pick = random.Random(2)
    texts = [pick.choice(["http://", "urn:", "a:"]) + "".join(pick.choices("ab1/:@#?%[ é.", k=6)) for _ in range(3000)]
    assert invalid_iris(pl.Series(texts)).to_list() == [not is_iri(text) for text in texts]


def test_templates_read_back():
    template = Template(("a{\\", "}", ""), ("x}y", "z\\"))
    assert Template.parse(str(template)) == template


def test_a_json_reference_that_picks_nothing_is_noted(prefixes):
    mapping = one('rml:reference "agee"', source='rml:source "t.json" ; rml:iterator "$.people[*]"')
    done = KnowledgeGraph().map({"t.json": PEOPLE.encode()}, mapping_text=prefixes + mapping)
    assert done.notes == ("t.json: no row has a value for agee",)


def test_relative_iris_start_with_the_base_of_the_mapping(prefixes, facts):
    rules = """@base <http://example.org/base/> .
        <#M> rr:logicalTable [ rr:tableName "t" ] ; rr:subjectMap [ rr:template "{id}" ; rr:class :C ] ."""
    knowledge = KnowledgeGraph()
    for base in (None, "urn:given:"):
        knowledge.map({"t.csv": b"id\n1\n"}, mapping_text=prefixes + rules, base=base)
    assert facts(knowledge) == {"<base/1> a <C>", "<urn:given:1> a <C>"}


def test_a_name_that_two_columns_of_a_query_bear_is_an_error(mapped, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("create table t (n)")
    rules = """:M rr:logicalTable [ rr:sqlQuery "select 1 as n, 2 as n, 3 as k" ] ;
        rr:subjectMap [ rr:template "{%s}" ; rr:class :C ] ."""
    assert mapped(tmp_path / "a.db", rules % "k") == {"<3> a <C>"}
    with pytest.raises(InputError, match="2 columns called 'n'"):
        mapped(tmp_path / "a.db", rules % "n")
