import random

import pytest

from kg import KnowledgeGraph
from kg.authoring.diff import diff
from kg.store.formats.owl.mapping import Mapper
from kg.store.formats.owl.structure import Node


def some(filler):
    return f"[ a owl:Restriction ; owl:onProperty :p ; owl:someValuesFrom {filler} ]"


def noted(target, note, p="rdfs:subClassOf"):
    return f"""[] a owl:Axiom ; owl:annotatedSource :A ; owl:annotatedProperty {p} ; owl:annotatedTarget {target} ;
        rdfs:comment "{note}" ."""


@pytest.fixture
def changes(write):
    return lambda old, new: [
        f"{one.change} {one}" for one in KnowledgeGraph().onto_diff(write("a.ttl", old), write("b.ttl", new))
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (":A owl:unionOf (:B :C) .", ":A owl:unionOf (:C :B) ."),
        (":A owl:disjointWith :B .", ":B owl:disjointWith :A ."),
        (f":A owl:equivalentClass {some(':B')} .", f"{some(':B')} owl:equivalentClass :A ."),
        (
            "[] a owl:AllDisjointClasses ; owl:members (:A :B :C) .",
            "[] a owl:AllDisjointClasses ; owl:members (:C :A :B) .",
        ),
        (
            f":A rdfs:subClassOf {some(':B')} . {noted(some(':B'), 'x')}",
            f":A rdfs:subClassOf _:r . _:r a owl:Restriction; owl:onProperty :p; owl:someValuesFrom :B ."
            f" {noted('_:r', 'x')}",
        ),
        ("_:a :p _:b . _:b :p _:a ; :q 1 .", "_:y :q 1 ; :p _:x . _:x :p _:y ."),
        (":A :p [ owl:cardinality 1 ] .", ':A :p [ owl:cardinality "1"^^xsd:nonNegativeInteger ] .'),
        (":S sh:in (1 2) .", ":S sh:in (2 1) ."),
    ],
)
def test_is_blind_to_labels_and_meaningless_order(changes, old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        (
            f":A rdfs:subClassOf :Z, {some(':B')} . {noted(some(':B'), 'x')}",
            f":A rdfs:subClassOf :Z, {some(':C')} . {noted(some(':C'), 'x')}",
            "changed subclass of :p some :B → :p some :C",
        ),
        (
            f":A rdfs:subClassOf :B . {noted(':B', 'x')}",
            f":A rdfs:subClassOf :B . {noted(':B', 'y')}",
            'changed annotations of subclass of :B: {comment "x"} → {comment "y"}',
        ),
        (
            ":r owl:propertyChainAxiom (:p :q) .",
            ":r owl:propertyChainAxiom (:q :p) .",
            "changed follows from the chain (:p, :q) → (:q, :p)",
        ),
        (":A :p 1.50 .", ":A :p 1.5 .", "changed :p 1.50 → 1.5"),
        (
            f"{some(':B')} rdfs:subClassOf :C .",
            f"{some(':B')} rdfs:subClassOf :D .",
            "changed axiom :p some :B subclass of :C → :p some :B subclass of :D",
        ),
        ("", "[] a owl:AllDisjointClasses ; owl:members (:C :A :B) .", "added axiom disjoint classes: :A, :B, :C"),
        (":A :p [] .", "", "removed :p []"),
    ],
)
def test_one_edit_is_one_change(changes, old, new, change):
    assert changes(old, new) == [change]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_:a :p _:b . _:b :p _:a ; :q 1 .", "_:a :p _:b . _:b :p _:a ; :q 2 ."),
        (":A :p _:x . :B :p _:x . _:x :q 1 .", ":A :p [ :q 1 ] . :B :p [ :q 1 ] ."),
        (f":A rdfs:subClassOf :B . {noted(':B', 'x')}", noted(":B", "x")),
        (":A :p (1 (2 3)) .", ":A :p (1 (3 2)) ."),
        (":A :p _:l . _:l rdf:first 1 ; rdf:rest () ; :q 1 .", ":A :p _:l . _:l rdf:first 1 ; rdf:rest () ; :q 2 ."),
        ("(1 2) :p 1 .", "(2 1) :p 1 ."),
    ],
)
def test_misses_no_change(changes, old, new):
    assert changes(old, new)


def expression(chance, depth=3):
    if not depth or chance.random() < 0.3:
        return f"<urn:c{chance.randrange(3)}>"
    name = chance.choice(["IntersectionOf", "UnionOf", "SomeValuesFrom", "AllValuesFrom", "ComplementOf"])
    count = 2 if name in ("IntersectionOf", "UnionOf") else 1
    return Node(
        f"Object{name}", ["<urn:p>"] * name.endswith("From") + [expression(chance, depth - 1) for _ in range(count)]
    )


def meaning(item):
    if isinstance(item, str):
        return item
    return item.name, (frozenset if item.name.endswith("Of") else tuple)(map(meaning, item.arguments))


def shuffled(item, chance):
    if isinstance(item, str):
        return item
    arguments = [shuffled(one, chance) for one in item.arguments]
    return Node(item.name, chance.sample(arguments, len(arguments)) if item.name.endswith("Of") else arguments)


def test_finds_the_terms_whose_axioms_differ_as_trees():
    chance, sides = random.Random(7), (Mapper("_:a"), Mapper("_:b"))
    expected = set()
    for number in range(400):
        old = expression(chance)
        new = shuffled(old, chance) if number % 2 else expression(chance)
        notes = [[Node("Annotation", ["<urn:note>", f'"{chance.random() < 0.9}"'])] * (number % 3 == 0) for _ in sides]
        if meaning(old) != meaning(new) or notes[0] != notes[1]:
            expected.add(f"urn:t{number}")
        for mapper, tree, note in zip(sides, (old, new), notes, strict=True):
            mapper.add(Node("SubClassOf", [f"<urn:t{number}>", tree], note))
    found = diff(*(mapper.frame() for mapper in sides))
    assert {change.term for change in found} == expected
    assert all(change.old != change.new for change in found)


def test_command_names_terms_and_sets_the_exit_code(cli, write):
    write("a.ttl", ':A a owl:Class ; rdfs:label "one" . :B a owl:Class . :C a owl:Class .')
    write(
        "b.ttl",
        ':A a owl:Class ; rdfs:label "one" ; owl:deprecated true .'
        ' :D a owl:Class ; rdfs:label "<b>*x*" . :C a owl:Class .',
    )
    result = cli("onto", "diff", "a.ttl", "b.ttl")
    assert result.exit_code == 1
    assert "obsoleted class 'one' (:A)" in result.stdout
    assert "deleted class :B" in result.stdout
    assert r"\<b\>\*x\*" in cli("onto", "diff", "a.ttl", "b.ttl", "--markdown").stdout
    assert cli("export", "--data", "a.ttl", "-o", "a.ofn").exit_code == 0
    assert cli("onto", "diff", "a.ttl", "a.ofn").exit_code == 0
    write("bad.ttl", ":A :b")
    assert "bad.ttl, line 11" in cli("onto", "diff", "a.ttl", "bad.ttl").stderr


def test_the_two_spellings_of_different_individuals_are_one(changes):
    assert not changes(*(f"[] a owl:AllDifferent ; owl:{name} (:a :b :c) ." for name in ("members", "distinctMembers")))
