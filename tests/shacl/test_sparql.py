"""SHACL-SPARQL beyond the W3C tests, and the shapes that go to pySHACL."""

import pytest

from kg.errors import InputError, LimitError
from kg.shacl import queries
from tests.shacl.test_engine import check, failing

PREFIX = "PREFIX : <http://example.org/> "
SCORES = ":a :score 1, 2, 3 . :b :score 5 . [] :score 7, 8 ."


def constraint(query, more=""):
    return f':S sh:targetSubjectsOf :score ; sh:sparql [ sh:select """{PREFIX}{query}""" ; {more} ] . {SCORES}'


@pytest.mark.parametrize(
    ("query", "results", "evaluations"),
    [
        ("SELECT $this ?value { $this :score ?value FILTER (?value > 2) }", 4, 1),
        ("SELECT $this { { SELECT $this (COUNT(*) AS ?n) { $this :score ?s } GROUP BY $this } FILTER (?n > 1) }", 2, 1),
        ("SELECT $this ?value { $this :score ?value } ORDER BY ?value LIMIT 1 OFFSET 1", 2, 1),
        ("SELECT $this { OPTIONAL { ?other :score 5 FILTER (?other != $this) } FILTER (!BOUND(?other)) }", 1, 1),
        ("SELECT ?value { $this :score ?value }", 6, 1),
        ("SELECT $this ?value { { SELECT $this ?value { $this :score ?value } LIMIT 1 } }", 3, 3),
        ("SELECT (SUM(?s) AS ?value) { $this :score ?s } HAVING (SUM(?s) > 5)", 2, 3),
    ],
)
def test_queries_are_batched_where_the_meaning_allows(query, results, evaluations, monkeypatch):
    calls, evaluate = [], queries.evaluate
    monkeypatch.setattr(queries, "evaluate", lambda *arguments: calls.append(1) or evaluate(*arguments))
    assert (len(check(constraint(query))), len(calls)) == (results, evaluations)


def test_messages_are_filled_in_and_chosen_by_language():
    query = "SELECT $this ?value { $this :score ?value FILTER (?value = 5) }"
    text = constraint(query, 'sh:message "{?value} is \\"bad\\""@en, "{$value} es malo"@es')
    assert [result.message for result in check(text)] == ['5 is "bad"']
    report = check(text, language="es-MX")
    assert [result.message for result in report] == ["5 es malo"]
    assert "@en" in report.render("turtle")


def test_sparql_targets_and_target_types():
    report = check(f"""{SCORES}
        :S sh:target [ a sh:SPARQLTarget ; sh:select "{PREFIX} SELECT ?this {{ ?this :score 5 }}" ] ; sh:class :C .
        :Scoring a sh:SPARQLTargetType ; sh:parameter [ sh:path :exactly ] ;
            sh:select "{PREFIX} SELECT ?this {{ ?this :score $exactly }}" .
        :T sh:target [ a :Scoring ; :exactly 1 ] ; sh:class :C .""")
    assert failing(report) == ["a", "b"]
    assert not report.notes


RULE = """
    :Ruled sh:targetClass :Box ; sh:rule [ a sh:TripleRule ; sh:subject sh:this ; sh:predicate :size ; sh:object 1 ] .
    :Native sh:targetClass :Box ; sh:property [ sh:path :size ; sh:minCount 1 ] .
    :box a :Box ; :amps "02"^^xsd:int ."""
FUNCTION = f"""
    :twice a sh:SPARQLFunction ; sh:parameter [ sh:path :x ] ; sh:select "SELECT (2 * $x AS ?y) {{}}" .
    :Doubled sh:targetClass :Box ; sh:sparql [ sh:select
        "{PREFIX} SELECT $this ?value {{ $this :amps ?value FILTER (:twice(?value) = 4) }}" ] ."""


def test_shapes_with_rules_or_functions_go_to_pyshacl_on_their_own():
    own = ':Ruled sh:property [ sh:path :size ; sh:minCount 1 ], [ sh:path :amps ; sh:in ( "02"^^xsd:int ) ] .'
    report = check(RULE + FUNCTION + own + "[] a :Box ; :amps '2'^^xsd:int ; :size 3 .")
    found = sorted((result.component.partition("#")[2], result.focus[0], result.value) for result in report)
    two, padded = (f'"{text}"^^<http://www.w3.org/2001/XMLSchema#int>' for text in ("2", "02"))
    assert found == [
        ("InConstraintComponent", "_", two),
        ("MinCountConstraintComponent", "<", None),
        ("SPARQLConstraintComponent", "<", padded),
        ("SPARQLConstraintComponent", "_", two),
    ]
    assert [note for note in report.notes if "pySHACL evaluated" in note] == list(report.notes)
    assert len(report.notes) == 2
    assert all("pySHACL" in report.render(format) for format in ("text", "turtle", "html", "junit"))


def test_rules_feed_other_shapes_only_with_inferred():
    report = check(RULE)
    assert (failing(report), "--inferred" in report.notes[0]) == (["box"], True)
    assert check(RULE, inferred=True).conforms


def test_pyshacl_can_be_stopped():
    with pytest.raises(LimitError):
        check(RULE + FUNCTION, timeout=0.01)


def test_no_query_reaches_pyshacl_with_a_service():
    rule = (
        f'sh:rule [ a sh:SPARQLRule ; sh:construct "{PREFIX} CONSTRUCT {{ $this :p 1 }} {{ SERVICE <urn:x> {{}} }}" ]'
    )
    with pytest.raises(InputError, match="SERVICE"):
        check(f":S sh:targetNode :a ; {rule} .", inferred=True)
