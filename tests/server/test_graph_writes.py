"""Writes to one graph, and the application under another's prefix."""

from fastapi import FastAPI
from kg.api.app import create_app
from starlette.testclient import TestClient

from kg import KnowledgeGraph


def test_a_write_to_one_graph_changes_no_other_and_drops_nothing_in_silence(client, tmp_path):
    http = client(knowledge := KnowledgeGraph(tmp_path))
    document = {"@context": {"name": "urn:name"}, "@id": "urn:a", "name": "Ada", "phone": "555"}
    for status in (201, 200):
        answer = http.put("/store?graph=urn:g", json=document)
        assert (answer.status_code, "phone" in answer.json()["problems"][0]) == (status, True)
    for target in ("graph=urn:g", "default"):
        assert http.put(f"/store?{target}", content="<urn:other> { <urn:a> <urn:b> 1 }").status_code == 400
    assert http.post("/api/load?graph=&replace=true", content="<urn:a> <urn:b> 1 .").status_code == 400
    assert knowledge.export() == '<urn:a> <urn:name> "Ada" <urn:g> .\n'
    assert http.put("/store?graph=urn:g", content="<urn:g> { <urn:a> <urn:b> 1 }").status_code == 204


def test_a_file_that_is_no_backup_is_bad_input(client, tmp_path):
    http = client(KnowledgeGraph(tmp_path))
    for body in (b"", b"junk"):
        answer = http.post("/api/restore", content=body)
        assert (answer.status_code, "/" in answer.json()["error"]) == (400, False)


def test_private_reads_stay_private_under_a_prefix(tmp_path):
    knowledge = KnowledgeGraph(tmp_path)
    knowledge.add(("urn:a", "urn:p", '"Ada"'))
    outer = FastAPI()
    outer.mount("/kg", create_app(knowledge, "secret", public_reads=False))
    http = TestClient(outer, "http://localhost")
    assert {http.get(f"/kg/{path}").status_code for path in ("store", "api/export", "sparql")} == {401}
    assert "Ada" in http.get("/kg/store?default", auth=("", "secret")).text


def test_the_default_graph_of_an_rdflib_dataset_is_the_default_graph(client, graph):
    asked = {"query": "ASK { ?s ?p 1 }", "default-graph-uri": "urn:x-rdflib:default"}
    assert client(graph(":a :b 1 .")).get("/sparql", params=asked).json()["boolean"] is True
