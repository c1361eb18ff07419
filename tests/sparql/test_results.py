"""Results in Python, in the standard formats and on the command line."""

import csv
import io
import json
import random
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pyoxigraph as ox
import pytest

from kg.errors import InputError
from kg.sparql.marks import MARK
from kg.store.columns import quad_frame
from kg.store.terms import XSD, lexical, literal, unparse

PEOPLE = """@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:ada :name "Ada <b>"@en ; :age "036"^^xsd:int ; :height 1.60 ; :born "1815-12-10"^^xsd:date ;
    :seen "2020-01-01T10:00:00+01:00"^^xsd:dateTime ; :alive false .
:bob :name "Bob" .
"""
ALL = """SELECT * { ?s :name ?name
    OPTIONAL { ?s :age ?count ; :height ?height ; :born ?born ; :seen ?seen ; :alive ?alive } } ORDER BY ?s"""
AWKWARD = [
    *(literal(text) for text in ("", 'a\t"b"\\', "two\r\nlines", " 1 ", f'^^<{MARK}int:x> "datatype":"{MARK}int:x')),
    *(
        literal(text, XSD[kind])
        for text, kind in (("01", "int"), ("1", "integer"), ("1.5", "decimal"), ("0", "boolean"))
    ),
    literal("x", f"<{MARK}int:urn:x>"),
    f"<<( <e:s> <e:p> {literal('1', XSD.integer)} )>>",
    f"<<( _:b <e:p> {literal('1e0', XSD.double)} )>>",
]


def test_rows_hold_python_values(graph):
    result = graph(PEOPLE).query(ALL)
    ada, bob = result
    assert (ada.s, ada["name"], ada.count, ada.height) == ("http://example.org/ada", "Ada <b>", 36, Decimal("1.60"))
    assert ada[4:] == (date(1815, 12, 10), datetime(2020, 1, 1, 9, tzinfo=UTC), False)
    assert dict(bob) == result.to_dicts()[1]
    assert result[-1] == bob
    assert result["count"] == [36, None]


def test_frames_have_typed_columns(graph):
    result = graph(PEOPLE).query(ALL)
    kinds = [pl.String, pl.String, pl.Int64, pl.Float64, pl.Date, pl.Datetime("us", "UTC"), pl.Boolean]
    assert result.to_polars().dtypes == kinds
    table = result.to_pandas()
    assert (table["count"].sum(), table["seen"][0].hour, table["name"][1]) == (36, 9, "Bob")
    assert graph(":a :p 1, 'x' .").query("SELECT ?o { ?s ?p ?o }").to_polars()["o"].sort().to_list() == ["1", "x"]


def test_a_notebook_shows_text_as_text(graph):
    page = graph(PEOPLE).query(ALL)._repr_html_()
    assert "Ada &lt;b&gt;" in page
    assert "<td>:ada</td>" in page
    assert "\x1b" not in repr(graph(r':a :p "\u001b[2J" .').query("SELECT * { ?s ?p ?o }"))


@pytest.mark.parametrize("copies", [1, 400])
@pytest.mark.parametrize("format", ["json", "xml", "tsv"])
def test_every_format_keeps_every_term(graph, format, copies):
    knowledge, out = graph(), io.BytesIO()
    with knowledge.transaction() as transaction:
        transaction.add(quad_frame((f"<e:s{n}>", "<e:p>", term) for term in AWKWARD for n in range(copies)))
    prepared = knowledge.prepare_query("SELECT ?o { { } UNION { ?s ?p ?o } UNION { } }")
    prepared.write(out, format)
    for data in (out.getvalue(), prepared.run().serialize(format).encode()):
        if format == "xml":  # Oxigraph's reader trims the text, so the text is checked by another
            texts = [
                element.text or "" for element in ElementTree.fromstring(data).iterfind(".//{*}binding/{*}literal")
            ]
            assert sorted(texts) == sorted([lexical(term) for term in AWKWARD if term[0] == '"'] * copies)
        rows = ox.parse_query_results(data, ox.QueryResultsFormat.from_extension(format))
        found = ["" if row[0] is None else unparse(row[0]) for row in rows]
        wanted = ["", ""] + AWKWARD * copies
        if format == "xml":
            found, wanted = ([re.sub(r" |\\[ntr]", "", term) for term in some] for some in (found, wanted))
        assert sorted(found) == sorted(wanted)


def test_csv_leaves_negative_values_alone(graph):
    cells = ["-5", "-1.5e3", "-INF", "-0044-03-15", "-0044-03-15T12:00:00Z", "-P1DT2.5S"]
    found = graph("").query(f"SELECT ?x {{ VALUES ?x {{ {' '.join(map(literal, [*cells, '-P1']))} }} }}")
    assert found.serialize("csv").split() == ["x", *cells, "'-P1"]


def test_a_spreadsheet_runs_no_cell_of_csv(graph):
    rng, knowledge = random.Random(0), graph("")
    texts = ["".join(rng.choices('=+-@ \t\r\n",a1.', k=rng.randrange(6))) for _ in range(4000)]

    def shown(text):
        is_formula = text.lstrip().startswith(tuple("=+-@")) or text.startswith(("\t", "\r"))
        return "'" + text if is_formula and not re.fullmatch(r"[-+](1+\.?1*|\.1+)", text) else text

    for some in (texts, *([text] for text in texts[:150])):
        query = f"SELECT ?x (?x AS ?y) {{ VALUES ?x {{ {' '.join(map(literal, some))} }} }}"
        for format, spelled in (("csv", shown), ("text/csv", str)):
            knowledge.prepare_query(query).write(out := io.BytesIO(), format)
            rows = list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))
            assert rows[1:] == [[spelled(text)] * 2 for text in some]


def test_a_format_must_suit_the_form(graph):
    with pytest.raises(InputError, match="table, json"):
        graph().query("ASK { }").serialize("ttl")
    with pytest.raises(InputError, match=r"XML cannot hold the character U\+0001"):
        graph(r':a :p "\u0001" .').prepare_query("SELECT * { ?s ?p ?o }").write(io.BytesIO(), "xml")


@pytest.fixture
def people(cli):
    Path("people.ttl").write_text(PEOPLE)
    cli("load", "people.ttl")
    return cli


def test_the_command_takes_text_a_file_a_name_or_standard_input(people):
    text = "# Someone's name.\r\n# param: who - a person\r\nSELECT ?name { ?who :name ?name }"
    Path("queries/team").mkdir(parents=True)
    Path("queries/team/name-of.rq").write_text(text, encoding="utf-8-sig")
    for source in (text, "queries/team/name-of.rq", "team/name-of", "name-of", "-"):
        assert people("query", source, "--param", "who=:bob", "--format", "CSV", input=text).stdout == "name\r\nBob\r\n"
    listed = {row["name"]: row for row in people("query", "--list", "--json").rows}["team/name-of"]
    assert (listed["description"], listed["params"]) == ("Someone's name.", {"who": "a person"})
    missing = people("query", "team/name-off")
    assert (missing.exit_code, "did you mean team/name-of" in missing.stderr) == (2, True)


def test_the_command_writes_each_form(people):
    assert people("query", ALL).stdout.splitlines()[2].split()[:5] == [":ada", '"Ada', '<b>"@en', "036", "1.60"]
    assert people("query", ALL, "--json").rows[0]["count"] == 36
    assert json.loads(people("query", "ASK { }", "--format", "json").stdout)["boolean"] is True
    assert ":height 1.60" in people("query", "CONSTRUCT WHERE { ?s :height ?h }").stdout
    people("query", "DESCRIBE :bob", "-o", "bob.nt")
    assert Path("bob.nt").read_text() == '<http://example.org/bob> <http://example.org/name> "Bob" .\n'


def test_the_command_explains(people):
    plan = people("query", "SELECT ?who { ?who :name ?name ; :height ?height }", "--explain", "--json").rows[0]
    assert plan["executor"] == "columns"
    assert [(step["step"], step["rows"]) for step in plan["steps"]] == [
        ("?who :height ?height", 1),
        ("?who :name ?name", 1),
        ("solutions", 1),
    ]
    assert "do not cover the function UUID" in people("query", "SELECT (UUID() AS ?id) { }", "--explain").stdout


def test_the_update_command_and_the_past(people):
    Path("rename.ru").write_text("DELETE { :bob :name ?old } INSERT { :bob :name ?new } WHERE { :bob :name ?old }")
    assert "1 added, 1 removed" in people("update", "rename.ru", "--param", "new=Rob").stderr
    ask = "SELECT ?name { :bob :name ?name }"
    assert people("query", ask, "--json").rows == [{"name": "Rob"}]
    assert people("query", ask, "--json", "--at", "1").rows == [{"name": "Bob"}]
    assert people("query", ask, "--json", "--data", "people.ttl").rows == [{"name": "Bob"}]
    assert people("update", "ASK { }").exit_code == people("update", "missing.ru").exit_code == 2


def test_the_text_only_methods_never_read_a_file(graph, tmp_path):
    (tmp_path / "q.rq").write_text("ASK { }")
    for method in (graph().prepare_query, graph().apply_update):
        with pytest.raises(InputError, match="syntax error"):
            method(str(tmp_path / "q.rq"))


def test_a_runaway_command_exits_with_3(people):
    patterns = " ".join(f"?s{number} ?p{number} ?o{number} ." for number in range(14))
    command = [sys.executable, "-m", "kg", "query", f"SELECT (COUNT(*) AS ?n) {{ {patterns} }}", "--timeout", "0.2"]
    outcome = subprocess.run([*command, "-o", "answer.csv"], capture_output=True, text=True, timeout=60)
    assert (outcome.returncode, "time limit" in outcome.stderr) == (3, True)
    assert sorted(path.name for path in Path().iterdir()) == [".kg", "people.ttl"]
