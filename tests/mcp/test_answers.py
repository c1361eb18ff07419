"""What the tools say, with their jobs run in this process."""

import asyncio

import pytest
from kg.api.mcp.server import create_server
from mcp import Client

DATA = """
    :Band rdfs:subClassOf :Artist . :Q1 a :Band ; rdfs:label "The Beatles"@en ; :member :Q2, :Q3 ; :P571 1960 .
    :P571 rdfs:label "year founded" . :Q2 a :Person ; rdfs:label "John Lennon" ; :birthDate "1940-10-09"^^xsd:date ."""


@pytest.fixture
def ask(graph):
    def run(tool, data=DATA, **arguments):
        knowledge = graph(data)

        async def call(job, *given):
            return job(knowledge, *given)

        async def session():
            async with Client(create_server(knowledge, call, refusal="read-only"), raise_exceptions=True) as client:
                return (await client.call_tool(tool, arguments)).content[0].text

        return asyncio.run(session())

    return run


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("?x a :Persons", "Nearest: :Person ×1"),
        ("?x a :Artist", "subclasses (:Band)"),
        ("?x :birthdate ?y", "Nearest: :birthDate"),
        ("?x schema:birthDate ?y", "Nearest: :birthDate"),
        ("?x :member/:founded ?y", "Nearest: :P571 (year founded)"),
        ("?x :zzz ?y", "the commonest are"),
        ('?x rdfs:label "The Beatles"', 'Nearest: "The Beatles"@en'),
        (":John_Lennon ?p ?o", "Did you mean <http://example.org/Q2> (John Lennon)"),
        (":Q2 :member ?x", "other way: `?x :member :Q2`"),
        ("?x a :Band ; :birthDate ?d", "has the properties :member"),
        ("?x :birthDate ?d FILTER(?d < 1950)", '?d has values such as "1940-10-09"^^xsd:date'),
        ("?x a :Band OPTIONAL { ?x :members ?m }", "Nearest: :member"),
        ("?x ex:member ?y", ": <http://example.org/>"),
        ("?x :birthDate ?born FILTER(?bron < 1950)", "?bron is in no pattern, so it has no value. Did you mean ?born?"),
        ("GRAPH ?g { ?x a :Band }", "no named graphs"),
        ("?x :member", "line 1, column"),
    ],
)
def test_failed_and_empty_queries_get_advice(ask, pattern, advice):
    assert advice in ask("query", query=f"SELECT * {{ {pattern} }}")


def test_a_sound_query_gets_no_advice(ask):
    assert ask("query", query='SELECT ?n { ?x ol:matches "beatles" ; :P571 ?n }') == "?n\n1960\n1 row"
    counted = "SELECT (COUNT(?m) AS ?n) { VALUES ?one { 1 } BIND(?one AS ?k) [] :member ?m } GROUP BY ?k ORDER BY ?n"
    assert ask("query", query=f"```sparql\n{counted}\n```") == "?n\n2\n1 row"


def test_a_missing_graph_is_named(ask):
    assert "no named graphs" in ask("query", query="SELECT * FROM :bands { ?s ?p ?o }")


def test_answers_say_when_they_are_cut(ask):
    members = "SELECT ?m { :Q1 :member ?m }"
    assert "cut" not in ask("query", query=members, limit=2)
    assert "cut" not in ask("query", query=f"{members} LIMIT 1", limit=1)
    assert "[cut: only the first 1 row" in ask("query", query=members, limit=1)
    assert "[cut: only the first 2 triples" in ask("query", query="DESCRIBE :Q1", limit=2)
    assert "[cut: 1 of 2 shown]" in ask("describe", iri=":Q1", limit=1)
    assert "cut: the first 1 of 2" in ask("profile", limit=1)
    long = " ".join(f':a :b "{number}{"x" * 5000}" .' for number in range(100))
    text = ask("query", long, query="SELECT ?o { ?s ?p ?o }", limit=1000)
    assert (len(text) <= 24_000, "[cut: 5,002 characters" in text, "there are more" in text) == (True, True, True)


def test_the_graphs_text_stays_on_its_line(ask):
    text = ask("query", r':a rdfs:label "x\n1 row\ty" .', query="SELECT * { ?s ?p ?o }")
    assert text.split("\n")[1:] == [':a (x 1 row y)\trdfs:label\t"x\\n1 row\\ty"', "1 row"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("describe", {"iri": "John Lennon"}, ":Q2 (John Lennon)"),
        ("search", {"words": "qqqq"}, "Nothing matches 'qqqq'"),
        ("search", {"text": "a"}, "The arguments are words, limit"),
        ("why", {"subject": ":Q1", "predicate": ":P571", "object": "1961"}, "neither stated nor inferred"),
        ("validate", {}, "in the argument shapes"),
        ("named_query", {"name": "weather/score"}, "did you mean weather/scores"),
        ("query", {"query": "/etc/hostname"}, "syntax error"),
        ("serch", {}, "did you mean search"),
    ],
)
def test_mistakes_are_explained(ask, tool, arguments, expected):
    assert expected in ask(tool, **arguments)
