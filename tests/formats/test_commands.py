"""`kg load`, `kg export` and their library methods."""

import gzip
from pathlib import Path

import pytest
import rdflib

from kg import InputError, KnowledgeGraph

SHARED_TAIL = """@prefix : <http://example.org/> . @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
:long :stops _:h . :short :stops _:t . _:h rdf:first "depot" ; rdf:rest _:t . _:t rdf:first _:stop ; rdf:rest rdf:nil .
_:stop :name "harbour" . :ferry :leavesFrom _:stop ."""


def test_loading_twice_adds_nothing_and_a_shared_tail_survives(cli):
    Path("d.ttl").write_text(SHARED_TAIL)
    assert cli("load", "d.ttl", "--json").rows == [{"revision": 1, "added": 8, "removed": 0, "problems": []}]
    assert "nothing changed" in cli("load", "-", input=gzip.compress(SHARED_TAIL.encode())).stderr
    assert cli("export", "-o", "out.ttl").exit_code == 0
    assert rdflib.Graph().parse("out.ttl").isomorphic(rdflib.Graph().parse("d.ttl"))
    assert "@prefix : <http://example.org/>" in Path("out.ttl").read_text()


def test_one_bad_file_fails_the_whole_load_unless_skipped(cli):
    Path("good.nt").write_text("<urn:a> <urn:p> <urn:b> .\n")
    Path("bad.nt").write_text("<urn:a> <urn:p> <urn:c> .\n<urn:a> <urn:p> <urn:d> junk .\n")
    failed = cli("load", "good.nt", "bad.nt")
    assert (failed.exit_code, cli("export").stdout) == (2, "")
    assert "bad.nt, line 2" in failed.stderr
    skipped = cli("load", "good.nt", "bad.nt", "--skip-bad")
    assert skipped.exit_code == 0
    assert "skipped: bad.nt, line 2" in skipped.stderr
    assert cli("export").stdout == "<urn:a> <urn:p> <urn:b> .\n<urn:a> <urn:p> <urn:c> .\n"


def test_a_missing_file_makes_no_store(cli):
    assert cli("load", "absent.ttl").exit_code == 2
    assert not Path(".kg").exists()


def test_replace_is_one_revision_and_never_empties_a_graph_for_a_broken_file():
    knowledge = KnowledgeGraph()
    knowledge.load(data="<urn:a> <urn:p> 1, 2 .", graph="urn:g")
    loaded = knowledge.load(data="<urn:a> <urn:p> 2, 3 .", graph="urn:g", replace=True)
    assert (loaded.revision, loaded.added, loaded.removed) == (2, 1, 1)
    with pytest.raises(InputError, match="nothing could be loaded"):
        knowledge.load(data="junk", graph="urn:g", replace=True, skip_bad=True)
    with pytest.raises(InputError, match="needs --graph"):
        knowledge.load(data="", replace=True)
    assert knowledge.export(format="ttl") == "\n<urn:a> <urn:p> 2,\n        3 .\n"
    assert knowledge.export(format="ttl", at=1) == "\n<urn:a> <urn:p> 1,\n        2 .\n"


def test_quad_formats_keep_every_graph_and_triple_formats_give_the_visible_union(graph):
    knowledge = graph(":a :p :b . :g { :a :p :b, :c } <urn:ontoloom:rules> { :a :p :d }")
    counts = [
        knowledge.export(**options).count("\n")
        for options in ({}, {"format": "nt"}, {"graph": ":g"}, {"graph": "urn:ontoloom:rules", "format": "nt"})
    ]
    assert counts == [4, 2, 2, 1]
    with pytest.raises(InputError, match="no graph"):
        knowledge.export(graph=":absent")


def test_exported_inferences_can_be_loaded(graph):
    knowledge = graph(":g { :A rdfs:subClassOf :B . :i a :A }")
    knowledge.reason()
    copy = KnowledgeGraph()
    copy.load(data=knowledge.export(inferred=True))
    assert ":i a :A, :B" in graph(copy.export(format="nt")).export(format="ttl")
    assert len(knowledge.export().splitlines()) == 2


def test_rdflib_in_and_out_keeps_literals_and_graphs(graph, canonical):
    knowledge = graph(':a :p "01"^^xsd:int, 1.50, "x"@en, [ :q "a\\nb" ] . :g { :a :p :b }')
    assert {"01", "1.50"} <= {str(value) for value in knowledge.to_rdflib().objects()}
    copy = KnowledgeGraph()
    assert copy.load(knowledge.to_rdflib_dataset()).added == 6
    first, second = (next(each.snapshot().frames()) for each in (knowledge, copy))
    assert canonical(first) == canonical(second)
    assert copy.load(knowledge.to_rdflib(graph=":g"), graph=":h").added == 1


def test_networkx(graph):
    network = graph(':a a :T ; :p :b ; :q :b ; :age 3 . :c :name "C" .').to_networkx()
    a, b, c, p, q, age = (f"http://example.org/{name}" for name in ("a", "b", "c", "p", "q", "age"))
    assert sorted(network.edges) == [(a, b, p), (a, b, q)]
    assert (sorted(network), network.nodes[a][age]) == ([a, b, c], [3])
