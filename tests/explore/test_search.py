import random

import networkx as nx
import pyoxigraph as ox
import pytest

from kg import InputError, KnowledgeGraph

SWRC = "http://swrc.ontoware.org/ontology#"


@pytest.fixture
def foci(short):
    return lambda answers: [short(answer.focus.iri) for answer in answers]


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("Rudi Studer", {"rudi"}),
        ("Studer Vianu", {"p1"}),
        ("Studer publications", {"p1", "p2"}),
        ("Munoz articles", {"p3"}),
        ("Studer year 2005", {"p2"}),
        ("articles about databases", {"p1", "p3"}),
        ("handbook person", {"rudi", "jose"}),
        ('"graph mining" 2004', {"p3"}),
    ],
)
def test_keywords_match_resources_literals_classes_and_properties(institute, foci, words, best):
    assert set(foci(institute.search(words))[: len(best)]) == best


def test_a_property_with_values_shows_them(institute):
    assert ("<http://example.org/rudi>", "<http://example.org/phone>", '"555-1234"') in institute.search(
        "Studer phone"
    )[0].triples


def test_a_link_between_two_matches_of_one_keyword_is_found(graph):
    family = graph(':a rdfs:label "Ann Smith" ; :knows :b . :b rdfs:label "Bob Smith" .')
    assert any(p.endswith("knows>") for _, p, _ in family.search("smith knows")[0].triples)


def test_small_words_rank_but_are_not_required(graph, foci):
    vitamins = graph(':v rdfs:label "Vitamin" . :a rdfs:label "Vitamin A" . :t rdfs:label "The The" .')
    assert foci(vitamins.search("vitamin a")) == foci(vitamins.search("vitamin"))[::-1] == ["a", "v"]
    assert foci(vitamins.search("the")) == ["t"]


def test_classes_and_common_values_connect_nothing(graph):
    crowd = " ".join(f':x{at} a :Person ; :gender :male ; rdfs:label "name{at}" .' for at in range(30))
    answers = graph(crowd).search("name1 name2")
    assert {len(answer.missing) for answer in answers} == {1}
    assert not graph(crowd).search("name1 male")[0].missing
    assert graph(crowd).search("name1 name2 male")[0].missing


def test_annotated_axioms_are_not_answers(graph, foci):
    ontology = graph("""
        :c rdfs:label "Seizure" ; skos:altLabel "Epileptic fit" .
        [] a owl:Axiom ; owl:annotatedSource :c ; owl:annotatedProperty skos:altLabel ;
           owl:annotatedTarget "Epileptic fit" .""")
    assert foci(ontology.search("epileptic")) == ["c"]


def test_unknown_words_are_reported_with_near_spellings(institute):
    answers = institute.search("Studer Vxxnu")
    assert answers.unmatched == {"vxxnu": ["vianu"]}
    assert answers[0].missing == ("vxxnu",)
    assert institute.search("Stduer").corrected == {"stduer": "studer"}
    assert not institute.search('"Stduer"')


def test_a_pattern_counts_as_one_link(institute, foci):
    assert all(answer.missing for answer in institute.search("Studer cooperator"))
    apart = institute.search("Studer Vianu")[0]
    institute.pattern_add(
        "http://example.org/cooperateWith", "<http://example.org/publication>/^<http://example.org/publication>"
    )
    assert sorted(foci(institute.search("Studer cooperator"))) == ["jose", "victor"]
    assert institute.search("Studer Vianu")[0].score > apart.score


def test_a_pattern_may_define_a_new_one_way_property(institute):
    institute.pattern_add(
        "http://example.org/expertise", "<http://example.org/publication>/<http://example.org/isAbout>"
    )
    triple = "<http://example.org/victor>", "<http://example.org/expertise>", "<http://example.org/db>"
    (answer,) = institute.search("Vianu expertise", limit=1)
    assert [answer.labels[p] for _, p, _ in answer.patterns[triple]] == ["publication", "isAbout"]
    assert set(answer.patterns[triple]) < set(answer.triples)
    assert any(triple in answer.patterns for answer in institute.search("expertise databases"))
    assert institute.query(institute.search("Vianu expertise")[0].query).terms.height == 1


def test_search_sees_inferences(graph):
    family = graph(':parent owl:inverseOf :child . :a rdfs:label "Ann" ; :child :b . :b rdfs:label "Bob" .')
    family.reason()
    assert ("<http://example.org/b>", "<http://example.org/parent>", "<http://example.org/a>") in family.search(
        "Bob parent"
    )[0].triples


def test_search_inside_a_theme(graph, foci):
    def clique(name, size):
        links = " ".join(f":{name}{a} :near :{name}{b} ." for a in range(size) for b in range(a))
        return f'{links} :{name}0 rdfs:label "Springfield" .'

    towns = graph(f"{clique('east', 6)} {clique('west', 5)} :east1 :near :west1 .")
    assert foci(towns.search("Springfield", theme=1)) == ["east0"]
    assert foci(towns.search("Springfield", theme=2)) == ["west0"]


@pytest.mark.parametrize("seed", range(4))
def test_answers_are_true_connected_covering_and_found_by_their_query(graph, seed):
    chance = random.Random(seed)
    names = ["Émile", "river", "stone", "cloud", 'quo\\"te', "maple", "tiger", "violet"]
    nodes = [f":n{at}" if at % 4 else f"_:b{at}" for at in range(20)]
    text = "".join(
        f"{node} a :{chance.choice(['Town', 'Hill'])} ;"
        f' :{chance.choice(["name", "note"])} "{" ".join(chance.sample(names, 2))}" ;'
        f" :{chance.choice(['likes', 'owns'])} {chance.choice(nodes)} ."
        for node in nodes
    )
    knowledge, oracle = graph(text), ox.Store()
    oracle.load(knowledge.export(format="nt"), ox.RdfFormat.N_TRIPLES)
    stated = set(knowledge.snapshot().decode(knowledge.snapshot().triples()).rows())
    for _ in range(12):
        words = chance.sample(
            ["emile", "rivers", "stone", "te", "town", "hill", "likes", "owns", "note"], chance.randint(1, 4)
        )
        answers = knowledge.search(" ".join(words), limit=4)
        assert answers
        assert [answer.score for answer in answers] == sorted((answer.score for answer in answers), reverse=True)
        for answer in answers:
            terms = {term for triple in answer.triples for term in triple}
            assert set(answer.triples) <= stated
            assert nx.is_connected(nx.Graph((s, o) for s, _, o in answer.triples))
            assert answer.matches.keys() | set(answer.missing) == set(words)
            assert set(answer.matches.values()) <= terms == answer.labels.keys()
            assert list(oracle.query(answer.query)), answer.query


def test_studers_cooperators_on_aifb(data):
    aifb = KnowledgeGraph()
    aifb.load(data / "graphs" / "aifb.n3.gz")
    snapshot = aifb.snapshot()
    (studer,) = snapshot.subjects(f"<{SWRC}name>", '"Rudi Studer"')
    papers = snapshot.match(studer, f"<{SWRC}publication>")["o"]
    coauthors = set(snapshot.subjects(f"<{SWRC}publication>", papers)) - {studer}
    assert len(coauthors) == 201
    assert not coauthors & {answer.focus.term for answer in aifb.search("Studer cooperator")}
    aifb.pattern_add(f"{SWRC}cooperateWith", f"<{SWRC}publication>/^<{SWRC}publication>")
    assert {answer.focus.term for answer in aifb.search("Studer cooperator", limit=500)} == coauthors


@pytest.mark.parametrize("iri", ["http://example.org/p3", "<http://example.org/p3>", ":p3"])
def test_a_pasted_iri_is_its_resource(institute, iri):
    answers = institute.search(f"{iri} munoz")
    assert not answers.unmatched
    assert ("<http://example.org/jose>", "<http://example.org/publication>", "<http://example.org/p3>") in answers[
        0
    ].triples


def test_a_pasted_iri_is_told_from_its_namesakes(graph):
    twins = graph('<urn:a:Room7> rdfs:label "Room7" ; :floor 1 . <urn:b:Room7> rdfs:label "Room7" ; :floor 2 .')
    (answer,) = twins.search("floor urn:b:Room7")
    assert answer.matches["urn:b:Room7"] == "<urn:b:Room7>"
    assert twins.query(answer.query).terms.height == 1


def test_a_name_in_place_of_an_iri_gets_suggestions(institute):
    with pytest.raises(InputError, match=r"not an IRI. Did you mean <http://example.org/rudi> \(Rudi Studer\)"):
        institute.describe("Rudi Studer")


@pytest.mark.parametrize("name", ["name700", "Ñame700", "H2O"])
def test_the_query_of_an_answer_filters_on_words_with_digits(graph, name):
    names = graph(f':a rdfs:label "{name}" ; :near :b . :b rdfs:label "name5" . :c rdfs:label "other" ; :near :b .')
    query = names.search(f"{name} name5")[0].query
    assert ', "")' not in query
    assert names.query(query).terms.height == 1
