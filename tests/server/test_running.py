"""A real server, with real clients."""

import asyncio
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import psutil
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore, SPARQLUpdateStore
from SPARQLWrapper import CSV, JSON, POST, TURTLE, XML, SPARQLWrapper

from kg import KnowledgeGraph, LimitError
from kg.settings import Settings
from kg.workers.pool import Pool

NUMBERS = "".join(f"<urn:n:{n}> <urn:is> {n} .\n" for n in range(1000))
PRODUCT = "{ ?a <urn:is> ?w . ?b <urn:is> ?x . ?c <urn:is> ?y . ?d <urn:is> ?z }"
ENDLESS = f"SELECT (SUM(?w * ?x + ?y * ?z) AS ?sum) {PRODUCT}"
SEVEN = "SELECT ?n { <urn:n:7> <urn:is> ?n }"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    KnowledgeGraph(folder).load(data=NUMBERS, format="ttl")
    return folder


@pytest.fixture(scope="module")
def server(serve, store):
    with serve(store, "--store", store) as running:
        yield running


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def idle(server):
    def used():
        return [(child.pid, child.cpu_times().user) for child in psutil.Process(server.process.pid).children()]

    try:
        before = used()
        time.sleep(0.3)
        return all(a[0] == b[0] and b[1] - a[1] < 0.02 for a, b in zip(before, used(), strict=True))
    except psutil.NoSuchProcess, ValueError:
        return False


def test_sparqlwrapper(server):
    def answer(query, format):
        client = SPARQLWrapper(f"{server.url}/sparql", returnFormat=format)
        client.setQuery(query)
        return client.queryAndConvert()

    assert answer(SEVEN, JSON)["results"]["bindings"][0]["n"]["value"] == "7"
    assert answer(SEVEN, XML).getElementsByTagName("literal")[0].firstChild.data == "7"
    assert answer(SEVEN, CSV) == b"n\r\n7\r\n"
    assert len(answer("DESCRIBE <urn:n:7>", XML)) == 1
    assert len(rdflib.Graph().parse(data=answer("DESCRIBE <urn:n:7>", TURTLE))) == 1
    writer = SPARQLWrapper(f"{server.url}/sparql")
    writer.setMethod(POST)
    writer.setCredentials("anyone", "secret")
    writer.setQuery("INSERT DATA { <urn:wrapper> <urn:wrote> true }")
    writer.query()
    assert answer("ASK { <urn:wrapper> ?p true }", JSON)["boolean"]


def test_rdflib_stores(server):
    endpoint = f"{server.url}/sparql"
    whole = rdflib.Graph(SPARQLStore(endpoint), rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert whole.value(rdflib.URIRef("urn:n:7"), rdflib.URIRef("urn:is")).toPython() == 7
    remote = rdflib.Graph(SPARQLUpdateStore(endpoint, endpoint, auth=("", "secret")), rdflib.URIRef("urn:rdflib"))
    triple = rdflib.URIRef("urn:a"), rdflib.RDFS.label, rdflib.Literal('say "é"\n', lang="fr")
    remote.add(triple)
    assert (list(remote), len(remote)) == ([triple], 1)
    remote.remove(triple)
    assert len(remote) == 0


def test_the_server_and_the_library_see_each_other(server, store):
    library = KnowledgeGraph(store)
    library.add(("<urn:library>", "<urn:wrote>", 1))
    assert server.ask("ASK { <urn:library> ?p 1 }").json()["boolean"]
    server.update("INSERT DATA { <urn:server> <urn:wrote> 1 }").raise_for_status()
    assert library.query("ASK { <urn:server> ?p 1 }")


def test_a_runaway_query_stops_and_fails_no_other(server):
    with ThreadPoolExecutor(2) as threads:
        runaways = [threads.submit(server.ask, ENDLESS, timeout=1.5) for _ in range(2)]
        while not all(runaway.done() for runaway in runaways):
            assert server.ask(SEVEN, format="csv").text == "n\r\n7\r\n"
    for runaway in runaways:
        assert runaway.result().status_code == 503
        assert "limit" in runaway.result().json()["error"]
    wait_until(lambda: idle(server))


def test_a_runaway_update_writes_nothing_and_frees_the_store(server):
    update = f"INSERT DATA {{ <urn:half> <urn:done> 1 }} ; INSERT {{ <urn:a> <urn:b> ?sum }} WHERE {{ {ENDLESS} }}"
    assert server.owner.post("/sparql?timeout=0.5", data={"update": update}).status_code == 503
    assert not server.ask("ASK { <urn:half> ?p ?o }").json()["boolean"]
    assert server.update("INSERT DATA { <urn:next> <urn:wrote> 1 }").json()["added"] == 1


def test_a_cut_off_answer_never_looks_complete(server):
    query = f"SELECT * {{ VALUES ?padding {{ '{'x' * 5000}' }} {PRODUCT} }}"
    with server.public.stream("POST", "/sparql?timeout=2", data={"query": query}) as answer:
        assert answer.status_code == 200
        with pytest.raises(httpx.RemoteProtocolError):
            for _ in answer.iter_raw():
                pass


def test_a_query_whose_client_left_is_stopped(serve, store):
    with serve(store, "--store", store, "--timeout", 1000) as patient:
        patient.ask(SEVEN)
        with pytest.raises(httpx.ReadTimeout):
            patient.public.post("/sparql", data={"query": ENDLESS}, timeout=0.5)
        wait_until(lambda: idle(patient))
        workers = psutil.Process(patient.process.pid).children()
        patient.process.kill()
    assert not psutil.wait_procs(workers, timeout=30)[1]


@pytest.mark.parametrize(("available", "workers"), [(0, 2), (1e12, 3)])
def test_more_workers_start_only_with_memory_to_spare(store, monkeypatch, available, workers):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=available))

    async def started():
        pool, before = Pool(store, Settings(), size=3), set(psutil.Process().children())
        taken = [await pool._take()]
        for _ in range(3):
            pool.warm()
            if pool._starting:
                taken.append(await pool._take())
        assert len(set(psutil.Process().children()) - before) == len(taken)
        await pool.close()
        return len(taken)

    assert asyncio.run(started()) == workers


def test_the_memory_limit_in_the_library(store):
    limited = KnowledgeGraph(store, memory_mb=100)
    with pytest.raises(LimitError, match="limit"):
        limited.query(f"SELECT * {PRODUCT} ORDER BY (?w * ?x + ?y * ?z)", timeout=200)
    assert limited.query("ASK { <urn:n:7> ?p 7 }", timeout=200)


def test_the_time_limit_in_the_command(store):
    command = [sys.executable, "-m", "kg", "query", ENDLESS, "--timeout", "0.3", "--store", store]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "time limit of 0.3 s" in done.stderr) == (3, True)


def test_files_are_served_read_only_and_leave_nothing(serve, tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "numbers.ttl").write_text(NUMBERS)
    with serve(tmp_path, "numbers.ttl", TMPDIR=str(tmp_path / "tmp")) as server:
        assert server.ask(SEVEN, format="csv").text == "n\r\n7\r\n"
        assert server.update("DROP ALL").status_code == server.owner.delete("/store?default").status_code == 403
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["numbers.ttl", "tmp"]


def test_binding_wider_needs_a_choice(cli):
    outcome = cli("serve", "--host", "0.0.0.0")
    assert (outcome.exit_code, "--reads" in outcome.stderr) == (2, True)


def test_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--port", taken.getsockname()[1])
    assert (outcome.exit_code, "--port" in outcome.stderr) == (2, True)
