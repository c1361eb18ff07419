"""Cut answers, failing engines and credentials."""

import json
import re
import threading
import traceback

import pytest

from kg import InputError, KnowledgeGraph, LimitError, NotAllowedError
from kg.errors import EndpointError, PartialError

NUMBERS = "".join(f"<urn:s{n}> <urn:p> {n} . _:b{n % 9} <urn:q> {n} .\n" for n in range(40))
EVERYTHING = "SELECT * { ?s ?p ?o }"


@pytest.fixture
def oxigraph(started):
    url = started("oxigraph").url
    KnowledgeGraph(endpoint=url).load(data=NUMBERS, format="ttl")
    return url


def capping(rows, then=lambda exchange, bindings: None):
    """An unknown engine that cuts its answers and does not say so."""

    def change(exchange, forward):
        forward()
        del exchange.reply_headers["server"]
        answer = json.loads(exchange.body)
        bindings = answer["results"]["bindings"]
        del bindings[rows:]
        then(exchange, bindings)
        exchange.body = json.dumps(answer).encode()

    return change


def test_a_silent_cap_is_paged_past(oxigraph, relay, canonical):
    capped = KnowledgeGraph(endpoint=relay(oxigraph, capping(7))[0])
    assert capped.query("SELECT ?n { ?s <urn:p> ?n } ORDER BY DESC(?n) OFFSET 2 LIMIT 30")["n"] == [*range(37, 7, -1)]
    assert sorted(capped.query("SELECT ?p { ?s ?p ?o }")["p"]) == ["urn:p"] * 40 + ["urn:q"] * 40
    assert canonical(capped.export()) == canonical(KnowledgeGraph(endpoint=oxigraph).export())
    with pytest.raises(PartialError, match="differently each time"):
        capped.query("SELECT * { ?s ?p ?o } ORDER BY RAND()")


def test_overlapping_pages_are_asked_for_in_order(oxigraph, relay):
    def overlap(exchange, bindings):
        if "ORDER BY" not in exchange.text and "OFFSET 7" in exchange.text:
            bindings[0] = bindings[1]

    capped = KnowledgeGraph(endpoint=relay(oxigraph, capping(7, overlap))[0])
    assert sorted(capped.query("SELECT ?n { ?s <urn:p> ?n }")["n"]) == [*range(40)]


def test_pages_that_relabel_blank_nodes_are_an_error(oxigraph, relay):
    def relabel(exchange, bindings):
        labels = {}
        for term in (term for row in bindings for term in row.values() if term["type"] == "bnode"):
            term["value"] = labels.setdefault(term["value"], f"b{len(labels)}")

    with pytest.raises(PartialError, match="blank nodes"):
        KnowledgeGraph(endpoint=relay(oxigraph, capping(7, relabel))[0]).export()


def test_data_that_changes_between_pages_is_an_error(oxigraph, relay):
    def shrink(exchange, bindings):
        if "OFFSET 7" in exchange.text:
            KnowledgeGraph(endpoint=oxigraph).update("DELETE WHERE { ?s ?p 0 }")

    with pytest.raises(PartialError, match="do not add up"):
        KnowledgeGraph(endpoint=relay(oxigraph, capping(7, shrink))[0]).query(EVERYTHING)


def test_virtuoso_stopping_at_its_time_limit_is_an_error(started, cli):
    url = started("virtuoso").url
    KnowledgeGraph(endpoint=url).load(data=NUMBERS, format="ttl")
    joins = " ".join(f"?s{n} <urn:p> ?o{n} ." for n in range(7))
    total = " + ".join(f"?o{n}" for n in range(7))
    endless = f"SELECT (COUNT(*) AS ?n) {{ {joins} FILTER({total} != 3) }}"
    outcome = cli("query", endless, "--endpoint", f"{url}?timeout=1000")
    assert (outcome.exit_code, outcome.stdout, "only part" in outcome.stderr) == (3, "", True)


def broken_off(exchange):
    exchange.reply_headers["content-length"] = len(exchange.body)
    exchange.body = exchange.body[:-50]


def failed_midway(exchange):
    exchange.body = exchange.body[:-50] + b"out of memory"


def web_page(exchange):
    exchange.body, exchange.reply_headers = b"<html><form>", {"content-type": "text/html"}


def moved(exchange):
    exchange.status, exchange.reply_headers = 302, {"location": "/elsewhere?key=hidden"}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(broken_off, "broke off"), (failed_midway, "out of memory"), (web_page, "no SPARQL"), (moved, "/elsewhere; give")],
)
def test_a_spoilt_answer_is_an_error(oxigraph, relay, spoil, message):
    url, _ = relay(oxigraph, lambda exchange, forward: (forward(), "?p" in exchange.text and spoil(exchange)))
    with pytest.raises(EndpointError, match=message):
        KnowledgeGraph(endpoint=url).query(EVERYTHING)


def test_an_unanswered_update_is_reported_as_uncertain(oxigraph, relay):
    over = threading.Event()
    url, _ = relay(oxigraph, lambda exchange, forward: over.wait() if exchange.is_update else forward())
    graph = KnowledgeGraph(endpoint=url)
    assert graph.query("ASK {}")
    graph.endpoint = graph.endpoint.within(0.05)
    try:
        with pytest.raises(LimitError, match="may or may not"):
            graph.update("CLEAR ALL")
    finally:
        over.set()


def test_digest_and_bearer_credentials(started, monkeypatch):
    insert = "INSERT DATA { <urn:a> <urn:b> 1 }"
    guarded = started("virtuoso").url + "-auth"
    with pytest.raises(NotAllowedError, match="KG_ENDPOINT_USER"):
        KnowledgeGraph(endpoint=guarded).update(insert)
    with pytest.raises(NotAllowedError, match="check the credentials"):
        KnowledgeGraph(endpoint=guarded.replace("//", "//writer:wrong@")).update(insert)
    monkeypatch.setenv("KG_ENDPOINT_USER", "writer")
    monkeypatch.setenv("KG_ENDPOINT_PASSWORD", "pa55/w0rd")
    KnowledgeGraph(endpoint=guarded).update(insert)
    assert len(KnowledgeGraph(endpoint=guarded)) == 1
    ours = re.sub("//.*@", "//", started("ontoloom").url)
    monkeypatch.setenv("KG_ENDPOINT_TOKEN", "secret")
    KnowledgeGraph(endpoint=ours).update(insert)
    assert len(KnowledgeGraph(endpoint=ours)) == 1


def test_credentials_are_neither_shown_nor_stored(oxigraph, relay, cli, tmp_path):
    def echo(exchange, forward):
        forward()
        if "urn:refused" in exchange.text:
            exchange.status, exchange.body = 500, f"{exchange.headers} hunter%2F2 hunter/2 opensesame".encode()

    url, log = relay(oxigraph, echo)
    address = url.replace("//", "//me:hunter%2F2@") + "?access-token=opensesame"
    outcomes = [
        cli("pull", address, "<urn:s1>"),
        cli("push", address, "--json"),
        cli("log"),
        cli("query", "ASK {}", "--explain", "--endpoint", address),
        cli("query", "ASK { <urn:refused> ?p ?o }", "--endpoint", address),
        cli("query", "ASK {}", "--endpoint", url.replace("http://", "me:hunter@")),
    ]
    assert [outcome.exit_code for outcome in outcomes] == [0, 0, 0, 0, 2, 2]
    graph = KnowledgeGraph(endpoint=address)
    with pytest.raises(EndpointError) as caught:
        graph.query("ASK { <urn:refused> ?p ?o }")
    basic = log[-1].headers["Authorization"].removeprefix("Basic ")
    stored = b"".join(file.read_bytes() for file in (tmp_path / ".kg").rglob("*") if file.is_file())
    shown = f"{outcomes} {graph!r} {graph.endpoint.address} {traceback.format_exception(caught.value)} {stored}"
    assert [secret for secret in ("hunter", "opensesame", basic) if secret in shown] == []


@pytest.mark.parametrize("address", ["", "localhost:8890/sparql", "ftp://localhost/", "http://me:pa/ss@localhost/x"])
def test_a_bad_address_is_refused_unrepeated(address):
    with pytest.raises(InputError, match=r"^an endpoint is an http") as caught:
        KnowledgeGraph(endpoint=address)
    assert "pa/ss" not in str(caught.value)
