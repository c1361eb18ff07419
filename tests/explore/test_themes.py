import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from kg import KnowledgeGraph
from kg.errors import InputError, NotFoundError
from kg.explore.mcode import mcode, vertex_weights
from kg.store.terms import RDF, RDFS


def matrix(network):
    return nx.to_scipy_sparse_array(network, nodelist=sorted(network))


def clique(name, size):
    return " ".join(f":{name}{a} :near :{name}{b} ." for a, b in combinations(range(size), 2))


@pytest.fixture
def parts(short):
    return lambda themes: [set(map(short, theme.members)) for theme in themes]


def test_mcode_on_a_case_worked_out_on_paper():
    # A 4-clique, a bridge 3-4, a triangle and a leaf. In the clique the highest core is the clique: 3 * 1.
    # For 4, 5 and 6 it is the triangle: 2 * 1. Growth stops below 0.8 * 3 = 2.4, so the bridge is not crossed.
    network = nx.Graph([*combinations(range(4), 2), (3, 4), (4, 5), (4, 6), (5, 6), (6, 7)])
    weights, densities = vertex_weights(matrix(network))
    assert weights.tolist() == [3, 3, 3, 3, 2, 2, 2, 0]
    assert densities[[0, 3, 4]] == pytest.approx([1, 7 / 10, 4 / 6])
    assert [region.tolist() for region in mcode(matrix(network))] == [[0, 1, 2, 3], [4, 5, 6]]


def test_mcode_regions_overlap():
    # Vertex 4 weighs 4 and goes to the 5-clique; the triangle left of the 4-clique then takes it in as well.
    network = nx.Graph([*combinations(range(5), 2), *combinations(range(4, 8), 2)])
    assert [region.tolist() for region in mcode(matrix(network))] == [[0, 1, 2, 3, 4], [4, 5, 6, 7]]
    assert [region.tolist() for region in mcode(matrix(network), fluff=None)] == [[0, 1, 2, 3, 4], [5, 6, 7]]
    assert mcode(matrix(nx.balanced_tree(2, 4))) == []


@pytest.mark.parametrize("seed", range(5))
def test_mcode_weights_agree_with_networkx_cores(seed):
    network = nx.gnp_random_graph(25, 0.1 + 0.1 * seed, seed=seed)
    cores = [nx.k_core(nx.ego_graph(network, vertex)) for vertex in network]
    expected = [
        min(dict(core.degree).values()) * nx.density(core) * (network.degree[at] > 1) for at, core in enumerate(cores)
    ]
    assert vertex_weights(matrix(network))[0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_measures_agree_with_networkx(graph, seed):
    network = nx.planted_partition_graph(4, 12, 0.7, 0.02, seed=seed)
    themes = graph(" ".join(f":n{a} :near :n{b} ." for a, b in network.edges)).themes()
    members = [{int(iri.rpartition("n")[2]) for iri in theme.members} for theme in themes]
    assert sorted(map(sorted, members)) == np.arange(48).reshape(4, 12).tolist()
    assert themes.modularity == pytest.approx(nx.community.modularity(network, members), abs=1e-4)
    assert themes.coverage == pytest.approx(nx.community.partition_quality(network, members)[0], abs=1e-4)
    assert sum(links for *_, links in themes.bridges) == round((1 - themes.coverage) * network.size())
    for theme, inside in zip(themes, members, strict=True):
        assert theme.density == pytest.approx(nx.density(network.subgraph(inside)), abs=1e-3)
        assert theme.conductance == pytest.approx(nx.conductance(network, inside), abs=1e-4)


def test_a_theme_is_named_by_classes_and_central_resources(graph):
    (theme,) = graph(
        ':hub a :Port ; rdfs:label "Kiel" . :a a :Ship ; :calls :hub . :b a :Ship ; :calls :hub .'
    ).themes()
    assert theme.label == "Ship, Port: Kiel, a, b"


@pytest.mark.parametrize("method", ["leiden", "mcode"])
def test_preferences(graph, parts, method):
    towns = graph(f'{clique("a", 6)} {clique("b", 4)} :a0 :twin :b0 . :x :in "N" . :y :in "N" . :z :in "N" .')
    assert not any({"a0", "b0"} <= part for part in parts(towns.themes(method=method)))
    kept = parts(towns.themes(method=method, together="http://example.org/twin"))
    assert all(("a0" in part) == ("b0" in part) for part in kept)
    assert {"x", "y", "z"} in parts(towns.themes(method=method, same_value="http://example.org/in"))


def test_same_as_and_stored_patterns_are_standing_preferences(graph, parts):
    towns = graph(f"{clique('a', 5)} {clique('b', 5)} :alias owl:sameAs :a0 . :a1 :twin :b1 .")
    assert {"alias", "a0"} <= parts(towns.themes())[0]
    towns.pattern_add("ol:related", "<http://example.org/twin>")
    assert any({"a1", "b1"} <= part for part in parts(towns.themes()))


def test_a_value_shared_by_thousands_makes_one_theme(graph):
    crowd = graph(" ".join(f":x{at} :side {at % 2} ." for at in range(4000)))
    assert [theme.size for theme in crowd.themes(same_value="http://example.org/side")] == [2000, 2000]


def test_a_tree_has_themes_and_they_follow_its_branches(graph):
    tree = nx.balanced_tree(6, 3)
    themes = graph(" ".join(f":n{b} :under :n{a} ." for a, b in tree.edges)).themes()
    assert themes.modularity > 0.8
    assert all(nx.is_connected(tree.subgraph(int(iri.rpartition("n")[2]) for iri in one.members)) for one in themes)


def test_what_hangs_on_a_hub_alone_has_a_theme(graph):
    places = graph(" ".join(f":town{at} :in :region{at % 2} ." for at in range(400)))
    assert [theme.size for theme in places.themes()] == [201, 201]


def test_together_holds_even_a_hub(graph, parts):
    studio = graph(" ".join(f":work{at} :by :ann ; :near :work{at ^ 1} ." for at in range(30)))
    assert not any("ann" in part for part in parts(studio.themes()))
    assert [theme.size for theme in studio.themes(together="http://example.org/by")] == [31]


def test_drilling_down(graph, parts):
    towns = graph(f"{clique('a', 5)} {clique('b', 4)} {clique('c', 8)} :a0 :near :b0, :b1 . :a1 :near :b2 .")
    (whole, _), inner = towns.themes(resolution=0.2), towns.themes(resolution=0.2, theme=1)
    assert (whole.size, [theme.id for theme in inner]) == (9, ["1.1", "1.2"])
    assert parts(inner)[1] == {"b0", "b1", "b2", "b3"}
    with pytest.raises(NotFoundError, match="no theme 9"):
        towns.themes(theme=9)


def test_bad_preferences_are_named(institute):
    with pytest.raises(InputError, match="no triple or pattern uses"):
        institute.themes(together="http://example.org/nothing")
    with pytest.raises(InputError, match="same-value"):
        institute.themes(together="http://example.org/year")


@pytest.mark.parametrize("method", ["leiden", "mcode"])
@pytest.mark.parametrize("seed", range(3))
def test_the_same_graph_gives_the_same_themes_however_it_was_loaded(tmp_path, method, seed):
    pick = random.Random(seed)
    names = [f"_:b{at}" if at % 4 == 0 else f"<urn:n:{at}>" for at in range(120)]
    network = nx.planted_partition_graph(6, 20, 0.25, 0.02, seed=seed)
    lines = [f"{names[a]} <urn:near> {names[b]} .\n" for a, b in network.edges]
    lines += [f"{name} {RDF.type} <urn:Kind{pick.randrange(9)}> .\n" for name in names]
    lines += [f'{name} {RDFS.label} "{name}" .\n' for name in names]

    def themes():
        pick.shuffle(lines)
        named = [line for line in lines if "_:" not in line]
        loaded = KnowledgeGraph()
        for part in (named[:20], [line for line in lines if "_:" in line], named[20:]):
            (tmp_path / "part.nt").write_text("".join(part))
            loaded.load(tmp_path / "part.nt")
        found = loaded.themes(method=method, resolution=2)
        return [(one.label, one.size, [iri for iri in one.members if iri.startswith("urn:")]) for one in found]

    first = themes()
    assert len(first) > 1
    assert first == themes() == themes()


def test_an_empty_graph_has_no_themes():
    assert not KnowledgeGraph().themes()
    assert not KnowledgeGraph().themes(method="mcode")


def test_themes_recover_aifbs_research_groups(data, tmp_path, monkeypatch):
    from benchmarks.accuracy import explore

    monkeypatch.setattr(explore.data, "CACHE", tmp_path)
    monkeypatch.setattr(explore.data, "REAL", data)
    groups, aifb = explore.groups_and_graph()
    assert explore.group_f1(groups, (theme.members for theme in aifb.themes())) >= 0.72
