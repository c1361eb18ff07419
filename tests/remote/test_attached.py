"""Every back end gives what a store gives."""

import pytest

from kg import InputError, KgError, KnowledgeGraph, NotAllowedError, NotFoundError, RejectedError
from kg.store.terms import XSD

EX = "http://example.org/"
WKT = "<http://www.opengis.net/ont/geosparql#wktLiteral>"
HEADER = f"""@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix sh: <http://www.w3.org/ns/shacl#> .
"""
PEOPLE = HEADER + "".join(f':p{n} a :Person ; :age {n % 7} ; :in :town ; rdfs:label "P {n}" .\n' for n in range(70))
DATA = f"""{PEOPLE}
:Author rdfs:subClassOf :Person ; rdfs:label "Author"@en, "Autora"@es .
:Person rdfs:subClassOf :Agent .
:ada a :Author, :Person ; rdfs:label "Ada"@en ; :wrote :notes ; :in :town ; :alive false ; :height 1.6543210987e0 ;
    :home [ a :Place ; :street "St James's \\"Sq\\"\\n\\t\\\\ é😀" ; :near [ :name "Park" ] ] ;
    :likes (:tea 2 [ :n 3 ]) .
:town a :Place .
:books {{ :charles :wrote :notes ; a :Author . :notes a :Book ; :year "1843"^^xsd:gYear . :año :p :x }}
"""


@pytest.fixture
def local():
    graph = KnowledgeGraph()
    graph.load(data=DATA, format="trig")
    return graph


@pytest.fixture
def filled(remote):
    remote.load(data=DATA, format="trig")
    return remote


def values(result):
    return [tuple(row) for row in result]


ORDERED = [
    "SELECT ?s ?age { ?s :age ?age } ORDER BY DESC(?age) ?s",
    "SELECT ?s { ?s :age ?age } ORDER BY ?age DESC(?s) OFFSET 3 LIMIT 61",
    "SELECT ?age { ?s :age ?age } ORDER BY DESC(?age) OFFSET 3",
    "SELECT ?age (COUNT(*) AS ?n) { ?s :age ?age } GROUP BY ?age ORDER BY ?age",
    "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }",
    "SELECT ?h ?alive { :ada :height ?h ; :alive ?alive }",
    "ASK { :charles :wrote :notes }",
    "ASK { :charles :wrote :ada }",
]
UNORDERED = [
    "SELECT ?s ?p ?o { ?s ?p ?o FILTER(isIRI(?s) && !isBlank(?o)) }",
    "SELECT ?age { ?s :age ?age }",
    "SELECT ?s ?book { ?s a :Person OPTIONAL { ?s :wrote ?book } }",
    "SELECT ?street { :ada :home [ :street ?street ] }",
    "SELECT ?s { GRAPH :books { ?s :wrote ?o } }",
    "SELECT ?s FROM :books { ?s :wrote ?o }",
    "SELECT ?g (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g",
    "SELECT ?s ?g { ?s :wrote ?o OPTIONAL { GRAPH ?g { ?s :wrote ?o } } }",
    "SELECT ?s { ?s :wrote ?o FILTER NOT EXISTS { GRAPH ?g { ?s :wrote ?o } } }",
    "SELECT ?s { VALUES ?g { :books :none } GRAPH ?g { ?s :wrote ?o } }",
    "SELECT ?s { ?s :age ?n } VALUES ?n { 0 1 2 3 4 5 }",
    "SELECT ?c { :Author rdfs:subClassOf+ ?c }",
    "CONSTRUCT { ?town :has ?s } { ?s :in ?town }",
]


def test_queries(filled, local, canonical):
    for query in ORDERED:
        assert values(filled.query(query)) == values(local.query(query)), query
    for query in UNORDERED:
        assert sorted(values(filled.query(query)), key=repr) == sorted(values(local.query(query)), key=repr), query
    found = filled.query("SELECT ?s { ?s :age ?n }", params={"n": 3})
    assert sorted(found["s"]) == sorted(f"{EX}p{n}" for n in range(3, 70, 7))
    described = [graph.query("DESCRIBE :ada").serialize("nt") for graph in (filled, local)]
    assert canonical(short(described[0])) == canonical(short(described[1]))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT (?n / 2 AS ?half) { :p5 :age ?n }", [(2.5,)]),
        ("SELECT (?h / 1000000 AS ?x) { :ada :height ?h }", [(1.6543210987 / 1000000,)]),
        ("SELECT (?n / 2 / 2 AS ?a) ((?n + 2) / (1 + 1) AS ?b) { :p5 :age ?n }", [(1.25, 3.5)]),
        ("SELECT ?n { VALUES ?s { :p4 :p5 } ?s :age ?n FILTER(?n / 2 > 2) }", [(5,)]),
        ("SELECT (?n > 2 AS ?a) (EXISTS { :p5 :in :x } AS ?b) (true AS ?c) { :p5 :age ?n }", [(True, False, True)]),
        ("SELECT ?a { :p5 :age ?n BIND(IF(?n > 9, 'old', isIRI(?n)) AS ?a) }", [(False,)]),
        ("SELECT ?old (COUNT(*) AS ?c) { ?s :age ?n } GROUP BY (?n > 4 AS ?old)", [(False, 50), (True, 20)]),
        ("SELECT ?k (COUNT(*) AS ?c) { ?s :age ?n FILTER(?n < 2) } GROUP BY (?n + 1 AS ?k)", [(1, 10), (2, 10)]),
        ("SELECT (STRLEN(GROUP_CONCAT(STR(?n))) AS ?length) { ?s :age ?n }", [(139,)]),
        ("SELECT ?x { BIND(1 AS ?x) FILTER NOT EXISTS { :ada :in :town } }", []),
        ("SELECT ?x { BIND(1 AS ?x) FILTER NOT EXISTS { :ada :in :x } }", [(1,)]),
        ("SELECT (COUNT(*) AS ?n) FROM :books { GRAPH ?g { ?s ?p ?o } }", [(0,)]),
        ("SELECT (COUNT(*) AS ?n) { SELECT ?s { ?s :age ?a } OFFSET 67 }", [(3,)]),
        ("SELECT ?n { ?s :age ?n } ORDER BY ?n OFFSET 68", [(6,), (6,)]),
        ("SELECT ?n { ?s :age ?n } ORDER BY ?n OFFSET 68 LIMIT 20000", [(6,), (6,)]),
        ("SELECT (COUNT(*) AS ?n) { ?c :under* :top }", [(4,)]),
    ],
)
def test_queries_that_virtuoso_needs_rewritten(filled, query, expected):
    filled.update("INSERT DATA { :left :under :top . :right :under :top . :low :under :left, :right }")
    found = sorted(values(filled.query(query)))
    assert found == expected
    assert [[cell is True or cell is False for cell in row] for row in found] == [
        [cell is True or cell is False for cell in row] for row in expected
    ]


def test_a_triple_in_two_graphs_counts_once_on_oxigraph(started):
    remote, local = KnowledgeGraph(endpoint=started("oxigraph").url), KnowledgeGraph()
    remote.prefix("", EX)
    triples = ":a :p :b, :c ; :q :b ; :n 1 . :b :p :d . :c :p :d ; :n 2"
    for graph in (remote, local):
        graph.load(data=f"{HEADER} {triples} . :g {{ {triples} }}", format="trig")
    assert len(remote) == 7
    for query in [
        "SELECT ?s { ?s :p [] }",
        "SELECT (COUNT(DISTINCT *) AS ?n) { ?s :p/:p ?o }",
        "SELECT ?n { :a :p :b { ?s :n ?n } UNION { :a :q :b } }",
        "SELECT ?o { :a :p/:p|:q|!:n ?o }",
        "SELECT (SUM(?n) AS ?sum) { :a :p :b . ?s :n ?n VALUES ?k { 1 1 } }",
        "SELECT ?s ?m { { ?s :n ?n } UNION { ?s :q :b } OPTIONAL { ?s :p/:n ?m FILTER(?m > ?n) } }",
        "SELECT DISTINCT ?n { { SELECT (COUNT(*) AS ?n) { ?s :p ?o } GROUP BY ?s } }",
    ]:
        assert sorted(values(remote.query(query)), key=repr) == sorted(values(local.query(query)), key=repr), query
    with pytest.raises(RejectedError, match="the unnamed graph and"):
        remote.update("DELETE { ?s :n ?n } INSERT { ?s :n 3 } WHERE { ?s :n ?n }")


def short(text):
    """Engines respell doubles."""
    return text.replace("1.6543210987e0", "1.6543210987")


def test_patterns_are_expanded(filled):
    filled.pattern_add(":coauthor", ":wrote/^:wrote")
    assert filled.query("SELECT ?who { :ada :coauthor ?who }")["who"] == [f"{EX}charles"]
    filled.update("INSERT { ?a :knows ?b } WHERE { ?a :coauthor ?b }")
    assert len(filled.query("SELECT * { ?a :knows ?b }")) == 2


def test_export_gives_back_what_was_loaded(filled, local, canonical):
    assert canonical(short(filled.export())) == canonical(short(local.export()))
    assert canonical(filled.export(graph=":books")) == canonical(local.export(graph=":books"))
    with pytest.raises(NotFoundError):
        filled.export(graph=":none")


def test_a_load_of_many_requests_is_whole_and_keeps_blank_nodes(remote, monkeypatch, canonical):
    monkeypatch.setattr(type(remote.endpoint.dialect), "rows_a_request", 20)
    text = PEOPLE + f":list :has ({' '.join(map(str, range(30)))}) ."
    remote.load(data=HEADER + ":old :p 1 .", graph=":g")
    remote.load(data=text, graph=":g", replace=True)
    expected = KnowledgeGraph()
    expected.load(data=text, graph=f"{EX}g")
    assert canonical(remote.export()) == canonical(expected.export())


def test_a_refused_load_leaves_the_graph_that_it_would_replace(started):
    remote = KnowledgeGraph(endpoint=started("virtuoso").url)
    remote.load(data=HEADER + ":old :p 1 .", graph=f"{EX}g")
    before = remote.export()
    with pytest.raises(KgError):
        remote.load(data=f'{HEADER} :new :p 2, "POINT(here)"^^{WKT} .', graph=f"{EX}g", replace=True)
    assert remote.export() == before


def test_literals_that_virtuoso_refuses_come_back(remote):
    crs = f'"<http://www.opengis.net/def/crs/EPSG/0/4326> POINT(1 2)"^^{WKT}'
    lines = {f"<{EX}a> <{EX}p> {value} ." for value in (crs, f'""^^{WKT}', f'"{"7" * 50}.5"^^{XSD.decimal}')}
    remote.load(data="\n".join(lines), format="nt")
    assert set(remote.export().splitlines()) == lines


def test_a_text_direction_is_refused_by_name_on_virtuoso(started):
    remote = KnowledgeGraph(endpoint=started("virtuoso").url)
    with pytest.raises(InputError, match='text direction, as in "x"@ar--rtl'):
        remote.load(data=f'{HEADER} :a :p 1, "x"@ar--rtl .')
    assert remote.export() == ""


def test_a_failed_load_leaves_nothing(engine, relay, monkeypatch):
    def fail_third(exchange, forward):
        if sum(one.is_update for one in log) == 3 and exchange.is_update:
            exchange.status = 400
        else:
            forward()

    url, log = relay(engine.url, fail_third)
    remote = KnowledgeGraph(endpoint=url)
    monkeypatch.setattr(type(remote.endpoint.dialect), "rows_a_request", 20)
    with pytest.raises(InputError):
        remote.load(data=PEOPLE)
    assert remote.export() == ""


UPDATES = [
    "INSERT DATA { :new :p [ :q 1 ] GRAPH :more { :new :r 2 } }",
    "DELETE DATA { :charles a :Author . :town a :Place }",
    'DELETE { ?b :year ?y } INSERT { ?b :year "later" } WHERE { ?b :year ?y }',
    "DELETE WHERE { ?s :wrote ?o }",
    "DELETE { ?s :age ?n } INSERT { ?s :old ?n } WHERE { ?s :age ?n FILTER(?n > 4) }",
    "WITH :books DELETE { ?s a ?c } WHERE { ?s a ?c }",
    "INSERT DATA { GRAPH :late { :a :b :c } } ; DELETE DATA { :a :b :c }",
    "COPY :books TO :copy ; DROP GRAPH :books",
    "CLEAR DEFAULT",
]


def test_updates(filled, local, canonical):
    twice = "DATA { GRAPH :one { :s :twice 1 } GRAPH :two { :s :twice 1 } }"
    filled.update(f"INSERT {twice}")
    with pytest.raises(RejectedError):
        filled.update("DELETE { ?s :twice ?n } INSERT { ?s :twice 2 } WHERE { ?s :twice ?n }")
    filled.update(f"DELETE {twice}")
    for update in UPDATES:
        filled.update(update), local.update(update)
        assert canonical(short(filled.export())) == canonical(short(local.export())), update
    filled.update("INSERT { ?s :said ?text } WHERE { ?s :r 2 }", params={"text": "} ; DROP ALL #\\u0022"})
    assert filled.query("SELECT ?t { ?s :said ?t }")["t"] == ["} ; DROP ALL #\\u0022"]


SMALL = (
    f"""{HEADER} :a :n 7 ; :l "x"@en, "y"^^:code ; :k :b . :b :n 9 . :g {{ :c :n 3 ; :l "z"@en }} :h {{ :e :n 4 }}"""
)


@pytest.mark.parametrize(
    "update",
    [
        "DELETE { ?s :n ?n } INSERT { ?s :n ?n ; :seen true } WHERE { ?s :k :b ; :n ?n }",
        "DELETE { GRAPH :g { ?s ?p ?o } } INSERT { GRAPH :h { ?s ?p ?o } } WHERE { GRAPH :g { ?s ?p ?o } }",
        "DELETE { :a :m ?old } INSERT { :a :m 8 } WHERE { OPTIONAL { :a :m ?old } }",
        "DELETE { :a :n ?n } INSERT { :a :n ?h ; :b ?b } WHERE { :a :n ?n BIND(?n / 2 AS ?h) BIND(?n > 5 AS ?b) }",
        "DELETE { :a :n 7 } INSERT { :a :n 8 } WHERE { FILTER NOT EXISTS { :a :k :b } }",
        "DELETE { :a :n 7 } INSERT { :a :n 8 } WHERE { FILTER EXISTS { :a :k :b } }",
        "DELETE { :a :k :b } WHERE { FILTER NOT EXISTS { :a :n 7 } }",
        "DELETE { GRAPH ?g { ?s ?p ?o } } USING :g WHERE { GRAPH ?g { ?s ?p ?o } }",
        'DELETE DATA { :a :l "x"@en, "y"^^:code . :c :l "z"@en }',
        "DELETE WHERE { GRAPH ?g { ?s :n ?n } }",
        "INSERT DATA { :a :m [ :v 1 ], [ :v 1 ] }",
        "INSERT { ?s :has [ :v ?n ] ; :k ?none } WHERE { ?s :n ?n OPTIONAL { ?s :none ?none } }",
        "INSERT { GRAPH :h { ?s :n ?n } } WHERE { GRAPH :g { ?s :n ?n } }",
        "INSERT { GRAPH :g { ?s :m 1 } GRAPH :h { ?s :m [] } } WHERE { ?s :k :b }",
        "INSERT { GRAPH ?g { ?s :m ?n } } WHERE { VALUES ?g { :g :h } GRAPH ?g { ?s :n ?n } }",
        "WITH :g DELETE { ?s :n ?n } INSERT { ?s :n ?m } WHERE { ?s :n ?n GRAPH :h { :e :n ?m } }",
        "WITH :g DELETE { ?s :n ?n } INSERT { ?s :m ?n } WHERE { ?s :n ?n }",
        "INSERT DATA { GRAPH :new { :a :b 1 } } ; CLEAR NAMED",
        "INSERT DATA { GRAPH :new { :a :b 1 } } ; MOVE :new TO :h",
        "COPY SILENT :none TO :h",
    ],
)
def test_updates_that_virtuoso_would_get_wrong(remote, canonical, update):
    local = KnowledgeGraph()
    for graph in (remote, local):
        graph.load(data=SMALL, format="trig")
        graph.update(update)
    assert canonical(remote.export()) == canonical(local.export())


def test_a_missing_graph_does_not_replace_another(remote):
    remote.load(data=SMALL, format="trig")
    for verb in ("COPY", "MOVE"):
        with pytest.raises(NotFoundError, match="none"):
            remote.update(f"{verb} :none TO :h")
    assert remote.query("SELECT ?n FROM :h { :e :n ?n }")["n"] == [4]


def test_an_update_that_fails_midway_on_virtuoso_says_so_and_loses_nothing(started, relay, monkeypatch):
    def refuse_deletes(exchange, forward):
        if exchange.text.startswith("DELETE"):
            exchange.status = 500
        else:
            forward()

    remote = KnowledgeGraph(endpoint=relay(started("virtuoso").url, refuse_deletes)[0])
    remote.prefix("", EX)
    remote.load(data=PEOPLE)
    monkeypatch.setattr(type(remote.endpoint.dialect), "rows_a_request", 40)
    with pytest.raises(KgError, match=r"operation 2 failed.* part of the update was applied"):
        remote.update("INSERT DATA { :a :b :c } ; DELETE { ?s :age ?n } INSERT { ?s :years ?n } WHERE { ?s :age ?n }")
    assert len(remote.query("SELECT * { ?s :age ?n ; :years ?n }")) == 70


def test_describe(filled, local):
    def plain(found):
        told = found.to_json()
        for group in told["links"]:
            group["values"] = sorted(
                (short(value["term"]), value["graphs"]) for value in group["values"] if value["term"][0] != "_"
            )
        return {**told, "triples": None}

    for iri in (":ada", ":notes", ":town", ":age", ":Author"):
        assert plain(filled.describe(iri, language="es")) == plain(local.describe(iri, language="es")), iri
    pages = [filled.describe(":town", limit=30, offset=at, property=":in").links[0] for at in (0, 30, 60, 90)]
    assert [(page.total, len(page.values)) for page in pages] == [(71, 30), (71, 30), (71, 11), (71, 0)]
    assert {value.label for page in pages for value in page.values} == {"Ada", *(f"P {n}" for n in range(70))}
    assert filled.hierarchy(":Person") == local.hierarchy(":Person")
    with pytest.raises(NotFoundError):
        filled.describe(":nobody")


def test_profile(filled, local):
    assert filled.profile().to_json() == local.profile().to_json()
    assert filled.graph_sizes() == local.graph_sizes()
    assert filled.vocabulary().properties == local.vocabulary().properties


SHAPES = f"""{HEADER}
:PersonShape sh:targetClass :Person ; sh:property [ sh:path :age ; sh:minCount 1 ; sh:maxInclusive 5 ],
    [ sh:path (:home :near :name) ; sh:in ("Zoo") ], [ sh:path [ sh:inversePath :owns ] ; sh:maxCount 0 ] .
"""


def test_validation_fetches_only_what_the_shapes_use(filled, local, engine, relay):
    def found(report):
        return sorted(report.frame().select("focus", "value", "component").rows(), key=repr)

    url, log = relay(engine.url)
    expected = found(local.validate(shapes_text=SHAPES))
    assert len(expected) == 13
    assert found(KnowledgeGraph(endpoint=url).validate(shapes_text=SHAPES)) == expected
    assert not any(b"wrote" in exchange.body or b"label" in exchange.body for exchange in log)
    closed = f"{HEADER} :S sh:targetNode :notes ; sh:closed true ."
    assert found(filled.validate(shapes_text=closed)) == found(local.validate(shapes_text=closed)) != []
    filled.load(data=SHAPES, graph=":shapes")
    assert found(filled.validate()) == found(filled.validate(shapes_graphs=[":shapes"])) == expected


def test_pull(filled, engine, canonical):
    store = KnowledgeGraph()
    store.prefix("", EX)
    store.pull(engine.url, ":ada", depth=0)
    assert canonical(store.export()) == canonical(filled.query("DESCRIBE :ada").serialize("nt"))
    assert store.pull(engine.url, ":ada", depth=0).added == 0
    store.pull(engine.url, ":charles", depth=1, graph=":near")
    assert set(store.query("SELECT ?s FROM :near { ?s ?p ?o }")["s"]) == {f"{EX}charles", f"{EX}notes"}
    store.pull(engine.url, ":town", graph=":near", replace=True)
    assert len(store.query("SELECT ?s FROM :near { ?s :in :town }")) == 71
    assert store.pull(engine.url, query="CONSTRUCT { ?s :years ?n } { ?s :age ?n }").added == 70
    with pytest.raises(NotFoundError):
        store.pull(engine.url, ":nobody")
    assert "secret" not in repr(store.log())


def test_commands(engine, cli, tmp_path):
    (tmp_path / "data.trig").write_text(DATA)
    (tmp_path / "shapes.ttl").write_text(SHAPES)
    at = "--endpoint", engine.url
    assert cli("load", "data.trig", *at, "--json").rows[0]["sent"] == 310
    assert cli("update", f"INSERT DATA {{ <{EX}a> <{EX}age> 1 }}", *at).exit_code == 0
    assert cli(*at, "query", f"SELECT (COUNT(*) AS ?n) {{ ?s <{EX}age> ?n0 }}", "--json").rows == [{"n": 71}]
    assert cli("export", *at).stdout.count("\n") == 311
    assert "Ada" in cli("describe", f"{EX}ada", *at).stdout
    assert "311 triples" in cli("profile", *at).stdout
    assert cli("validate", "--shapes", "shapes.ttl", *at).exit_code == 1
    assert not (tmp_path / ".kg").exists()
    assert cli("pull", engine.url, f"{EX}notes", "--depth", "0", "--json").rows[0]["added"] == 2
    assert cli("pattern", "add", f"{EX}coauthor", f"<{EX}wrote>/^<{EX}wrote>").exit_code == 0
    assert len(cli("query", f"SELECT * {{ ?a <{EX}coauthor> ?b }}", *at, "--json").rows) == 2


@pytest.mark.parametrize("before", [["load"], ["push", "first"], ["onto"], []])
def test_a_misplaced_address_is_repeated_without_its_password(cli, before):
    outcome = cli(*before, "http://me:secret@127.0.0.1/sparql")
    assert (outcome.exit_code, "me:***@127.0.0.1/sparql" in outcome.stderr) == (2, True)


def test_what_needs_a_store_says_so(cli, started, relay):
    url, log = relay(started("oxigraph").url)
    graph = KnowledgeGraph(endpoint=url)
    for attempt in (graph.themes, graph.reason, graph.log, graph.check, graph.guard_on, lambda: graph.search("ada")):
        with pytest.raises(InputError, match="kg pull"):
            attempt()
    with pytest.raises(InputError, match="no revisions"):
        graph.query("ASK {}", at=1)
    with pytest.raises(InputError, match="label index"):
        graph.query("ASK { ?s ol:matches 'ada' }")
    with pytest.raises(NotAllowedError):
        graph.query(f"ASK {{ SERVICE <{url}> {{ ?s ?p ?o }} }}")
    outcome = cli("search", "ada", "--endpoint", url)
    assert (outcome.exit_code, "kg pull" in outcome.stderr, log) == (2, True, [])


def test_the_server_answers_from_the_engine(filled, engine, client):
    http = client(filled)
    asked = {"query": f"SELECT ?s {{ ?s <{EX}wrote> ?o }}", "format": "csv"}
    first = http.get("/sparql", params=asked)
    assert first.text.count(EX) == 2 and "etag" not in first.headers
    assert http.post("/api/update", json={"update": "INSERT DATA { :x :wrote :y }"}).status_code == 200
    assert http.get("/sparql", params=asked).text.count(EX) == 3
    assert http.get("/api/describe", params={"iri": ":ada"}).json()["label"] == "Ada"
    assert http.get("/api/hierarchy", params={"iri": ":Person"}).json()["instances"] == 72
    assert http.post("/api/labels", json={"terms": [f"<{EX}ada>"]}).json() == {f"<{EX}ada>": "Ada"}
    assert "Park" in http.get("/resource", params={"iri": ":ada", "format": "nt"}).text
    for path in ("/api/search?words=ada", "/api/log", "/store?default"):
        answer = http.get(path)
        assert (answer.status_code, "kg pull" in answer.text, "secret" in answer.text) == (400, True, False), path
