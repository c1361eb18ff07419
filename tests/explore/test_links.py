import random

import networkx as nx
import pytest

from kg.explore.activation import ClassFilter, Spread, activate

EX = "http://example.org/"
KITE = ":o :p :a, :b . :c :p :a, :b . :b :p :d ."


@pytest.fixture
def activation(short):
    def spread(graph, origin="o", **options):
        atlas = graph.atlas()
        row = activate(atlas.snapshot, atlas.links, [atlas.id(f"<{EX}{origin}>")], Spread(**options))
        return {short(atlas.snapshot.terms.term(id)): value for id, value in zip(row.indices, row.data, strict=True)}

    return spread


def test_activation_on_a_case_worked_out_on_paper(graph, activation):
    # Pulse 1: a and b get 1/2 each. Pulse 2: a passes 1/4 to o and c; b passes 1/6 to o, c and d.
    expected = {"o": 1 + 1 / 4 + 1 / 6, "a": 1 / 2, "b": 1 / 2, "c": 1 / 4 + 1 / 6, "d": 1 / 6}
    assert activation(graph(KITE)) == pytest.approx(expected)
    assert activation(graph(KITE + ":o owl:sameAs :twin .")) == pytest.approx(expected)
    assert activation(graph(KITE), pulses=1) == pytest.approx({"o": 1, "a": 1 / 2, "b": 1 / 2})


def test_the_class_filter_and_category_weights_on_paper(graph, activation):
    # Only Band is among the most specific classes of o's neighbours, so d and o receive nothing; c's share doubles.
    typed = graph(f"""{KITE} :Band rdfs:subClassOf :Agent . :a a :Band, :Agent . :b a :Band . :c a :Band . :d a :Agent .
        :o <http://purl.org/dc/terms/subject> "rock" . :c <http://purl.org/dc/terms/subject> "rock", "jazz" .""")
    assert activation(typed) == pytest.approx({"o": 1, "a": 1 / 2, "b": 1 / 2, "c": 2 * (1 / 4 + 1 / 6)})
    assert activation(typed, class_filter=ClassFilter.OFF)["d"] == pytest.approx(1 / 6)


@pytest.mark.parametrize("seed", range(3))
def test_many_origins_agree_with_the_formula(graph, seed):
    network = nx.gnm_random_graph(15, 30, seed=seed)
    atlas = graph(" ".join(f":n{a} :p :n{b} ." for a, b in network.edges)).atlas()
    ids = {node: atlas.id(f"<{EX}n{node}>") for node in network if network.degree[node]}
    rows = activate(atlas.snapshot, atlas.links, list(ids.values()), Spread(pulses=3)).toarray()
    for origin, row in zip(ids, rows, strict=True):
        active = {node: float(node == origin) for node in ids}
        for _ in range(3):
            active = {i: (i == origin) + sum(active[j] / network.degree[j] for j in network[i]) for i in ids}
        assert row[list(ids.values())] == pytest.approx(list(active.values()), rel=1e-5)


def test_related_explains_each_result(institute, short):
    found = institute.related(f"{EX}rudi")
    assert {short(item.iri) for item in found[:2]} == {"p1", "p2"}
    for item in found:
        assert nx.has_path(nx.Graph((s, o) for s, _, o in item.triples), f"<{EX}rudi>", item.resource.term)
    people = institute.related(f"{EX}rudi", of_class=f"{EX}Person")
    assert [(item.resource.label, len(item.triples)) for item in people] == [("José Muñoz", 2), ("Victor Vianu", 2)]


def test_connect_prefers_informative_links(graph, short):
    crowd = " ".join(f":x{at} :livesIn :city ." for at in range(10))
    paths = graph(f"{crowd} :x0 :wrote :book . :x1 :wrote :book . :x0 a :P . :x1 a :P .").connect(f"{EX}x0", f"{EX}x1")
    assert [short(path.triples[0][2]) for path in paths] == ["book", "city"]


def test_a_hub_is_the_last_resort(graph):
    crowd = " ".join(f":x{at} :gender :male ." for at in range(40))
    assert [len(path.triples) for path in graph(crowd).connect(f"{EX}x0", f"{EX}x1")] == [2]
    longer = graph(f"{crowd} :x0 :knows :a . :a :knows :b . :b :knows :x1 .")
    assert [len(path.triples) for path in longer.connect(f"{EX}x0", f"{EX}x1")] == [3]


@pytest.mark.parametrize("seed", range(6))
def test_connect_finds_simple_paths_whenever_there_is_one(graph, seed):
    network = nx.gnm_random_graph(25, 28, seed=seed)
    knowledge = graph(" ".join(f":n{a} :p :n{b} ." for a, b in network.edges))
    chance, linked = random.Random(seed), [node for node in network if network.degree[node]]
    for _ in range(10):
        (start, end), longest = chance.sample(linked, 2), chance.randint(1, 7)
        simple = {frozenset(map(frozenset, path)) for path in nx.all_simple_edge_paths(network, start, end, longest)}
        paths = knowledge.connect(f"{EX}n{start}", f"{EX}n{end}", longest=longest)
        found = {frozenset(frozenset((int(s[21:-1]), int(o[21:-1]))) for s, _, o in path.triples) for path in paths}
        assert found <= simple
        assert len(paths) == len(found) >= min(len(simple), 2)


def test_a_shared_contributor_is_a_poor_connection_between_classes(graph):
    classes = " ".join(f":{name} a owl:Class ." for name in "abcd")
    chain = ":a rdfs:subClassOf :b . :b rdfs:subClassOf :c . :d rdfs:subClassOf :c ."
    ontology = graph(f"{classes} {chain} :by a owl:AnnotationProperty . :a :by :ann . :d :by :ann .")
    assert [len(path.triples) for path in ontology.connect("http://example.org/a", "http://example.org/d")] == [3, 2]
