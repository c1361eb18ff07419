"""BioPortal, against a mock on the loopback interface that follows its documented conventions."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest

from kg import KgError, KnowledgeGraph
from kg.authoring.reuse import bioportal
from kg.authoring.reuse.mapping import Decision
from kg.store.terms import DCTERMS, OBO, RDFS

KEY = "mock-key"
NCIT = "http://example.org/ncit#"
CLASSES = {
    "C1": {"prefLabel": "Anatomic Structure"},
    "C2": {"prefLabel": "Organ", "parent": "C1"},
    "C3": {"prefLabel": "Pancreas", "obsolete": True},
    "C4": {"prefLabel": "Pancreas", "parent": "C2", "definition": ["A gland."]},
    "C5": {"prefLabel": "Finding"},
    "C6": {"prefLabel": "Lesion", "parent": "C5"},
    "C7": {"prefLabel": "Shadowing", "synonym": ["acoustic shadow"], "parent": "C6"},
}


class Clock:
    """Time that passes only while the client sleeps."""

    now = 0.0

    def monotonic(self):
        return self.now

    def time(self):
        return 1.8e9 + self.now

    def sleep(self, seconds):
        self.now += seconds


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        self.answer(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))

    def do_GET(self):
        self.answer(dict(parse_qsl(urlsplit(self.path).query)))

    def log_message(self, *_):
        pass

    def answer(self, query):
        server, path = self.server, urlsplit(self.path).path
        server.asked.append((server.clock.now, path, query))
        if self.headers["Authorization"] != f"apikey token={KEY}":
            return self.send(401, {})
        if server.refusals:
            return self.send(429, {}, {"RateLimit-Reset": server.refusals.pop(0)})
        if path == "/recommender":
            assert len(query["input"].replace(",", " ").split()) <= 500
            scores = {f"{name}Result": {"normalizedScore": 0.9} for name in ("acceptance", "detail", "specialization")}
            return self.send(200, [{"evaluationScore": 0.8, "ontologies": [{"acronym": "NCIT"}], **scores}])
        if path == "/search":
            return self.send(200, self.page(query))
        if path.endswith("latest_submission"):
            return self.send(200, {"hasLicense": "https://creativecommons.org/licenses/by/4.0/"})
        code = unquote(path.split("/")[4]).removeprefix(NCIT)
        if code not in CLASSES or not path.endswith("/ancestors"):
            return self.send(200, self.record(code)) if code in CLASSES else self.send(404, {})
        above = []
        while code := CLASSES[code].get("parent"):
            above.append(self.record(code))
        return self.send(200, sorted(above, key=lambda record: record["@id"]))

    def page(self, query):
        names = {code: [one["prefLabel"].lower(), *one.get("synonym", [])] for code, one in CLASSES.items()}
        found, page = [self.record(code) for code in CLASSES if query["q"] in names[code]], int(query["page"])
        assert page >= 1
        following = f"{self.server.links}/search?{urlencode(query | {'page': page + 1})}"
        return {"collection": found[page - 1 : page], "links": {"nextPage": following if page < len(found) else None}}

    def record(self, code):
        return {**CLASSES[code], "@id": NCIT + code, "links": {"ontology": f"{self.server.url}/ontologies/NCIT"}}

    def send(self, status, body, headers=None):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def start(monkeypatch):
    servers, clock = [], Clock()
    monkeypatch.setattr(bioportal, "time", clock)

    def started():
        server = HTTPServer(("127.0.0.1", 0), Mock)
        server.url = server.links = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.refusals, server.clock = [], [], clock
        server.options = {"bioportal_key": KEY, "bioportal_url": server.url}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield started
    for server in servers:
        server.shutdown()
        server.server_close()


def test_remote_classes_join_the_module_with_their_ancestors(start, library):
    server, revision = start(), library.store.revision
    terms, sources = ["liver", "pancreas", "acoustic shadow", "tail"], ["body", "bioportal:NCIT"]
    result = library.onto_reuse(terms, sources=sources, decisions=[Decision("tail", NCIT + "C6")], **server.options)
    assert [one.match for one in result.terms] == ["label", "label", "synonym", "chosen"]
    quads = result.module.quads
    edges = {edge for edge in quads.filter(p=RDFS.subClassOf).select("s", "o").rows() if NCIT in edge[0]}
    assert edges == {(f"<{NCIT}C4>", OBO.BODY_2), (f"<{NCIT}C7>", f"<{NCIT}C6>"), (f"<{NCIT}C6>", f"<{NCIT}C5>")}
    assert "by/4.0" in quads.filter(s=f"<{NCIT}C4>", p=DCTERMS.license)["o"].item()
    assert library.store.revision == revision
    assert not any(KEY in str(request) for request in server.asked)


def test_the_command_needs_a_key_and_then_no_store(start, cli, files):
    server = start()
    command = ("onto", "recommend", "pancreas", "--json", "--bioportal-url", server.url)
    assert cli(*command, "--data", files[0]).rows == [] and not server.asked
    (row,) = cli(*command, "--bioportal-key", KEY).rows
    assert (row["name"], row["coverage"], row["acceptance"], row["wins"]) == ("bioportal:ncit", 1, 0.9, 1)
    refused = cli(*command, "--bioportal-key", "another-key")
    assert refused.exit_code == 2 and "does not accept" in refused.stderr and "another-key" not in refused.stderr


def test_the_rates_are_kept(start):
    server = start()
    terms = [" ".join(["a"] * 29 + [f"w{number}"]) for number in range(60)]
    portal = bioportal.BioPortal(KEY, server.url)
    for term in terms[:8]:
        portal.recommend([term])
    for number in range(35):
        list(portal.search(f"w{number}", ["NCIT"]))
    portal.close()
    for rate, path in ((15, "/"), (3, "/recommender")):
        times = [at for at, asked, _ in server.asked if asked.startswith(path)]
        assert min(later - earlier for earlier, later in zip(times, times[rate:], strict=False)) >= 1
    assert server.clock.now < 6


def test_a_long_list_goes_to_the_recommender_in_batches(start):
    server = start()
    KnowledgeGraph().onto_recommend([f"w{number}" for number in range(510)], **server.options)
    assert sum(path == "/recommender" for _, path, _ in server.asked) == 2


@pytest.mark.parametrize("reset", [7, 1_800_000_007])
def test_a_429_is_waited_out(start, reset):
    server = start()
    server.refusals = [reset]
    assert KnowledgeGraph().onto_recommend(["pancreas"], **server.options)
    assert [at for at, _, _ in server.asked[:2]] == [0, 7]
    server.refusals = [1] * 10
    with pytest.raises(KgError, match="keeps answering 429"):
        KnowledgeGraph().onto_recommend(["pancreas"], **server.options)


def test_the_key_does_not_follow_a_link_to_another_server(start):
    server, other = start(), start()
    server.links = other.url
    with pytest.raises(KgError, match="key is not sent"):
        KnowledgeGraph().onto_recommend(["pancreas"], **server.options)
    assert not other.asked
