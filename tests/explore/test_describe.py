import pyoxigraph as ox
import pytest

from kg.errors import NotFoundError

EX = "http://example.org/"


def test_describe_has_both_directions_with_labels(institute):
    paper = institute.describe(f"{EX}p1", language="es")
    links = {(group.direction, group.property.label): [value.label for value in group.values] for group in paper.links}
    assert (paper.label, [kind.label for kind in paper.classes]) == ("Querying ontologies", ["Article"])
    assert links["out", "isAbout"] == ["Bases de datos"]
    assert links["in", "publication"] == ["Rudi Studer", "Victor Vianu"]
    assert institute.describe(f"{EX}publication").uses == 6


def test_pages_cover_each_link_once_whatever_its_graphs(graph):
    fans = graph(" ".join(f":x{at} :likes :it ." for at in range(25)) + " :g { :x0 :likes :it }")
    pages = [fans.describe(f"{EX}it", limit=10, offset=offset).links[0] for offset in (0, 10, 20, 30)]
    assert [(page.total, len(page.values)) for page in pages] == [(25, 10), (25, 10), (25, 5), (25, 0)]
    graphs = {value.label: value.graphs for page in pages for value in page.values}
    assert (len(graphs), graphs["x0"], graphs["x1"]) == (25, ("", f"<{EX}g>"), ("",))


def test_a_name_on_a_separate_node_is_the_label(graph):
    xl = "http://www.w3.org/2008/05/skos-xl#"
    concept = graph(f':c1 <{xl}prefLabel> [ <{xl}literalForm> "cat"@en ], [ <{xl}literalForm> "gato"@es ] .')
    assert [concept.describe(f"{EX}c1", language=tag).label for tag in ("es", "en", "fr")] == ["gato", "cat", "cat"]


def test_an_unknown_iri_suggests_what_was_meant(institute):
    with pytest.raises(NotFoundError, match=r"Did you mean <http://example\.org/rudi>"):
        institute.describe(f"{EX}Rudi_Studer")


def test_profile(institute):
    profile = institute.profile()
    assert profile.triples == len(institute)
    assert [(item.label, item.count) for item in profile.classes[:2]] == [("Article", 3), ("Person", 3)]
    publication = next(item for item in profile.properties if item.label == "publication")
    assert (publication.count, publication.subjects, publication.objects, publication.literals) == (6, 4, 4, 0)
    assert profile.languages == {"en": 1, "es": 1}
    assert ("http://xmlns.com/foaf/0.1/", "foaf", 1) in [(v.namespace, v.prefix, v.terms) for v in profile.vocabularies]
    top = profile.links[0]
    assert (top.source.label, top.property.label, top.target.label, top.count) == (
        "Person",
        "publication",
        "Article",
        3,
    )


def test_void_states_the_same_counts(institute):
    void = ox.Store()
    void.load(institute.profile().to_void(), ox.RdfFormat.TURTLE)
    assert void.query(f"""PREFIX void: <http://rdfs.org/ns/void#> ASK {{ ?d a void:Dataset ;
        void:triples {len(institute)} ;
        void:classPartition [ void:class <{EX}Article> ; void:entities 3 ] }}""")


def test_labels_stay_text_in_diagrams(graph):
    profile = graph(r':a a :C ; :p :a . :C rdfs:label "x\"] --> <b>\n\\" .').profile()
    assert 'c0["x#34;#93; --#62; #60;b#62;#10;#92; (1)"]' in profile.to_mermaid()
    assert r'c0 [label="x\"] --> <b> \\ (1)"]' in profile.to_dot()
