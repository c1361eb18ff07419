"""When indexes are made, and how processes share them."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from kg import KnowledgeGraph
from kg.sparql import Engine, parse_query
from kg.sparql.index import Index
from kg.sparql.indexes import Indexes

COUNT = parse_query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")


@pytest.fixture
def stored(tmp_path):
    graph = KnowledgeGraph(tmp_path / "store")
    graph.load(data="".join(f"<e:s{number}> <e:p> 0{number} .\n" for number in range(200)), format="ttl")
    return graph


@pytest.fixture
def fills(monkeypatch):
    """The number of quads in each index that gets filled."""
    sizes, fill = [], Index.fill

    def recorded(index, *frames):
        sizes.append(len(fill(index, *frames).store))
        return index

    monkeypatch.setattr(Index, "fill", recorded)
    return sizes


def process(graph):
    """What a new process would count with."""
    engine = Engine(indexes=Indexes(graph.store.cache_dir / "sparql", disk_from=100), executor="oxigraph")
    return lambda query=COUNT: engine.run(query, graph.snapshot())[0][0]


def test_a_light_query_indexes_only_what_it_matches(stored, fills):
    count = process(stored)
    assert count(parse_query("SELECT ?o { <e:s7> ?p ?o }")) == 7
    count(parse_query("SELECT * { ?s ?p ?o } LIMIT 5"))
    stored.update("INSERT DATA { GRAPH <e:g> { <e:a> <e:p> 1, 2 } }")
    assert count(parse_query("SELECT (COUNT(*) AS ?n) { GRAPH <e:g> { ?s ?p ?o } }")) == 2
    assert count(parse_query("SELECT (COUNT(*) AS ?n) FROM <e:g> { ?s ?p ?o }")) == 2
    assert fills == [1, 5, 2, 2]


def test_the_index_is_filled_once_for_all_processes_and_writes(stored, fills):
    first = process(stored)
    assert first() == 200
    stored.update("INSERT DATA { <e:new> <e:p> 1 }")
    assert (first(), process(stored)()) == (201, 201)
    assert process(stored)(parse_query("SELECT (SUM(?o) AS ?n) { ?s ?p ?o }")) == sum(range(200)) + 1
    assert fills == [200]


def test_a_staged_view_is_never_published(stored):
    with pytest.raises(KeyError), stored.transaction():
        stored.update("INSERT DATA { <e:secret> <e:p> 1 }")
        assert process(stored)() == 201
        raise KeyError
    assert not list(stored.store.cache_dir.glob("sparql/*/about.json"))
    assert process(stored)() == 200


def test_a_damaged_or_deleted_cache_is_made_again(stored):
    count = process(stored)
    count()
    for path in stored.store.cache_dir.glob("sparql/*/store/MANIFEST*"):
        path.write_text("damaged")
    assert process(stored)() == 200
    shutil.rmtree(stored.store.cache_dir)
    stored.update("DELETE DATA { <e:s1> <e:p> 01 }")
    assert count() == 199


def test_threads_on_different_revisions_get_their_own_answers(stored):
    for number in range(3):
        stored.update(f"INSERT DATA {{ <e:new> <e:p> {number} }}")
    snapshots, engine = [stored.snapshot(revision) for revision in range(1, 5)], Engine()
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda snapshot: engine.run(COUNT, snapshot)[0].n, snapshots * 15))
    assert counts == [200, 201, 202, 203] * 15
