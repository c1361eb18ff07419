"""The OWL 2 RL rule tests, the RDFS entailment tests and LUBM."""

import csv

import pytest

from benchmarks.accuracy import reason as suites
from kg import KnowledgeGraph


def test_owl_rl_rule_tests(unpack):
    outcomes = dict(suites.rule_tests(unpack("conformance/owl2rl-rules.tar.gz"), "owl2rl"))
    assert len(outcomes) == 273
    assert sum("-dat-" not in name for name in outcomes) == 116
    assert {name for name, passed in outcomes.items() if not passed} == suites.RL_FAILURES.keys()
    assert all("-dat-" in name for name in suites.RL_FAILURES)


def test_rdfs_entailment_tests(unpack):
    outcomes = dict(suites.entailment_tests(unpack("conformance/rdf-mt.tar.gz")))
    assert len(outcomes) == 48
    assert {name for name, passed in outcomes.items() if not passed} == suites.RDFS_FAILURES.keys()


@pytest.fixture(scope="module")
def university(data, unpack):
    folder = unpack("graphs/lubm-queries-answers.tar.gz")
    graph = KnowledgeGraph()
    graph.load(data / "graphs/lubm1.ttl.gz", folder / "ontology/univ-bench.ttl")
    graph.reason()
    return graph, folder


@pytest.mark.parametrize("number", range(1, 15))
def test_lubm_answers_are_exact(university, number):
    graph, folder = university
    with (folder / f"answers/answers_query{number}.csv").open() as file:
        _, *expected = csv.reader(file)
    found = graph.query(folder / f"queries/q{number}.rq")
    assert sorted(list(map(str, row)) for row in found) == sorted(filter(None, expected))


def test_the_check_agrees_with_the_w3c_consistency_tests(data):
    suite = KnowledgeGraph()
    suite.load(data / "conformance/owl2-all.rdf.gz")
    cases = suite.query("""
        PREFIX test: <http://www.w3.org/2007/OWL/testOntology#>
        SELECT ?name ?text ?broken {
            ?case test:identifier ?name ; test:status test:Approved ; test:rdfXmlPremiseOntology ?text ; a ?kind .
            VALUES (?kind ?broken) { (test:ConsistencyTest false) (test:InconsistencyTest true) }
            FILTER (EXISTS { ?case test:profile test:RL } || EXISTS { ?case test:profile test:EL }
                || STR(?name) IN ("WebOnt-miscellaneous-202", "WebOnt-miscellaneous-203"))
        }""")
    assert len(cases) == 87
    for name, text, broken in cases:
        knowledge = KnowledgeGraph(history=False)
        knowledge.load(data=str(text), format="rdf", base="http://example.org/")
        report = knowledge.check()
        assert (report.verdict == "inconsistent") == broken, name
        assert all(finding["axioms"] for finding in report.to_json(5)["findings"]), name
