"""Who may do what, and how answers are negotiated."""

import pytest

from kg import KnowledgeGraph

ANONYMOUS = {"Authorization": ""}
ASK = "/sparql?query=ASK{}"
TURTLE = {"Content-Type": "text/turtle"}


@pytest.fixture
def knowledge(tmp_path):
    graph = KnowledgeGraph(
        tmp_path / "store", max_query_mb=1, max_request_mb=2, allow_origins=["https://friend.example"]
    )
    graph.load(
        data='<urn:a> <urn:p> "01"^^<http://www.w3.org/2001/XMLSchema#int> . <urn:g> { <urn:b> <urn:p> 2 }',
        format="trig",
    )
    return graph


def test_writes_and_history_need_the_token(client, knowledge):
    http = client(knowledge)
    guarded = [
        ("POST", "/sparql", {"data": {"update": "DROP ALL"}}),
        ("GET", f"{ASK}&at=1", {}),
        ("GET", "/api/export?at=1", {}),
        ("POST", "/api/query", {"json": {"query": "ASK {}", "at": 0}}),
        ("POST", "/api/update", {"json": {"update": "DROP ALL"}}),
        *((method, "/store?default", {}) for method in ("PUT", "POST", "DELETE")),
        *(("GET", f"/api/{verb}", {}) for verb in ("log", "log/1", "backup")),
        *(
            ("POST", f"/api/{verb}", {"json": {}})
            for verb in ("load", "revert", "purge", "restore", "install", "prefix")
        ),
    ]
    for credentials in ("", "Bearer wrong", "Basic !", "Basic c2VjcmV0Og==", "secret"):
        for method, path, options in guarded:
            answer = http.request(method, path, headers={"Authorization": credentials}, **options)
            assert answer.status_code == 401, (method, path)
    assert knowledge.store.revision == 1
    assert http.get(ASK, headers=ANONYMOUS).status_code == 200
    assert http.get("/api/log", auth=("anyone", "secret")).json()[0]["added"] == 2


def test_token_only_reads(client, knowledge):
    http = client(knowledge, public_reads=False, check_host=False)
    for path in (ASK, "/store", "/api/export", "/api/prefix"):
        assert http.get(path, headers=ANONYMOUS).status_code == 401
    assert (
        http.get("/health", headers=ANONYMOUS).status_code
        == http.get("/store", headers={"Host": "a.example"}).status_code
        == 200
    )


def test_other_hosts_and_origins_get_nothing(client, knowledge):
    http = client(knowledge)
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:8000"},
        {"Origin": "https://stranger.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ):
        answer = http.get("/store", headers=headers)
        assert (answer.status_code, answer.headers.get("access-control-allow-origin")) == (403, None), headers
    assert http.get("/store", headers={"Origin": "http://localhost"}).status_code == 200
    friend = http.get("/store", headers={"Origin": "https://friend.example"})
    assert (friend.status_code, friend.headers["access-control-allow-origin"]) == (200, "https://friend.example")


def test_large_requests_are_refused(client, knowledge):
    http = client(knowledge)
    query = {"Content-Type": "application/sparql-query"}
    assert http.post("/sparql", content=b" " * 1_000_001, headers=query).status_code == 413
    assert http.post("/sparql", content=iter([b" " * 600_000] * 2), headers=query).status_code == 413
    assert (
        http.post(
            "/api/query", content=iter([b" " * 600_000] * 2), headers={"Content-Type": "application/json"}
        ).status_code
        == 413
    )
    assert http.post("/store?default", content=b" " * 2_000_001, headers=TURTLE).status_code == 413
    assert (
        http.post("/store?default", content=b" " * 1_500_000 + b"<urn:a> <urn:b> 1 .", headers=TURTLE).status_code
        == 204
    )


def test_a_caller_cannot_name_a_file(client, knowledge, tmp_path):
    (tmp_path / "private.rq").write_text("SELECT ('hidden' AS ?x) {}")
    (tmp_path / "private.ttl").write_text("<urn:hidden> <urn:p> 1 .")
    (tmp_path / "context.jsonld").write_text('{"@context": {"p": "urn:hidden"}}')
    http = client(knowledge)
    answers = [
        http.get("/sparql", params={"query": str(tmp_path / "private.rq")}),
        http.post("/api/query", json={"name": str(tmp_path / "private")}),
        http.post("/sparql", data={"update": f"LOAD <{(tmp_path / 'private.ttl').as_uri()}>"}),
        http.post("/api/load?format=jsonld", json={"@context": (tmp_path / "context.jsonld").as_uri(), "p": 1}),
    ]
    assert [(400 <= answer.status_code < 500, "hidden" in answer.text) for answer in answers] == [(True, False)] * 4
    assert knowledge.store.revision == 1


def test_negotiation_and_entity_tags(client, knowledge):
    http = client(knowledge)
    select = {"query": "SELECT ?o { <urn:a> ?p ?o }"}
    for accept, expected in {
        "*/*": "application/sparql-results+json",
        "text/html,application/xml;q=0.9,*/*;q=0.8": "application/xml",
        "text/*": "text/csv",
        "text/csv;q=0.2, text/tab-separated-values": "text/tab-separated-values",
    }.items():
        answer = http.get("/sparql", params=select, headers={"Accept": accept})
        assert answer.headers["content-type"].startswith(expected)
        assert "01" in answer.text
    assert http.get("/sparql", params=select, headers={"Accept": "image/png"}).status_code == 406
    known = {"If-None-Match": http.get("/sparql", params=select).headers["etag"]}
    assert http.get("/sparql", params=select, headers=known).status_code == 304
    assert http.get("/sparql", params=select, headers=known | {"Accept": "text/csv"}).status_code == 200
    knowledge.add(("<urn:a>", "<urn:p>", 3))
    assert http.get("/sparql", params=select, headers=known).status_code == 200
    assert "etag" not in http.get("/sparql", params={"query": "SELECT (NOW() AS ?t) {}"}).headers
    bound = http.get("/sparql", params={"query": "SELECT ?o { ?s ?p ?o }", "$s": "<urn:b>", "format": "csv"})
    assert bound.text == "o\r\n2\r\n"


def test_a_named_format_is_given_or_refused(client, knowledge):
    http = client(knowledge)

    def answer(query, format):
        found = http.get("/sparql", params={"query": query, "format": format})
        return found.headers["content-type"].partition(";")[0] if found.is_success else found.status_code

    for format, expected in {
        "JSON": ("application/sparql-results+json", "application/ld+json"),
        "xml": ("application/sparql-results+xml", "application/rdf+xml"),
        "application/sparql-results xml": ("application/sparql-results+xml", 406),
        "csv": ("text/csv", "text/csv"),
        "turtle": (406, "text/turtle"),
        "cvs": (400, 400),
    }.items():
        assert (answer("SELECT * { ?s ?p ?o }", format), answer("DESCRIBE <urn:a>", format)) == expected
    assert http.get("/sparql?format=cvs").status_code == 400


def test_csv_by_name_is_for_spreadsheets_and_by_media_type_exact(client, knowledge):
    http, query = client(knowledge), {"query": "SELECT ('=A1' AS ?x) (-2 AS ?y) {}"}
    assert http.post("/api/query", json=query | {"format": "csv"}).text == "x,y\r\n'=A1,-2\r\n"
    assert http.get("/sparql", params=query, headers={"Accept": "text/csv"}).text == "x,y\r\n=A1,-2\r\n"


def test_a_graph_is_replaced_alone_and_only_as_expected(client, knowledge):
    http = client(knowledge)
    seen = {"If-Match": http.get("/store?default").headers["etag"]}
    assert http.put("/store?default", content="<urn:c> <urn:p> 3 . broken", headers=TURTLE).status_code == 400
    assert http.put("/store?default", content="<urn:c> <urn:p> 3 .", headers=TURTLE | seen).status_code == 204
    assert http.put("/store?default", content="<urn:d> <urn:p> 4 .", headers=TURTLE | seen).status_code == 412
    assert http.delete("/store").status_code == 400
    lines = http.get("/store", headers={"Accept": "application/n-quads"}).text.splitlines()
    assert sorted(line.split()[0] for line in lines) == ["<urn:b>", "<urn:c>"]


def test_history_over_http(client, knowledge):
    http = client(knowledge)
    saved = http.get("/api/backup").content
    assert (
        http.post("/api/load?graph=urn:h&message=more", content="<urn:c> <urn:p> 3 .", headers=TURTLE).json()["added"]
        == 1
    )
    assert http.get("/api/log/2").json()["added"][0][::3] == ["<urn:c>", "<urn:h>"]
    assert http.post("/api/revert", json={"revision": 2}).json()["removed"] == 1
    assert "urn:c" in http.get("/api/export?at=2&format=nq").text
    assert http.post("/api/purge", json={"about": "urn:c"}).json()["quads"] == 1
    assert "urn:c" not in http.get("/api/export?at=2&format=nq").text
    assert http.post("/api/restore", content=saved).status_code == 400
    assert http.post("/api/restore?force=true", content=saved).status_code == 204
    assert len(http.get("/api/log").json()) == 1
