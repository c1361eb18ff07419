"""Reports, the guard and drafted shapes, as users reach them."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from kg import KnowledgeGraph
from kg.errors import LimitError, RejectedError
from tests.shacl.generators import HEADER

SHAPES = f"""{HEADER}
:PersonShape a sh:NodeShape ; sh:targetClass :Person ;
    sh:property [ sh:path :name ; sh:minCount 1 ; sh:message "Needs a name"@en, "Falta el nombre"@es ] ,
        [ sh:path :age ; sh:datatype xsd:int ] , [ sh:path :level ; sh:datatype xsd:byte ] ,
        [ sh:path :home ; sh:or ( :AddressShape [ sh:datatype xsd:string ] ) ] ,
        [ sh:path :boss ; sh:class :Person ] ,
        [ sh:path :email ; sh:maxCount 1 ; sh:severity sh:Warning ] .
:AddressShape sh:property [ sh:path :zip ; sh:pattern "^[0-9]{{5}}$" ] ."""
GOOD = ':ada a :Person ; :name "Ada" ; :age "42"^^xsd:int .'
BAD = ':bob a :Person ; rdfs:label "<b>Bob</b> \\u0001\\u001b[31m" ; :level "300"^^xsd:byte ; :home [ :zip "x1" ] .'


@pytest.fixture
def load(cli):
    Path("shapes.ttl").write_text(SHAPES)

    def run(text, *options):
        Path("data.ttl").write_text(HEADER + text)
        return cli("load", "data.ttl", *options)

    return run


def test_exact_literals_survive_storing_and_reopening(cli, load):
    load(GOOD)
    assert cli("validate", "--shapes", "shapes.ttl").exit_code == 0
    load(':ada :level "300"^^xsd:byte .')
    outcome = cli("validate", "--shapes", "shapes.ttl", "--json")
    (row,) = outcome.rows
    assert outcome.exit_code == 1
    assert row["value"] == '"300"^^<http://www.w3.org/2001/XMLSchema#byte>'
    assert (row["focus"], row["path"]) == ("<http://example.org/ada>", "<http://example.org/level>")
    assert row["component"] == "http://www.w3.org/ns/shacl#DatatypeConstraintComponent"
    assert row["severity"] == "http://www.w3.org/ns/shacl#Violation"


def test_only_violations_fail_unless_asked(cli, load):
    load(GOOD + ':ada :email "a", "b" .')
    assert cli("validate", "--shapes", "shapes.ttl").exit_code == 0
    assert cli("validate", "--shapes", "shapes.ttl", "--fail-on", "warning").exit_code == 1


def test_every_format(cli, load):
    load(GOOD + BAD)

    def report(*options):
        return cli("validate", "--shapes", "shapes.ttl", *options).stdout

    text = report()
    for expected in (
        ":PersonShape › :name",
        "1 violation: Needs a name",
        ":bob (<b>Bob",
        '↳ :zip "x1"',
        "2  :PersonShape",
    ):
        assert expected in text
    assert "\x1b" not in text
    assert "Falta el nombre" in report("--lang", "es")
    page = report("--format", "html")
    assert "&lt;b&gt;Bob" in page
    assert "<b>" not in page
    suite = ElementTree.fromstring(report("--format", "junit"))[0]
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert report("-o", "report.ttl") == ""
    assert Path("report.ttl").read_text().count("sh:ValidationResult") == 3


def test_shapes_come_from_the_store_and_none_is_an_error(cli, load):
    load(BAD)
    assert (cli("validate").exit_code, cli("validate", "--shapes", "data.ttl").exit_code) == (2, 2)
    assert cli("guard", "on").exit_code == 2
    cli("load", "shapes.ttl", "--graph", "urn:shapes")
    assert len(cli("validate", "--json").rows) == 3
    assert len(cli("validate", "--json", "--shapes-graph", "urn:shapes").rows) == 3
    assert cli("validate", "--shapes-graph", "urn:other").exit_code == 2


def test_the_class_hierarchy_counts_but_other_inferences_only_when_asked(cli, load):
    load(GOOD + ":ada :boss :eve . :boss rdfs:range :Person . :Pupil rdfs:subClassOf :Person . :kid a :Pupil .")
    cli("reason", "--profile", "rdfs")

    def found(*options):
        return sorted(row["focus"][-4:-1] for row in cli("validate", "--shapes", "shapes.ttl", "--json", *options).rows)

    assert (found(), found("--inferred")) == (["ada", "kid"], ["eve", "kid"])
    assert found("--inferred", "--data", "data.ttl") == ["eve", "kid"]


def test_the_guard_rejects_a_write_whole_and_old_violations_block_nothing(cli, load):
    load(GOOD + BAD)
    assert "3 results" in cli("guard", "on", "--shapes", "shapes.ttl").stderr
    Path("shapes.ttl").unlink()
    rejected = load(':fine a :Person ; :name "F" . :nameless a :Person .')
    assert (rejected.exit_code, ":nameless" in rejected.stderr, ":bob" in rejected.stderr) == (1, True, False)
    assert "fine" not in cli("export").stdout
    assert load(':bob :age "7"^^xsd:int ; :email "a", "b" .').exit_code == 0
    assert load(':bob :level "301"^^xsd:byte .').exit_code == 1
    assert cli("update", "DELETE WHERE { :ada :name ?name }").exit_code == 1
    assert load(":Robot rdfs:subClassOf :Person .").exit_code == 0
    assert load(":r2 a :Robot .").exit_code == 1
    assert len(cli("validate", "--json").rows) == 4
    assert cli("guard", "status", "--json").rows == [{"on": True, "fail_on": "violation"}]
    cli("guard", "off")
    assert load(":r2 a :Robot .").exit_code == 0
    assert "off" in cli("guard", "status").stdout


def test_replacing_a_file_keeps_the_old_violations_of_its_blank_nodes(cli, load):
    replace = "--graph", "urn:people", "--replace"
    load("[] a :Person ." + BAD, *replace)
    cli("guard", "on", "--shapes", "shapes.ttl")
    assert load(GOOD + "[] a :Person ." + BAD, *replace).exit_code == 0
    assert load(GOOD + "[] a :Person . [] a :Person ." + BAD, *replace).exit_code == 1


def test_the_guard_follows_the_shapes_in_the_store(graph):
    knowledge = graph(SHAPES + GOOD + BAD)
    knowledge.guard()

    def add(text):
        knowledge.load(data=HEADER + text)

    add(":PersonShape sh:property [ sh:path :name ; sh:maxCount 1 ] .")
    with pytest.raises(RejectedError) as caught:
        add(':ada :name "Augusta" .')
    assert [result["focus"] for result in caught.value.details()["results"]] == ["<http://example.org/ada>"]
    with pytest.raises(RejectedError, match=":email"):
        add(":PersonShape sh:property [ sh:path :email ; sh:minCount 1 ] .")
    with pytest.raises(RejectedError, match="ill-formed"):
        add(":PersonShape sh:property [ sh:minCount 1 ] .")


def test_a_guarded_write_rechecks_only_the_nodes_that_it_can_affect(graph, monkeypatch):
    from kg.shacl.data import DataGraph

    unique = "SELECT $this { $this :name ?name . ?other :name ?name FILTER (?other != $this) }"
    people = "".join(f':p{number} a :Person ; :name "{number}" ; :boss :p{number // 2} .' for number in range(500))
    knowledge = graph(people)
    knowledge.guard(
        shapes_text=f'{SHAPES} :PersonShape sh:sparql [ sh:select "PREFIX : <http://example.org/> {unique}" ] .'
    )
    sizes, batch = [], DataGraph.batch
    monkeypatch.setattr(
        DataGraph, "batch", lambda self, path, nodes: sizes.append(len(nodes)) or batch(self, path, nodes)
    )
    knowledge.load(data=HEADER + ':new a :Person ; :name "new" ; :boss :p7 .')
    with pytest.raises(RejectedError, match=":p9"):
        knowledge.load(data=HEADER + ':thing :name "9" .')
    assert 0 < max(sizes) <= 5


def test_drafted_shapes_fit_the_data_and_state_their_support(cli, load):
    people = "".join(
        f':p{n} a :Person ; :name "P{n}" ; :age {n} ; :team :t{n % 2} ; :status "{"ab"[n % 2]}" .' for n in range(20)
    )
    load(people + ':t0 a :Team . :t1 a :Team . :p0 :age "old" ; :nick "x"@en . [] a :Team ; :lead :p1, 3 .')
    assert cli("shapes", "infer", "-o", "draft.ttl").exit_code == 0
    draft = Path("draft.ttl").read_text()
    for expected in (
        "sh:class :Team ;  # 20 of 20 values",
        'sh:in ( "a" "b" )',
        "sh:minCount 1 ;  # 20 of 20 instances",
    ):
        assert expected in draft
    assert "sh:or ( [ sh:datatype xsd:integer ] [ sh:datatype xsd:string ] )" in draft
    assert cli("validate", "--shapes", "draft.ttl").exit_code == 0
    cli("shapes", "infer", "--min-support", "0.9", "--class", ":Person", "-o", "draft.ttl")
    assert {row["focus"] for row in cli("validate", "--shapes", "draft.ttl", "--json").rows} == {
        "<http://example.org/p0>"
    }
    assert min(row["support"] for row in cli("shapes", "infer", "--min-support", "0.9", "--json").rows) == 0.95


def test_routes(client, tmp_path):
    knowledge = KnowledgeGraph(tmp_path / "store")
    knowledge.load(data=HEADER + GOOD + BAD)
    http = client(knowledge)
    report = http.post("/api/validate", json={"shapes": SHAPES, "limit": 1}).json()
    assert (report["ok"], report["counts"]["violation"], len(report["results"])) == (False, 3, 1)
    assert "sh:ValidationReport" in http.post("/api/validate", json={"shapes": SHAPES, "format": "turtle"}).text
    assert http.post("/api/validate", json={"shapes": str(tmp_path / "shapes.ttl")}).status_code == 400
    assert "sh:targetClass :Person" in http.get("/api/shapes/infer").text
    assert http.post("/api/guard", json={"shapes": SHAPES}, headers={"Authorization": ""}).status_code == 401
    assert http.post("/api/guard", json={"shapes": SHAPES}).json()["existing"]["violation"] == 3
    triple = "<urn:x> a <http://example.org/Person> ."
    for rejected in (
        http.post("/sparql", data={"update": f"INSERT DATA {{ {triple} }}"}),
        http.post("/store?default", content=triple, headers={"Content-Type": "text/turtle"}),
    ):
        assert rejected.status_code == 422
        assert json.loads(rejected.text)["results"][0]["focus"] == "<urn:x>"
    assert len(http.post("/api/validate").json()["results"]) == 3
    http.post("/api/guard", json={"on": False})
    assert http.get("/api/guard").json()["on"] is False


def test_a_hierarchy_that_only_the_shapes_state_is_called_out(cli, load):
    Path("hierarchy.ttl").write_text(HEADER + ":Pupil rdfs:subClassOf :Person .")
    load(":kid a :Pupil .")
    options = "validate", "--shapes", "shapes.ttl", "--shapes", "hierarchy.ttl"
    assert "what :Pupil is a subclass of" in cli(*options).stdout
    cli("load", "hierarchy.ttl")
    assert ("subclass" in cli(*options).stdout, cli(*options).exit_code) == (False, 1)


@pytest.mark.parametrize(
    ("constraint", "values", "worse", "no_worse"),
    [
        ("sh:maxCount 1", "1, 2, 3", "INSERT DATA { :a :p 4 }", "DELETE DATA { :a :p 1 } ; INSERT DATA { :a :p 5 }"),
        ("sh:minCount 4", "1, 2", "DELETE DATA { :a :p 1 }", "INSERT DATA { :a :p 3 }"),
        ("sh:uniqueLang true", '"a"@en, "b"@en', 'INSERT DATA { :a :p "c"@en }', 'INSERT DATA { :a :p "c"@fr }'),
        (
            "sh:qualifiedValueShape [ sh:minInclusive 0 ] ; sh:qualifiedMaxCount 1",
            "1, 2",
            "INSERT DATA { :a :p 3 }",
            "INSERT DATA { :a :p -3 }",
        ),
    ],
)
def test_the_guard_rejects_a_count_that_gets_worse(graph, constraint, values, worse, no_worse):
    knowledge = graph(f":a :p {values} . :S sh:targetNode :a ; sh:property [ sh:path :p ; {constraint} ] .")
    knowledge.guard()
    with pytest.raises(RejectedError) as caught:
        knowledge.update(worse)
    assert len(caught.value.report) == 1
    assert knowledge.update(no_worse).added == 1


def test_a_guard_that_does_not_end_is_stopped_on_an_upload(client, tmp_path):
    endless = "SELECT $this { ?a ?p ?b . ?c ?q ?d . ?e ?r ?f . ?g ?s ?h FILTER (?b + ?d + ?f + ?h = -1) }"
    knowledge = KnowledgeGraph(tmp_path / "store", timeout=2)
    knowledge.load(data=HEADER + "".join(f":n{n} :v {n} ." for n in range(500)))
    knowledge.guard(shapes_text=f'{HEADER} :S sh:targetClass :Slow ; sh:sparql [ sh:select "{endless}" ] .')
    http, turtle = client(knowledge), {"Content-Type": "text/turtle"}
    stopped = http.post("/store?default", content=HEADER + ":x a :Slow .", headers=turtle)
    assert (stopped.status_code, "limit" in stopped.text, len(knowledge)) == (LimitError.status, True, 500)
    assert http.post("/store?default", content=HEADER + ":x a :Quick .", headers=turtle).is_success
