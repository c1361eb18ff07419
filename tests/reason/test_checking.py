import shutil
from importlib.util import find_spec

import pytest

from benchmarks.accuracy.reason import hermit_differences, owlrl_differences
from kg import InputError
from kg.reason import classify
from kg.store.formats import read_snapshot
from kg.store.terms import OWL, Namespace

EX = Namespace("http://example.org/")
needs_hermit = pytest.mark.skipif(
    not (shutil.which("java") and find_spec("owlready2")), reason="needs Java and owlready2"
)

LIVER = """
:LiverDisease owl:equivalentClass [ owl:intersectionOf (:Disease [ owl:onProperty :in ; owl:someValuesFrom :Liver ]) ] .
:Hepatitis rdfs:subClassOf :Disease, [ owl:onProperty :in ; owl:someValuesFrom :Lobe ] .
:Lobe rdfs:subClassOf [ owl:onProperty :partOf ; owl:someValuesFrom :Liver ] .
:in owl:propertyChainAxiom (:in :partOf) .
"""
VEGAN = """
:Plant owl:disjointWith :Meat . :Vegan rdfs:subClassOf [ owl:onProperty :eats ; owl:allValuesFrom :Plant ] .
:Odd rdfs:subClassOf :Vegan, [ owl:onProperty :eats ; owl:someValuesFrom :Meat ] . :Odder rdfs:subClassOf :Odd .
:Meat rdfs:subClassOf :Food .
"""


def test_a_disease_in_part_of_the_liver_is_a_liver_disease(graph):
    knowledge = graph(LIVER)
    assert classify(knowledge.snapshot()).direct().rows() == [
        (EX.Hepatitis, EX.LiverDisease),
        (EX.LiverDisease, EX.Disease),
    ]
    proof = str(knowledge.why(":Hepatitis", "rdfs:subClassOf", ":LiverDisease"))
    assert ":in owl:propertyChainAxiom (:in :partOf)" in proof
    assert "_:" not in proof
    assert knowledge.save_classification(knowledge.check()).added == 2
    assert knowledge.query("ASK { :Hepatitis rdfs:subClassOf :LiverDisease }")


def test_five_hundred_descendants_have_one_root_cause(graph):
    below = "".join(f":D{at} rdfs:subClassOf {f':D{at // 2}' if at else ':Both'} . " for at in range(500))
    report = graph(f":A owl:disjointWith :B . :Both rdfs:subClassOf :A, :B . {below}").check()
    (finding,) = report.findings
    assert (report.verdict, finding.subjects, len(finding.consequences)) == ("incoherent", (EX.Both,), 500)
    assert sorted(axiom.text for axiom in finding.axioms) == [
        ":A owl:disjointWith :B",
        ":Both rdfs:subClassOf :A",
        ":Both rdfs:subClassOf :B",
    ]


def test_causes_through_restrictions_and_equivalents(graph):
    report = graph("""
        [] a owl:AllDisjointClasses ; owl:members (:A :B :C) . :p rdfs:range :A .
        :X rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :C ] ; owl:equivalentClass :Y .
        :Z rdfs:subClassOf [ owl:onProperty :q ; owl:someValuesFrom :X ] . :z a :Z .
        :W rdfs:subClassOf :B, [ owl:complementOf :B ] .
    """).check()
    assert [(one.kind, one.subjects, one.consequences) for one in report] == [
        ("unsatisfiable", (EX.X, EX.Y), (EX.Z,)),
        ("unsatisfiable", (EX.W,), ()),
        ("inconsistency", (EX.z,), ()),
    ]
    assert "owl:AllDisjointClasses (:A :B :C)" in str(report)


@pytest.mark.parametrize(
    ("turtle", "rule", "subjects"),
    [
        (":A owl:disjointWith :B . :B owl:disjointWith :A . :x a :A, :B . :y a :A, :B .", "cax-dw", 2),
        (":A owl:disjointWith :B . :x a :A ; owl:sameAs :y . :y a :B .", "cax-dw", 1),
        (":x owl:differentFrom :y . :p a owl:FunctionalProperty . :a :p :x, :y .", "eq-diff1", 1),
        (":age a owl:FunctionalProperty . :x :age 30, 31 . :y :age 30, 30.0 .", "dt-diff-fp", 1),
        (':age rdfs:range xsd:nonNegativeInteger . :x :age -1 . :y :age 2.0, "3"^^xsd:byte .', "dt-not-type", 1),
        (':x :age "old"^^xsd:integer .', "dt-ill-typed", 1),
        (":p owl:propertyDisjointWith :q . :x :p 1 ; :q 1.0 . :y :p 1 ; :q 2 .", "prp-pdw", 1),
    ],
)
def test_one_finding_for_each_broken_axiom(graph, turtle, rule, subjects):
    (finding,) = graph(turtle).check().findings
    assert (finding.kind, finding.rule, len(finding.subjects)) == ("inconsistency", rule, subjects)
    assert finding.axioms


def test_what_was_left_unused_is_reported(graph):
    report = graph(
        VEGAN
        + """:o a owl:Ontology ; owl:imports :other . :A rdfs:subClassOf [ owl:unionOf (:B :C) ] .
        [ owl:unionOf (:B :C) ] rdfs:subClassOf :D ."""
    ).check()
    assert report.verdict == "no problem found"
    assert (report.unused.axioms, report.unused.imports) == ({"allValuesFrom": 1, "unionOf": 1}, (f"{EX}other",))


def test_exit_codes(cli, tmp_path):
    (tmp_path / "bad.ttl").write_text(f"{EX.x} a {OWL.Nothing} .")
    (tmp_path / "good.ttl").write_text(f"{EX.x} a {EX.A} .")
    bad = cli("check", "--data", "bad.ttl", "--json")
    assert (bad.exit_code, bad.rows[0]["subjects"]) == (1, [EX.x])
    assert cli("check", "--data", "good.ttl").exit_code == 0
    assert not (tmp_path / ".kg").exists()


def test_without_java_the_error_says_what_to_install(graph, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(InputError, match="needs Java"):
        graph(VEGAN).check(dl=True)


@needs_hermit
def test_hermit_finds_and_explains_what_el_cannot_see(graph):
    report = graph(VEGAN).check(dl=True)
    (finding,) = report.findings
    assert (finding.rule, finding.subjects, finding.consequences) == ("dl", (EX.Odd,), (EX.Odder,))
    assert {
        axiom.text.replace(":Meat owl:disjointWith :Plant", ":Plant owl:disjointWith :Meat") for axiom in finding.axioms
    } == {
        ":Plant owl:disjointWith :Meat",
        ":Vegan rdfs:subClassOf (:eats only :Plant)",
        ":Odd rdfs:subClassOf :Vegan",
        ":Odd rdfs:subClassOf (:eats some :Meat)",
    }


@needs_hermit
def test_only_a_finished_run_says_consistent(graph):
    knowledge = graph(LIVER)
    knowledge.update("INSERT DATA { :Either owl:unionOf (:Liver :Lobe) }")  # as OWL 1 defines a class
    assert knowledge.check(dl=True).verdict == "consistent"
    late = knowledge.check(dl=True, timeout=0.001)
    assert (late.verdict, late.ok) == ("unknown", False)
    assert graph(VEGAN + ":x a :Odd .").check(dl=True).verdict == "inconsistent"


@needs_hermit
@pytest.mark.parametrize("name", ["duo", "ogms"])
def test_classification_agrees_with_hermit(unpack, name):
    found, missed, extra = hermit_differences(read_snapshot(unpack("ontologies/obo-27.tar.gz") / f"{name}.owl"))
    assert (found > 900, missed, extra) == (True, 0, 0)


@pytest.mark.parametrize("name", ["trans", "cob", "caro", "bfo"])
def test_closure_agrees_with_owlrl_on_obo_ontologies(unpack, name):
    found, missed, extra = owlrl_differences(read_snapshot(unpack("ontologies/obo-27.tar.gz") / f"{name}.owl"))
    assert (found > 50, missed, extra) == (True, set(), set())
