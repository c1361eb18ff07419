import random
import subprocess

import pytest

from kg import KnowledgeGraph

OLD = """<http://example.org/o> a owl:Ontology .
:Cat a owl:Class ; rdfs:subClassOf :Pet . :Pet a owl:Class ; rdfs:subClassOf :Animal . :Animal a owl:Class .
:Wild a owl:Class . :Gone a owl:Class ; rdfs:subClassOf [ owl:onProperty :owns ; owl:someValuesFrom :Pet ] .
:owns a owl:ObjectProperty .
"""
NEW = """<http://example.org/o> a owl:Ontology .
:Cat a owl:Class ; rdfs:subClassOf :Wild . :Pet a owl:Class ; rdfs:subClassOf :Animal . :Animal a owl:Class .
:Wild a owl:Class ; owl:disjointWith :Pet . :owns a owl:ObjectProperty .
"""
DATA = ':ada :owns :tom . :tom a :Cat ; rdfs:label "Tom" . :kit a :Cat, :Pet .'
SHAPES = "<urn:S> sh:targetSubjectsOf :owns ; sh:property [ sh:path :owns ; sh:class :Pet ] ."
CAT = "http://example.org/o#Cat"


@pytest.fixture
def files(write):
    write("q/pets.rq", "# Which pets?\n# expect: 2 rows\nSELECT ?pet { ?pet a :Pet }")
    return [
        write(f"{name}.ttl", text) for name, text in {"old": OLD, "new": NEW, "data": DATA, "shapes": SHAPES}.items()
    ]


@pytest.mark.parametrize("way", ["old", "data", "store", "project"])
def test_every_way_of_naming_the_present_ontology_agrees(cli, files, write, way):
    options = {
        "old": "--old old.ttl --data data.ttl --shapes shapes.ttl --questions q",
        "data": "--data old.ttl --data data.ttl --shapes shapes.ttl --questions q",
        "store": "--questions q",
        "project": "",
    }
    if way == "store":
        cli("load", "old.ttl", "data.ttl", "shapes.ttl")
    if way == "project":
        write("ontoloom.toml", 'ontology = "old.ttl"\ndata = "data.ttl"\nshapes = "shapes.ttl"\nquestions = "q"')
    result = cli("onto", "impact", "new.ttl", "--json", *options[way].split())
    parts = {
        part: [row for row in result.rows if row["part"] == part]
        for part in ("edit", "inference", "problem", "question")
    }
    assert (result.exit_code, len(parts["edit"])) == (1, 4), result
    assert {(row["change"], row["text"]) for row in parts["inference"] if "disjoint" not in row["text"]} == {
        ("gained", ":kit is a :Wild"),
        ("gained", ":tom is a :Wild"),
        ("lost", ":Cat subclass of :Animal"),
        ("lost", ":tom is a :Animal"),
        ("lost", ":tom is a :Pet"),
    }
    assert sorted((row["cause"], row["name"]) for row in parts["problem"]) == [
        ("inconsistency", ":kit"),
        ("shape", ":ada"),
    ]
    assert [(row["lost"], row["passed"], row["passes"]) for row in parts["question"]] == [([":tom"], True, False)]


def test_no_edit_has_no_impact_and_old_faults_are_not_blamed_on_it(cli, files):
    result = cli("onto", "impact", "new.ttl", "--old", "new.ttl", "--data", "data.ttl", "--shapes", "shapes.ttl")
    assert result.exit_code == 0
    assert result.stdout.startswith("0 changes: 0 inferences gained and 0 lost; 0 instances")
    undone = cli("onto", "impact", "old.ttl", "--old", "new.ttl", "--data", "data.ttl", "--shapes", "shapes.ttl")
    assert (undone.exit_code, "Problems that would be resolved (2)" in undone.stdout) == (0, True)


def test_inferences_are_the_difference_of_two_transitive_closures(graph):
    networkx = pytest.importorskip("networkx")
    chance = random.Random(5)

    def turtle(edges):
        return " ".join(f":c{a} rdfs:subClassOf :c{b} ." for a, b in edges)

    for turn in range(6):
        old = {tuple(sorted(chance.sample(range(9), 2))) for _ in range(12)}
        added = {tuple(sorted(chance.sample(range(9), 2))) for _ in range(2)} - old
        removed = set(chance.sample(sorted(old), turn % 3))
        new = old - removed | added
        before, after = (set(networkx.transitive_closure(networkx.DiGraph(list(edges))).edges) for edges in (old, new))
        found = graph(turtle(old)).onto_preview(add=turtle(added), remove=turtle(removed))
        gained, lost = ({(int(s[-2]), int(o[-2])) for s, _, o in side.rows()} for side in (found.gained, found.lost))
        assert (gained, lost) == (after - before - new, before - after - old)


@pytest.fixture
def served(files, client, tmp_path):
    with KnowledgeGraph(tmp_path / "store") as graph:
        graph.load("old.ttl", graph="urn:ontology")
        graph.load("data.ttl", "shapes.ttl")
        yield graph, client(graph)


def test_a_term_is_previewed_then_saved_over_http(served, files):
    graph, http = served
    term = http.get("/api/onto/term", params={"iri": CAT}).json()
    assert [(line["aspect"], line["text"]) for line in term["statements"]] == [
        ("subclass of", ":Pet"),
        ("type", "owl:Class"),
    ]
    edit = {"term": CAT, "turtle": term["turtle"].replace(":Pet", ":Wild")}
    preview = http.post("/api/onto/impact", json=edit | {"questions": {"pets": "SELECT ?x { ?x a :Pet }"}}).json()
    assert [change["text"] for change in preview["edit"]] == [":Cat: changed subclass of :Pet → :Wild"]
    assert (preview["ok"], preview["problems"][0]["name"], preview["questions"][0]["lost"]) == (False, ":ada", [":tom"])
    assert http.post("/api/onto/impact", json={"ontology": files[1].read_text()}).json()["counts"]["edit"] == 4
    assert graph.snapshot().revision == term["revision"]

    edit["revision"] = term["revision"]
    assert http.post("/api/onto/edit", json=edit, headers={"Authorization": ""}).status_code == 401
    graph.guard()
    assert http.post("/api/onto/edit", json=edit).status_code == 422
    graph.guard(False)
    assert http.post("/api/onto/edit", json=edit).json() == {"revision": term["revision"] + 1, "added": 1, "removed": 1}
    assert graph.query("ASK { GRAPH <urn:ontology> { :Cat rdfs:subClassOf :Wild } }")
    assert http.post("/api/onto/edit", json=edit).status_code == 409
    assert "line 2" in http.post("/api/onto/impact", json={"add": ":a :b :c .\n:a"}).json()["error"]

    old, new = (path.read_text() for path in files[:2])
    assert len(http.post("/api/onto/diff", json={"old": old, "new": new}).json()["changes"]) == 4
    assert http.post("/api/onto/lint", json={"text": new}).json()["findings"][0]["line"] == 12
    assert ":Cat a owl:Class ;\n" in http.post("/api/onto/format", json={"text": new}).json()["text"]
    assert ":X a owl:Class" in http.post("/api/onto/template", json={"csv": "ID,LABEL\n:X,x"}).json()["text"]


def test_editing_touches_only_what_changes(graph):
    knowledge = graph(
        """:A rdfs:label "a" ; rdfs:subClassOf _:shared, [ owl:onProperty :p ; owl:hasValue 1 ] .
        :B rdfs:subClassOf _:shared .
        _:shared owl:onProperty :p ; owl:someValuesFrom :C .
        [] a owl:Axiom ; owl:annotatedSource :A ; owl:annotatedProperty rdfs:label ;
            owl:annotatedTarget "a" ; :by :me ."""
    )
    turtle, other = knowledge.onto_term(":A").turtle, knowledge.onto_term(":B").turtle
    unchanged = knowledge.onto_edit(":A", turtle)
    assert (unchanged.added, unchanged.removed) == (0, 0)
    edited = turtle.replace("hasValue 1", "hasValue 2")
    assert [str(change) for change in knowledge.onto_preview(":A", edited).edit] == [
        "subclass of :p value 1 → :p value 2"
    ]
    knowledge.onto_edit(":A", edited)
    knowledge.onto_edit(":A", "")
    assert (len(knowledge), knowledge.onto_term(":B").turtle) == (3, other)


def test_the_store_is_tested_over_http_and_never_the_servers_folder(served, write):
    _, http = served
    write("ontoloom.toml", "no project")
    asked = {"questions": {"pets": "# expect: 3 rows\nSELECT ?x { ?x a :Pet }"}, "skip": ["missing-label"]}
    outcomes = http.post("/api/onto/test", json=asked).json()["outcomes"]
    assert [(one["kind"], one["ok"]) for one in outcomes] == [
        ("lint", True),
        ("consistency", True),
        ("shapes", True),
        ("question", False),
    ]
    assert http.post("/api/onto/lint", json={}).json()["findings"][0]["rule"] == "missing-label"
    assert http.post("/api/onto/lint", json={"ontology": "old.ttl"}).status_code == 404


@pytest.mark.parametrize("listed", ["", ', "more.ttl"'])
def test_a_new_file_adds_to_a_project(cli, files, write, listed):
    write("ontoloom.toml", f'ontology = ["old.ttl"{listed}]\ndata = "data.ttl"')
    subprocess.run("git init -q && git add -A && git -c user.name=A -c user.email=a@b.c commit -qm 1", shell=True)
    write("more.ttl", ":Owner a owl:Class ; owl:equivalentClass [ owl:onProperty :owns ; owl:someValuesFrom :Pet ] .")
    rows = cli("onto", "impact", "more.ttl", "--json").rows
    inferences = {(row["change"], row["text"]) for row in rows if row["part"] == "inference"}
    assert ("gained", ":ada is a :Owner") in inferences
    assert {row["change"] for row in rows} == {"added", "gained"}
