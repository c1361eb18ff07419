import random

import pytest

from kg import InputError
from kg.reason import classify
from kg.store.snapshot import Snapshot
from kg.store.terms import OBO, RDFS

EX = "http://example.org/"


def test_ancestors_with_and_without_the_classes_between(library, cli, files):
    def edges(module):
        return set(module.quads.filter(p=RDFS.subClassOf).select("s", "o").rows())

    assert edges(library.onto_extract(["bone"])) == {(OBO.BODY_7, OBO.BODY_2), (OBO.BODY_2, OBO.BODY_1)}
    assert edges(library.onto_extract(["bone", "obo:BODY_1"], intermediates=False)) == {(OBO.BODY_7, OBO.BODY_1)}
    printed = cli("onto", "extract", "GB", "--data", files[0], "--format", "obo").stdout
    assert "name: gallbladder" in printed and "liver" not in printed


def test_every_unusable_name_is_reported(library):
    with pytest.raises(InputError) as caught:
        library.onto_extract(["calculus", "obo:BODY_5", "obo:BODY_99"])
    assert [line.split(" is ")[1][:9] for line in str(caught.value).split("\n")] == [
        "a name of",
        "obsolete",
        "in none o",
    ]


def test_an_ontology_that_calls_rdf_type_an_annotation_keeps_its_class_assertions(shelve):
    declared = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> a owl:AnnotationProperty ."
    knowledge = shelve(f":o a owl:Ontology . {declared} :A a owl:Class . :i a :A, owl:NamedIndividual .")
    assert "ClassAssertion" in knowledge.onto_extract(EX + "A", method="bottom").serialize("ofn")


def functional(shelve, axioms):
    knowledge = shelve()
    declared = " ".join(f"Declaration(Class(:{name}))" for name in "ABCDEFGHIJKLMN")
    declared += " ".join(f"Declaration(ObjectProperty(:{name}))" for name in "rst")
    knowledge.onto_add(data=f"Prefix(:=<{EX}>) Ontology(<{EX}o> {declared} Declaration(DataProperty(:d)) {axioms})")
    return knowledge


@pytest.mark.parametrize(
    ("axiom", "bottom", "top"),
    [
        ("SubClassOf(:A :C)", True, False),
        ("SubClassOf(:C :A)", False, True),
        ("DisjointClasses(:A :C)", False, True),
        ("DisjointClasses(:A :B)", True, True),
        ("SubClassOf(:A ObjectAllValuesFrom(:r :B))", False, True),
        ("SubClassOf(:A ObjectMaxCardinality(1 :r :B))", False, True),
        ("SubClassOf(:A ObjectMinCardinality(2 :r :C))", True, True),
        ("SubClassOf(:A ObjectSomeValuesFrom(:r :C))", True, False),
        ("SubClassOf(ObjectComplementOf(:C) :A)", True, False),
        ("SubClassOf(ObjectUnionOf(:A :C) :B)", True, True),
        ("SubClassOf(DataSomeValuesFrom(:d xsd:integer) :A)", False, True),
        ("EquivalentClasses(:C ObjectIntersectionOf(:A :D))", False, True),
        ("EquivalentClasses(:C ObjectIntersectionOf(:A :B))", True, True),
        ("ObjectPropertyRange(:r :A)", False, True),
        ("FunctionalObjectProperty(:r)", False, True),
        ("ClassAssertion(:C :i)", True, False),
    ],
)
def test_locality_of_single_axioms(shelve, axiom, bottom, top):
    knowledge, kind = functional(shelve, axiom), axiom.partition("(")[0]
    modules = (knowledge.onto_extract([EX + "A", EX + "B"], method=method) for method in ("bottom", "top"))
    assert [f"\n{kind}(" in module.serialize("ofn") for module in modules] == [bottom, top]


@pytest.mark.parametrize("seed", range(5))
def test_modules_keep_every_subsumption_between_their_terms(shelve, seed):
    chance = random.Random(seed)

    def name():
        return ":" + chance.choice("ABCDEFGHIJKLMN")

    def expression():
        some = f"ObjectSomeValuesFrom(:{chance.choice('rst')} {name()})"
        return chance.choice([name(), name(), name(), some, f"ObjectIntersectionOf({name()} {some})"])

    axioms = " ".join(f"SubClassOf({expression()} {expression()})" for _ in range(26))
    knowledge = functional(shelve, f"{axioms} SubObjectPropertyOf(:r :s) TransitiveObjectProperty(:s)")
    seeds = {f"<{EX}{letter}>" for letter in chance.sample("ABCDEFGHIJKLMN", 6)}

    def entailed(quads):
        return {pair for pair in classify(Snapshot.of(quads)).subsumptions().rows() if seeds.issuperset(pair)}

    whole = knowledge.snapshot().decode(knowledge.snapshot().match(g=f"<{EX}o>"))
    modules = {method: knowledge.onto_extract(seeds, method=method).quads for method in ("bottom", "top", "star")}
    assert all(entailed(quads) == entailed(whole) for quads in modules.values())
    assert modules["star"].height <= min(modules["bottom"].height, modules["top"].height)
