"""Seeded random ontologies: against owlrl, against starting again, and replaying every proof."""

import random

import pytest

from benchmarks.accuracy.reason import owlrl_differences
from kg import KnowledgeGraph
from kg.reason import classify, closure, equality
from kg.reason.explaining import Explainer
from kg.store.columns import quad_frame
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, OWL, RDF, RDFS, XSD, Namespace, literal

EX = Namespace("http://example.org/")
CLASSES, PROPERTIES, THINGS = (
    [EX[f"{stem}{at}"] for at in range(count)] for stem, count in (("C", 6), ("p", 4), ("x", 9))
)
ONE = literal("1", XSD.nonNegativeInteger)
RULES = {
    "plain": "CONSTRUCT { ?a ex:p3 ?c } { ?a ex:p0 ?b . ?c ex:p1 ?b }",
    "filtered": "CONSTRUCT { ?a a ex:C5 ; ex:note [ ex:of ?n ] } { ?a ex:p2 ?b FILTER(?a != ?b) BIND(STR(?b) AS ?n) }",
    "path": "CONSTRUCT { ?a ex:reaches ?b } { ?a ex:p0/ex:p1+ ?b }",
}


def assertion(draw):
    x, y = draw.choices(THINGS, k=2)
    kind = draw.random()
    if kind < 0.35:
        return [(x, RDF.type, draw.choice(CLASSES))]
    return [(x, OWL.sameAs if kind > 0.95 else draw.choice(PROPERTIES), y)]


def axiom(draw):
    c, d, e = draw.sample(CLASSES, 3)
    p, q, r = draw.sample(PROPERTIES, 3)
    node, first, second = (f"_:n{draw.getrandbits(40)}" for _ in range(3))

    def listed(owner, construct, one, other):
        cells = [(first, RDF.first, one), (first, RDF.rest, second), (second, RDF.first, other)]
        return [(owner, construct, first), *cells, (second, RDF.rest, RDF.nil)]

    def restriction(*said):
        link = draw.choice([(c, RDFS.subClassOf, node), (node, RDFS.subClassOf, c), (c, OWL.equivalentClass, node)])
        return [link, (node, OWL.onProperty, p), *((node, *pair) for pair in said)]

    kinds = [OWL.TransitiveProperty, OWL.SymmetricProperty, OWL.FunctionalProperty, OWL.InverseFunctionalProperty]
    return draw.choice(
        [
            [(c, RDFS.subClassOf, d)],
            [(c, draw.choice([RDFS.subClassOf, OWL.equivalentClass, OWL.sameAs]), d)],
            [(p, draw.choice([RDFS.subPropertyOf, OWL.inverseOf, OWL.equivalentProperty, OWL.sameAs]), q)],
            [(p, draw.choice([RDFS.domain, RDFS.range]), c)],
            [(p, RDF.type, draw.choice(kinds))],
            [(c, RDF.type, OWL.Class), (p, RDF.type, OWL.ObjectProperty)],
            restriction((OWL.someValuesFrom, d)),
            restriction((OWL.allValuesFrom, d)),
            restriction((OWL.hasValue, draw.choice(THINGS))),
            restriction((OWL.maxCardinality, ONE)),
            restriction((OWL.maxQualifiedCardinality, ONE), (OWL.onClass, d)),
            listed(c, draw.choice([OWL.intersectionOf, OWL.unionOf]), d, e),
            listed(c, OWL.oneOf, *draw.sample(THINGS, 2)),
            listed(p, OWL.propertyChainAxiom, q, r),
            listed(c, OWL.hasKey, p, q),
        ]
    )


def triples(draw, axioms=7, assertions=12):
    parts = [axiom(draw) for _ in range(axioms)] + [assertion(draw) for _ in range(assertions)]
    return [triple for part in parts for triple in part]


def inferences(view):
    return set(view.decode(view.match(g=INFERRED).drop("g")).rows())


@pytest.mark.parametrize("seed", range(10))
def test_closure_agrees_with_owlrl(seed):
    found = triples(random.Random(seed))
    _, missed, extra = owlrl_differences(Snapshot.of(quad_frame(found)))
    assert (missed, extra) == (set(), set())


@pytest.mark.parametrize("seed", range(8))
def test_incremental_equals_from_scratch(seed, tmp_path):
    draw = random.Random(seed)
    profile = "rdfs" if seed % 6 == 5 else "owl-rl"
    graph = KnowledgeGraph(tmp_path)
    with graph.transaction() as transaction:
        transaction.bind({"ex": str(EX)})
        transaction.add(quad_frame(triples(draw, 4, 6)))
    if seed % 7 == 0:
        for name, rule in RULES.items():
            graph.rule_add(name, rule)
    graph.reason(profile)
    for _ in range(10):
        if draw.random() < 0.3:
            graph = KnowledgeGraph(tmp_path)  # goes on from what is on disk
        with graph.transaction() as transaction:
            kind, name = draw.random(), draw.choice(["", EX.g])
            known = sorted(inferences(graph.view()))
            if kind < 0.2:
                quads = transaction.snapshot.visible().quads()
                transaction.remove(quads[draw.randrange(quads.height)])
            elif kind < 0.35 and known:
                transaction.add(quad_frame([draw.choice(known)], name))
            else:
                transaction.add(quad_frame(axiom(draw) if kind < 0.6 else assertion(draw) + assertion(draw), name))
        snapshot, view = graph.snapshot(), graph.view()
        fresh = Snapshot.of(snapshot.decode(snapshot.quads()))
        assert inferences(view) == inferences(closure(fresh, profile).view())
        assert set(view.decode(view.without([INFERRED]).quads()).rows()) == set(fresh.decode(fresh.quads()).rows())


def test_inserts_do_not_start_again(graph, monkeypatch):
    knowledge = graph(":Cat rdfs:subClassOf :Animal . :tom a :Cat .")
    knowledge.reason()
    monkeypatch.setattr("kg.reason.inferences.Closure.of", None)
    knowledge.update("INSERT DATA { :kit a :Cat }")
    assert knowledge.query("ASK { :kit a :Animal }")


@pytest.mark.parametrize("seed", range(6))
def test_every_proof_replays(seed):
    asserted = triples(random.Random(100 + seed), 6, 8)
    found = closure(Snapshot.of(quad_frame(asserted)))
    explainer = Explainer(found)
    proofs = [explainer.why(triple) for triple in sorted(inferences(found.view()))]
    assert proofs
    assert all(proofs)
    for step in {step for proof in proofs for step in proof.steps()}:
        if step.rule == "asserted":
            assert step.triple in asserted
            assert step.graphs == ("",)
        else:
            premises = [premise.triple for premise in step.premises]
            assert step.triple not in premises
            facts = closure(Snapshot.of(quad_frame(premises))).facts
            assert facts.origin(*map(facts.names.id, step.triple)), str(step)


@pytest.mark.parametrize("seed", range(6))
def test_classification_proofs_replay(seed):
    asserted = triples(random.Random(200 + seed), 14, 0)
    found = classify(Snapshot.of(quad_frame(asserted)))
    assert found.subsumptions().height
    for below, above in found.subsumptions().rows():
        leaves = [leaf.triple for leaf in found.why(below, above).asserted()]
        assert set(leaves) <= set(asserted)
        declared = [(name, RDF.type, OWL.Class) for name in (below, above)]
        assert (below, above) in classify(Snapshot.of(quad_frame(leaves + declared))).subsumptions().rows()


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_answers_as_if_spelt_out(seed, monkeypatch):
    draw = random.Random(seed)
    names = [*draw.sample(THINGS, 2), *(EX[f"alias{at}"] for at in range(9))]
    given = [triple for triple in triples(draw, 3, 14) if triple[1] != OWL.sameAs]
    given += [(one, OWL.sameAs, draw.choice(names[:at])) for at, one in enumerate(names) if at]
    queries = [
        "SELECT * { ?s ?p ?o }",
        f"SELECT * {{ {names[-1]} ?p ?o }}",
        f"SELECT * {{ ?a {EX.p0} ?b OPTIONAL {{ ?b {EX.p1}/^{EX.p2} ?c }} }}",
        f"SELECT * {{ ?a ({EX.p0}|{EX.p3})+ ?b }}",
    ]

    def answers():
        graph = KnowledgeGraph()
        with graph.transaction() as transaction:
            transaction.add(quad_frame(given))
        graph.reason()
        return len(graph.view()), graph, [sorted(graph.query(query).terms.rows(), key=str) for query in queries]

    size, whole, expected = answers()
    exported = sorted(whole.export(format="nq", inferred=True).splitlines())
    monkeypatch.setattr(equality, "_SPARE_PAIRS", 0)
    compact_size, graph, found = answers()
    assert found == expected
    assert compact_size != size
    assert sorted(graph.export(format="nq", inferred=True).splitlines()) == exported
    for triple in draw.sample(found[0], 10):
        assert graph.why(*triple).triple == triple
