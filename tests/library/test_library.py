import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from kg import InputError, KnowledgeGraph
from kg.authoring.imports import resolve_imports
from kg.store import formats

OBO = "http://purl.obolibrary.org/obo/"
CATALOGUE = """<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
<group xml:base="parts/"><uri name="http://example.org/b" uri="b.ttl"/></group>
<rewriteURI uriStartString="http://example.org/more/" rewritePrefix="parts/"/></catalog>"""


def labels(knowledge):
    return set(knowledge.query("SELECT ?l { ?s rdfs:label ?l }")["l"])


@pytest.mark.parametrize("imported", ["body.owl", "body/2020-01-01/body.owl"])
def test_a_library_graph_is_out_of_sight_until_imported(library, imported):
    library.load(data=f"<urn:x> a <{OBO}BODY_3> .")
    library.reason("owl-rl")
    is_organ = f"ASK {{ <urn:x> a <{OBO}BODY_2> }}"
    shapes = "[] <http://www.w3.org/ns/shacl#targetSubjectsOf> <http://www.w3.org/2000/01/rdf-schema#label> ;"
    shapes += " <http://www.w3.org/ns/shacl#nodeKind> <http://www.w3.org/ns/shacl#Literal> ."
    assert not labels(library) and not library.query(is_organ) and library.validate(shapes_text=shapes).conforms
    assert library.query(f"ASK {{ GRAPH <{OBO}body.owl> {{ ?s rdfs:label 'liver' }} }}")
    library.update(f"INSERT DATA {{ <urn:mine> owl:imports <{OBO}{imported}> }}")
    assert "liver" in labels(library) and "cyst" not in labels(library)
    assert library.query(is_organ) and not library.validate(shapes_text=shapes).conforms
    assert {one.name: one.imported for one in library.onto_list()} == {"body": True, "ill": False}


def test_the_latest_submission_is_held_in_whatever_order_they_come(ontology):
    knowledge = KnowledgeGraph()
    versions = {
        year: ontology(f"{year}.ttl", f':a a owl:Ontology ; owl:versionInfo "{year}-05-01" . :c rdfs:label "{year}" .')
        for year in (2018, 2020, 2022)
    }
    statuses = [knowledge.onto_add(versions[year]).ontologies[0].status for year in (2020, 2022, 2018, 2022)]
    assert statuses == ["new", "updated", "history", "unchanged"]
    assert knowledge.store.revision == 3
    assert knowledge.query("SELECT ?l { GRAPH ?g { ?s rdfs:label ?l } }")["l"] == ["2022"]
    (entry,) = knowledge.onto_list()
    assert (entry.released, [one.released.year for one in entry.submissions]) == ("2022-05-01", [2018, 2020, 2022])
    knowledge.onto_remove(entry.name)
    assert len(knowledge.snapshot()) == 0


@pytest.mark.parametrize(
    "stated",
    [
        "owl:versionIRI <http://example.org/2021-03-04/a.owl>",
        'owl:versionInfo "release 20210304"',
        'oio:date "04:03:2021 16:27"',
        'dcterms:modified "2021-03-04T10:00:00Z" ; dcterms:created "2001-01-01"',
    ],
)
def test_the_date_comes_from_the_file(shelve, stated):
    assert shelve(f":a a owl:Ontology ; {stated} .").onto_list()[0].released == "2021-03-04"


@pytest.mark.parametrize(
    "table",
    [
        "ontology,date\nill,2015-06-20\nill,2019-01-31\nbody,2020-01-01\nother,2001-01-01\n",
        "\ufeffOur releases\r\n\r\nID;Release date\r\nILL;20/06/2015\r\n;\r\n"
        f"{OBO}ill.owl;31/01/2019\r\nother;01/01/2001\r\n",
    ],
)
def test_a_table_of_releases_adds_each_date_once(library, table):
    done = library.onto_add(releases=table.encode())
    assert (done.releases, done.unknown) == (2, ("other",))
    assert library.onto_add(releases=table.encode()).releases == 0
    ill = next(one for one in library.onto_quality(today="2025-06-20") if one.name == "ill")
    assert (ill.years, ill.revisions) == (10.0, 2)


def test_errors_name_the_place_and_lose_nothing(cli, files, ontology, tmp_path):
    bad = ontology("bad.ttl", ":a :b .")
    outcome = cli("onto", "add", files[0], bad, "--json")
    assert (outcome.exit_code, [row["name"] for row in outcome.rows]) == (2, ["body"])
    assert "bad.ttl, line 5" in outcome.stderr
    (tmp_path / "dates.csv").write_text("ontology,date\nbody,2020-01-02\nbody,soon\n")
    assert "row 3" in cli("onto", "add", "--releases", "dates.csv").stderr
    assert "YYYY-MM-DD" in cli("onto", "add", files[1], "--released", "01/02/2020").stderr
    cli("load", files[1], "--graph", OBO + "ill.owl")
    assert "already uses the graph" in cli("onto", "add", files[1]).stderr
    assert [len(row["submissions"]) for row in cli("onto", "list", "--json").rows] == [1]


def test_files_without_an_ontology_iri_never_replace_each_other(ontology):
    knowledge = KnowledgeGraph()
    knowledge.onto_add(*(ontology(f"{name}/terms.ttl", f":{name} a owl:Class .") for name in "ab"))
    assert len({one.name for one in knowledge.onto_list()}) == 2


def test_a_vocabulary_in_one_named_graph_goes_by_that_name_and_every_licence_is_kept():
    knowledge, licence = KnowledgeGraph(), "<http://purl.org/dc/terms/license>"
    text = f"<urn:v> {{ <urn:v> {licence} <https://a.example/>, 'Ours' . "
    text += "<urn:v:c> a <http://www.w3.org/2002/07/owl#Class> }"
    assert knowledge.onto_add(data=text, format="trig").ontologies[0].ontology == "urn:v"
    assert set(knowledge.onto_extract("urn:v:c").quads.filter(p=licence)["o"]) == {"<https://a.example/>", '"Ours"'}


def test_imports_come_from_the_catalogue_and_then_from_the_library(ontology, tmp_path):
    (tmp_path / "catalog-v001.xml").write_text(CATALOGUE)
    first = ontology("a.ttl", ":a a owl:Ontology ; owl:imports :b, :absent .")
    ontology("parts/b.ttl", ":b a owl:Ontology ; owl:imports :a, <http://example.org/more/c.ttl> .")
    ontology("parts/c.ttl", ':c a owl:Ontology . :x rdfs:label "deep" .')
    knowledge = KnowledgeGraph()
    done = knowledge.onto_add(first)
    assert [one.name for one in done.ontologies] == ["a", "b", "c"]
    assert len(done.missing_imports) == 1 and "example.org/absent" in done.missing_imports[0]
    imports = resolve_imports(formats.read(first).frame(), library=knowledge.snapshot())
    assert '"deep"' in imports.frame()["o"]
    with pytest.raises(InputError, match=r"a\.ttl imports <http://example\.org/absent>"):
        imports.complete("a.ttl")
    knowledge.update("INSERT DATA { <urn:mine> owl:imports <http://example.org/a> }")
    assert labels(knowledge) == {"deep"}


def test_an_import_is_fetched_only_from_an_allowed_host(ontology, tmp_path):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        ontology("b.ttl", ":b a owl:Ontology .")
        first = ontology("a.ttl", f":a a owl:Ontology ; owl:imports <http://{host}/b.ttl> .")
        assert KnowledgeGraph().onto_add(first).missing_imports and not asked
        assert len(KnowledgeGraph(allow_hosts=[host]).onto_add(first).ontologies) == 2
        server.shutdown()


def test_the_tree_goes_a_level_at_a_time(library):
    assert [(one.label, one.children) for one in library.onto_tree("body")] == [("body part", 2)]
    assert [one.label for one in library.onto_tree("body", "obo:BODY_2")] == ["bone", "gallbladder", "liver"]
    assert library.onto_tree() == []
    with pytest.raises(InputError, match="did you mean body"):
        library.onto_tree("bodi")


def test_routes(client, files, tmp_path):
    web = client(KnowledgeGraph(tmp_path / "store"))
    upload = [("file", (path.name, path.read_bytes())) for path in files]
    assert web.post("/api/onto/add", files=upload, headers={"Authorization": ""}).status_code == 401
    assert len(web.post("/api/onto/add", files=upload).json()["ontologies"]) == 2
    assert web.post("/api/onto/add/releases", content="ontology,date\nill,2001-01-01").json()["releases"] == 1
    assert [one["name"] for one in web.get("/api/onto/list").json()] == ["body", "ill"]
    assert web.get("/api/onto/quality?history=0").json()[0]["name"] == "body"
    assert web.get("/api/onto/quality?authority=0").json()[0]["name"] == "ill"
    assert web.get("/api/onto/quality?authority=0&history=0").status_code == 400
    assert web.get("/api/onto/tree?ontology=body&parent=obo:BODY_2&limit=1").json()["total"] == 3
    found = web.post("/api/onto/terms", json={"documents": [{"text": "A cyst in the liver."}]}).json()
    assert {one["term"] for one in found} == {"cyst", "liver"}
    assert web.post("/api/onto/recommend", json={"terms": ["cyst"]}).json()[0]["names"] == ["ill"]
    asked = {"terms": ["calculi", str(files[0])], "decisions": [{"term": "calculus", "choice": "2"}]}
    reused = web.post("/api/onto/reuse", json=asked).json()
    assert [one["status"] for one in reused["terms"]] == ["decided", "unmatched"] and "ILL_3" in reused["module"][
        "text"
    ].replace(":", "_")
    assert web.post("/api/onto/extract", json={"terms": ["bone"], "format": "obo"}).json()["classes"] == 3
    assert web.post("/api/onto/remove", json={"ontologies": ["ill"]}).json()["removed"] > 0
