"""After any writes and any failures, a push leaves the engine with what the store has."""

import random
from types import SimpleNamespace

import pytest

from kg import InputError, KgError, KnowledgeGraph, RejectedError
from kg.sparql.remote.dialects import Dialect, Virtuoso

EX = "http://example.org/"
DATA = """
:Author rdfs:subClassOf :Person, [ a owl:Restriction ; owl:onProperty :wrote ; owl:someValuesFrom :Book ] .
:wrote rdfs:domain :Author . :ada :wrote :notes ; :home [ :street "Square" ] .
:books { :ada :wrote :notes . :charles :wrote :notes }
"""


@pytest.fixture
def small_requests(monkeypatch):
    for dialect in (Dialect, Virtuoso):
        monkeypatch.setattr(dialect, "rows_a_request", 4)


@pytest.fixture
def in_step(remote, canonical):
    def check(store, inferred=True):
        def lines(text):
            """A triple of the unnamed graph that a named graph also has need not be told apart."""
            quads = text.splitlines()
            named = {quad.replace(f" <{EX}books> .", " .") for quad in quads if quad.endswith(f"<{EX}books> .")}
            return canonical("\n".join(quad for quad in quads if quad not in named))

        assert lines(remote.export()) == lines(store.export(inferred=inferred))

    return check


def test_a_push_follows_writes_inferences_and_blank_nodes(engine, remote, graph, in_step):
    store = graph(DATA)
    store.reason()
    assert store.push(engine.url).added > len(store)
    in_step(store)
    assert remote.query("ASK { :charles a :Person ; a ?kind FILTER(isBlank(?kind)) }")
    assert (store.push(engine.url).added, store.push(engine.url).removed) == (0, 0)
    for change in (
        lambda: store.update("DELETE { ?home :street ?s } INSERT { ?home :street 'Lane' } WHERE { ?home :street ?s }"),
        lambda: store.update("DELETE DATA { :charles :wrote :notes } ; INSERT DATA { :ada a :Person }"),
        lambda: store.update("CLEAR DEFAULT"),
        lambda: store.revert(store.store.revision),
        lambda: store.reason("off"),
    ):
        change()
        store.push(engine.url)
        in_step(store)


def test_random_writes_and_failures(engine, relay, graph, in_step, small_requests):
    chance = random.Random(13)

    def unreliable(exchange, forward):
        luck = chance.random() if exchange.is_update else 1
        if luck > 0.1:
            forward()
        if luck < 0.2:  # half of the failures come after the engine has done the work
            exchange.status, exchange.body = 502, b""

    url, _ = relay(engine.url, unreliable)
    store, failures = graph(DATA), 0
    store.reason("rdfs")
    nodes = [":a", ":b", ":c", "_:x", "_:y"]
    for turn in range(12):
        for _ in range(8):
            triple = chance.choice(nodes), chance.choice([":wrote", ":p"]), chance.choice([*nodes, '"text"', 7])
            (store.add if chance.random() < 0.7 else store.remove)(triple, graph=chance.choice([None, ":books"]))
        for _ in range(50 if turn % 4 == 3 else 1):
            try:
                store.push(url)
            except KgError:
                failures += 1
            else:
                in_step(store)
                break
        else:
            assert turn % 4 != 3
    assert failures > 2


def test_a_push_resumes_where_it_stopped(engine, relay, tmp_path, cli, in_step, small_requests):
    def fail_once(exchange, forward):
        if exchange.is_update and sum(one.is_update for one in log) == 4:
            exchange.status = 502
        else:
            forward()

    url, log = relay(engine.url, fail_once)
    store = KnowledgeGraph(tmp_path / ".kg")
    store.add(*((f"{EX}s", f"{EX}p", n) for n in range(20)))
    failed = cli("push", url)
    assert (failed.exit_code, "request 4 of 5" in failed.stderr) == (2, True)
    assert cli("push", "--endpoint", url).exit_code == 0
    assert sum(one.is_update for one in log) == 6
    in_step(store)


def test_a_later_write_gets_past_what_the_engine_refuses(engine, relay, graph, in_step, small_requests):
    def choosy(exchange, forward):
        if exchange.text.startswith("INSERT") and "unwanted" in exchange.text:
            exchange.status = 422
        else:
            forward()

    url, _ = relay(engine.url, choosy)
    store = graph(":a :p 1, 2, 3, 4, 5, 6 . :z :p :unwanted .")
    with pytest.raises(RejectedError):
        store.push(url)
    store.update("DELETE DATA { :z :p :unwanted . :a :p 1 }")
    store.push(url)
    in_step(store)


def test_awkward_literals_come_and_go(engine, remote, graph):
    kept = ['"P1D"^^xsd:duration', '"abc"^^xsd:integer', '"NaN"^^xsd:double', '"-0044-03-15"^^xsd:date', "9" * 30]
    kept += ['"0.30000000000000004"^^xsd:double', '"1.1"^^xsd:float', "true", '"2020-01-01T10:00:00Z"^^xsd:dateTime']
    store = graph("".join(f":s{at} :p {text} ." for at, text in enumerate(kept)))
    store.push(engine.url)
    assert sorted(remote.export().splitlines()) == sorted(store.export().splitlines())
    store.update('CLEAR DEFAULT ; INSERT DATA { :n :p 5, "05"^^xsd:integer }')
    store.push(engine.url)
    store.update('DELETE DATA { :n :p "05"^^xsd:integer }')
    store.push(engine.url)
    assert remote.export() == store.export()


def test_a_purge_needs_a_replacement_which_spares_other_graphs(engine, remote, graph):
    store = graph(":a :p 1 . :b :p 2 .")
    remote.update("INSERT DATA { GRAPH :theirs { :t :p 3 } }")
    store.push(engine.url, graph=":ours")
    store.purge(subject=":a")
    with pytest.raises(InputError, match="--replace"):
        store.push(engine.url, graph=":ours")
    store.push(engine.url, graph=":ours", replace=True)
    assert sorted(remote.query("SELECT ?n { ?s :p ?n }")["n"]) == [2, 3]


def test_an_engine_that_lost_its_data_gets_it_again(engine, remote, graph, in_step):
    store = graph(DATA)
    store.push(engine.url)
    remote.update("DROP ALL")
    assert "sent again" in store.push(engine.url).notes[0]
    in_step(store)


def test_pulled_blank_nodes_can_be_pushed_back(engine, remote, graph):
    remote.load(data=f"<{EX}ada> <{EX}home> [ <{EX}street> 'Square' ] .", format="ttl")
    store = graph()
    store.pull(engine.url, ":ada", graph=":copy")
    store.push(engine.url)
    assert remote.query("SELECT ?street FROM :copy { :ada :home/:street ?street }")["street"] == ["Square"]


def test_following_pushes_each_write_and_outlasts_a_failure(started, relay, cli, tmp_path, monkeypatch):
    def fail_second(exchange, forward):
        if exchange.is_update and sum(one.is_update for one in log) == 2:
            exchange.status = 502
        else:
            forward()

    def wait(seconds):
        if not (step := next(steps, None)):
            raise KeyboardInterrupt
        step()

    url, log = relay(started("oxigraph").url, fail_second)
    store = KnowledgeGraph(tmp_path / ".kg")
    store.add((f"{EX}s", f"{EX}p", 1))
    steps = iter([lambda: store.add((f"{EX}s", f"{EX}p", 2)), lambda: None])
    monkeypatch.setattr("kg.cli.remote.time", SimpleNamespace(sleep=wait))
    assert "trying again" in cli("push", url, "--follow").stderr
    assert sorted(KnowledgeGraph(endpoint=url).query("SELECT ?n { ?s ?p ?n }")["n"]) == [1, 2]


def test_literals_are_removed_from_many_graphs_at_once(engine, remote, graph):
    store = graph(" ".join(f':g{n} {{ :a :label "x"@en, "y"^^:code, "z" ; :stays 1 }}' for n in range(400)))
    store.push(engine.url)
    store.update("DELETE WHERE { GRAPH ?g { ?s :label ?o } }")
    assert store.push(engine.url).removed == 1200
    assert remote.query("SELECT (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } }")["n"] == [400]
