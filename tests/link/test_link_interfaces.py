import json
from pathlib import Path

import pytest
import rdflib

from kg import KnowledgeGraph
from kg.link.nif import read_annotated
from tests.link.graphs import PLACES, TERMS, annotated

TEXT = "From Dallas to Paris, said Zoë Quark <b>."


@pytest.fixture
def run(cli):
    Path("places.ttl").write_text(PLACES)
    Path("a.txt").write_text(TEXT)
    return lambda *arguments, **more: cli("link", "--data", "places.ttl", *arguments, **more)


def test_json(run):
    (row,) = run("a.txt", "--json").rows
    assert [(found["start"], found["end"], found["iri"]) for found in row["mentions"]] == [
        (5, 11, "http://example.org/dallas"),
        (15, 20, "http://example.org/paris_tx"),
        (27, 36, None),
    ]


def test_highlighted_text_and_page(run):
    shown = run("a.txt", "--explain").stdout
    assert "From [Dallas] to [Paris]" in shown
    assert "related to Dallas" in shown
    page = run("a.txt", "--format", "html").stdout
    assert "<mark" in page
    assert "&lt;b&gt;" in page


def test_nif_round_trip(run):
    Path("a.ttl").write_text(run("a.txt", "--format", "nif").stdout)
    (document,) = read_annotated(Path("a.ttl"))
    assert (document.text, document.fields["mentions"][2]) == (TEXT, (27, 36, None))
    again = run("a.ttl", "--given-spans", "--format", "nif")
    assert "F1 1.000" in again.stderr
    assert document.id in again.stdout


def test_real_nif(data):
    documents = list(read_annotated(data / "linking" / "oke2015-nif.ttl"))
    spans = {document.text[start:end] for document in documents for start, end, _ in document.fields["mentions"]}
    assert {"Southborough, Massachusetts", "Cedar Rapids"} <= spans


def test_web_annotation(run):
    (page,) = run("a.txt", "--format", "annotation").rows
    assert page["items"][0]["body"]["id"] == "http://example.org/dallas"
    assert page["items"][0]["target"]["selector"][1]["prefix"] == "From "
    turtle = rdflib.Graph().parse(data=run("a.txt", "--format", "turtle").stdout)
    assert len(list(turtle.objects(None, rdflib.URIRef("http://www.w3.org/ns/oa#hasBody")))) == 2


def test_a_bad_line_is_reported_and_the_rest_scored(run):
    lines = [json.dumps(annotated("In Italy", ("Italy", "italy"))), "{oops", json.dumps({"text": "In Texas"})]
    result = run("-", "--json", input="\n".join(lines))
    assert (result.exit_code, len(result.rows)) == (2, 2)
    assert "stdin:2" in result.stderr
    assert "F1 1.000" in result.stderr


def test_an_unreadable_gold_iri_is_named_and_not_scored(run):
    lines = [json.dumps({"id": iri, "text": "Italy", "mentions": [[0, 5, iri]]}) for iri in (":italy", "zz:italy")]
    result = run("-", "--json", input="\n".join(lines))
    assert len(result.rows) == 2
    assert "not scored: zz:italy: mention 1: the prefix zz: is not known" in result.stderr
    assert "F1 1.000" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["places.ttl"], "no nif:isString"),
        (["a.txt", "--format", "pdf"], "choose from"),
        (["a.txt", "--save"], "load the files first"),
        (["a.txt", "--given-spans"], '"mentions"'),
        (["a.txt", "--evaluate"], '"mentions"'),
        (["a.txt", "--lang", "tlh"], "en or es"),
        (["a.txt", "--popularity", "rdfs:label"], "no positive numbers"),
    ],
)
def test_errors(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_saved_links_answer_queries_and_are_replaced(cli):
    Path("terms.ttl").write_text(TERMS)
    Path("a.txt").write_text("Sensorineural hearing loss, but no edema.")
    cli("load", "terms.ttl")
    first = cli("link", "a.txt", "--save", "--negation", "--json")
    again = cli("link", "a.txt", "--save", "--negation", "--json")
    assert (again.rows, "nothing new" in again.stderr) == (first.rows, True)

    def found():
        return cli("query", "link/mentions-of-kind", "--param", "kind=:finding", "--format", "csv").stdout

    assert "a.txt,http://example.org/snhl,1" in found()
    assert "edema" not in found()
    cli("link", "a.txt", "--save", "--under", ":edema")
    assert "snhl" not in found()
    assert "edema" in found()


def test_routes(client, tmp_path):
    places = KnowledgeGraph(tmp_path / "store")
    places.load(data=PLACES, format="ttl")
    http = client(places)
    (linked,) = http.post("/api/link", json={"text": TEXT}).json()
    assert linked["mentions"][1]["rivals"][0]["description"] == "Town, France"
    nif = http.post("/api/link", json={"documents": [{"text": TEXT}], "format": "nif"}).text
    assert http.post("/api/link/evaluate", json={"nif": nif, "given_spans": True}).json()["f1"] == 1
    gold = {"text": "Italy", "mentions": [{"start": 0, "end": 5, "iri": ":italy"}]}
    assert http.post("/api/link/evaluate", json={"documents": [gold], "train": [gold]}).json()["f1"] == 1
    assert http.post("/api/link", json={}).status_code == 400
    assert http.post("/api/link", json={"text": "x" * 2_000_001}).status_code == 413
    before = places.store.revision
    refused = http.post("/api/link", json={"text": TEXT, "save": True}, headers={"Authorization": ""})
    assert (refused.status_code, places.store.revision) == (401, before)
    assert http.post("/api/link", json={"text": TEXT, "save": True}).status_code == 200
    assert places.store.revision == before + 1
