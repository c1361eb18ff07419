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
