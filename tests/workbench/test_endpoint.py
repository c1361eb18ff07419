"""The query and resource pages of `kg serve --endpoint`."""

from pathlib import Path

from playwright.sync_api import expect

from benchmarks import engines
from kg import KnowledgeGraph

EX = "http://example.org/"


def test_the_query_and_resource_pages_work_on_another_engine(visit, serve, tmp_path):
    with engines.oxigraph(tmp_path / "engine") as engine, serve(tmp_path, "--endpoint", engine.query) as server:
        remote = KnowledgeGraph(endpoint=engine.query)
        remote.load(Path(__file__).with_name("gallery.trig"))
        tab = visit(server, "/query", {"query": f"SELECT ?work {{ ?work a <{EX}Painting> }}"})
        tab.link("Tide").click()
        tab.is_titled("Tide")
        expect(tab.card("Facts")).to_contain_text("Ada Quill")
        tab.go("Query")
        tab.retype("SPARQL", f"INSERT DATA {{ <{EX}new> <{EX}p> 1 }}")
        tab.button("Run").click()
        tab.button("Apply the update").click()
        tab.shows("applied the update")
        assert remote.query(f"ASK {{ <{EX}new> ?p 1 }}")
