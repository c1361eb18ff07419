import itertools
import random
import re

import numpy as np
import pytest

from kg import InputError, KnowledgeGraph
from kg.link.abbreviations import definitions
from kg.link.options import Measure
from kg.text import batches
from tests.link.graphs import MUSIC, PLACES, PREFIXES, TERMS, annotated, links


def loaded(turtle):
    graph = KnowledgeGraph()
    graph.load(data=turtle, format="ttl")
    return graph


@pytest.fixture(scope="module")
def places():
    return loaded(PLACES)


@pytest.fixture(scope="module")
def terms():
    return loaded(TERMS)


@pytest.fixture(scope="module")
def music():
    return loaded(MUSIC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has renal cysts.", [("renal cysts", "cyst")]),
        ("A cyst of the kidney.", [("cyst of the kidney", "cyst")]),
        ("HEARING LOSS IS COMMON", [("HEARING LOSS", "loss")]),
        ("The loss of hearing, or deafness.", [("loss of hearing", "loss"), ("deafness", "loss")]),
        ("The hearing\r\nloss", [("hearing\r\nloss", "loss")]),
        ("At the hearing. Loss was high; the hearing\n\nloss", []),
        ("With oedema.", [("oedema", "edema")]),
        (
            "The retinal and cortical layers, two cortices.",
            [("retinal", "retina"), ("cortical", "cortex"), ("cortices", "cortex")],
        ),
        ("The body cell.", []),
        ("The pre-auricular pits.", [("pre-auricular pits", "pit")]),
        ("Take vitamin A, not a vitamin.", [("vitamin A", "vitamin")]),
        ("With dropsy and the vapours.", [("dropsy", "edema")]),
        ("An ASD is not asd.", [("ASD", "asd")]),
        ("Autism spectrum disorder (ASD) is common. ASD runs in the family.", []),
        (
            "Embryonic stem (ES) cells grew. The ES cells died.",
            [("Embryonic stem (ES) cells", "esc"), ("ES cells", "esc")],
        ),
        ("The renal cysts (RCs) grew. One RC burst.", [("renal cysts", "cyst"), ("RCs", "cyst"), ("RC", "cyst")]),
        ("See edema.txt or edema@example.org", []),
        ("😀 Cafe\u0301 edema", [("edema", "edema")]),
        (
            "La paciente tiene quistes renales y pérdida auditiva.",
            [("quistes renales", "cyst"), ("pérdida auditiva", "loss")],
        ),
        ("Hay un quiste del riñón.", [("quiste del riñón", "cyst")]),
        ("", []),
    ],
)
def test_terms(terms, text, expected):
    assert links(terms, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She is in Paris.", ["paris"]),
        ("From Dallas to Paris.", ["dallas", "paris_tx"]),
        ("From Paris, Texas to Paris, France.", ["paris_tx", "texas", "paris", "france"]),
        ("The Italian and the French met Americans.", ["italy", "france", "us"]),
        ("In the U.S. and Wheeling, W.Va. today", ["us", None, "wv"]),
        ("Mobile phones are in Texas.", ["texas"]),
        ("He lives in Mobile, Ala. now", ["mobile", "alabama"]),
        ("Police held Raquel Henry. Then Henry left Texas.", [None, None, "texas"]),
        ("The Texas State Police came.", ["texas"]),
        ("From West Virginia to Virginia.", ["wv", "virginia"]),
        ("She is in St. Louis or Marseile.", ["louis", "marseille"]),
        ("She bought a dallas.", []),
        ("flights to dallas and texas", ["dallas", "texas"]),
        ("Los turistas franceses llegaron de Italia y de Francia.", ["france", "italy", "france"]),
    ],
)
def test_places(places, text, expected):
    assert [name for _, name in links(places, text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On the album Blue Harbour is the song Blue Harbour.", ["album", "song"]),
        ("Ada Quill wrote Yesterday. Then Quill left.", ["ada", "yesterday", "ada"]),
        ("Yesterday it rained on Hugo Marlowe.", ["hugo"]),
        ("The orbit of Mercury", ["planet"]),
        ("The toxic Mercury", ["metal"]),
    ],
)
def test_context_and_namesakes(music, text, expected):
    assert [name for _, name in links(music, text)] == expected


def test_overlaps_and_lists(terms):
    text = "The sensorineural hearing loss; palmar and plantar pits."
    assert [name for _, name in links(terms, text)] == ["snhl", "plantar"]
    assert [name for _, name in links(terms, text, overlaps=True)] == ["snhl", "loss", "palmar", "plantar"]


def test_under(terms, places):
    assert links(terms, "The edema and deafness", under=":loss") == [("deafness", "loss")]
    assert links(places, "In Paris", under=":us") == [("Paris", "paris_tx")]
    assert links(places, "In Paris or France", under=":Country", unknown=False) == [("France", "france")]
    with pytest.raises(InputError, match="not in the graph"):
        terms.link("edema", under=":nothing")


def test_given_spans_are_all_answered(places):
    text = "In mobile, Marseile, Louis and Atlantis."
    document = annotated(text, *((words, None) for words in ("mobile", "Marseile", "Louis", "Atlantis")))
    assert [name for _, name in links(places, document, given_spans=True)] == ["mobile", "marseille", "louis", None]


@pytest.mark.parametrize("mentions", [None, [{"start": 3, "end": 99}], [{"start": "first", "end": 2}], [[2, 1]], [7]])
def test_a_bad_document_does_not_lose_the_others(places, mentions):
    errors = []
    documents = [{"id": "bad", "text": "Paris", "mentions": mentions}, annotated("Paris", ("Paris", None))]
    assert [linked.id for linked in places.iter_link(documents, given_spans=True, on_error=errors.append)] == ["2"]
    assert "bad" in str(errors[0])


def test_rivals_say_why(places):
    paris = places.link("From Dallas to Paris.", rivals=2)[0].mentions[1]
    assert paris.evidence.related == ("Dallas",)
    assert paris.evidence.description == "Town, Texas, United States"
    assert paris.rivals[0].iri.endswith("/paris")
    assert paris.rivals[0].prior > paris.evidence.prior
    assert paris.score + paris.rivals[0].score == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("measure", ["combined", "ancestry", "milne-witten", "pmi", "activation"])
@pytest.mark.parametrize("method", ["pagerank", "naive"])
def test_each_measure_favours_the_neighbour(places, measure, method):
    def share(**options):
        paris = places.link("From Dallas to Paris.", rivals=1, **options)[0].mentions[1]
        return next(found.score for found in (paris.evidence, *paris.rivals) if found.iri.endswith("_tx"))

    assert share(method=method, relatedness=measure) > share(method="local")


def test_measures_against_their_definitions():
    generator = random.Random(3)
    edges = {tuple(generator.sample(range(25), 2)) for _ in range(60)}
    graph = loaded(PREFIXES + "".join(f':n{a} :to :n{b} ; rdfs:label "Node {a}" .' for a, b in edges))
    ids = {graph.snapshot().terms.id(f"<http://example.org/n{node}>"): node for edge in edges for node in edge}
    near = [{b if a == ids[id] else a for a, b in edges if ids[id] in (a, b)} for id in sorted(ids)]
    relatedness = graph.linker()._relatedness
    found = {measure: relatedness.between(np.array(sorted(ids)), measure) for measure in Measure}
    for matrix in found.values():
        assert np.allclose(matrix, matrix.T, atol=1e-5)
        assert 0 <= matrix.min() <= matrix.max() <= 1
    for i, j in zip(*np.triu_indices(len(ids), 1), strict=True):
        both, (few, many) = len(near[i] & near[j]), sorted((len(near[i]), len(near[j])))
        assert found[Measure.DIRECT][i, j] == (ids[sorted(ids)[j]] in near[i])
        expected = (
            (1 - np.log(many / both) / np.log(1000 / few), np.log(1000 * both / few / many) / np.log(1000))
            if both
            else (0, 0)
        )
        assert (found[Measure.MILNE_WITTEN][i, j], found[Measure.PMI][i, j]) == pytest.approx(expected, abs=1e-4)


def test_spotting_against_a_regular_expression():
    generator = random.Random(5)
    words = ["".join(generator.choices("bdfgkpvz", k=5)) for _ in range(12)]
    names = {" ".join(sorted(generator.sample(words, generator.randint(1, 3)))) for _ in range(30)}
    graph = loaded(PREFIXES + "".join(f':t{n} a owl:Class ; rdfs:label "{name}" .' for n, name in enumerate(names)))
    for _ in range(20):
        text = "".join(generator.choice(words) + generator.choice([" ", " ", " ", ". "]) for _ in range(80))
        expected = {found.span(1) for name in names for found in re.finditer(f"(?=({name}))", text)}
        every = graph.link(text, overlaps=True, rivals=1, lang="en")[0]
        assert {(found.start, found.end) for found in every if found.evidence.match == "label"} == expected
        plain = graph.link(text, lang="en")[0].mentions
        assert all(a.end <= b.start for a, b in itertools.pairwise(plain))


def test_any_text_gives_sound_offsets(places, terms):
    generator = random.Random(7)
    parts = [
        *"()-.,;'’\n\t İß😀\u0301_",
        " ",
        " ",
        "Paris",
        "U.S.",
        "pre",
        "ES",
        "(ES)",
        "Mr",
        "edema",
        "A",
        "of",
        "stem cell",
        "Texas",
        "e stem ",
        "½",
    ]
    for _ in range(250):
        text = "".join(generator.choices(parts, k=generator.randint(0, 25)))
        for graph in (places, terms):
            for found in graph.link(text, overlaps=generator.random() < 0.5, unknown=True, rivals=1)[0]:
                assert found.text == text[found.start : found.end] != ""
                assert 0 <= found.score <= 1


def test_a_long_document_is_linked_throughout(places):
    found = links(places, "From Paris, Texas to Paris, France. " * 500)
    assert [name for _, name in found] == ["paris_tx", "texas", "paris", "france"] * 500


def test_learning(places, terms):
    lessons = [annotated("We saw Paris and the Big D.", ("Paris", "paris_tx"), ("Big D", "dallas"))] * 3
    assert links(places, "In Paris", train=lessons) == [("Paris", "paris_tx")]
    assert links(places, "In the Big D", train=lessons) == [("Big D", "dallas")]
    unmarked = [annotated("The cortex had edema.", ("edema", "edema"))] * 2
    assert links(terms, "The cortex, the retina", train=unmarked) == [("retina", "retina")]
    with pytest.raises(InputError, match="nothing to learn"):
        terms.link("edema", train=lessons)


@pytest.mark.parametrize("iri", [":edema", " :edema ", "<http://example.org/edema>", "http://example.org/edema "])
def test_gold_iris_in_any_spelling(terms, iri):
    for mention in ({"start": 0, "end": 5, "iri": iri}, [0, 5, iri]):
        assert terms.evaluate_link({"text": "edema", "mentions": [mention]}).links.f1 == 1
        assert links(terms, "Some puffs", train={"text": "puffs", "mentions": [mention]}) == [("puffs", "edema")]


def test_gold_iris_with_built_in_prefixes_or_as_the_graph_spells_them():
    graph = loaded(PREFIXES + 'obo:HP_0001250 rdfs:label "seizure" . <MP:1> rdfs:label "tremor" .')
    gold = {"text": "seizure, tremor", "mentions": [[0, 7, "HP:0001250"], [9, 15, "MP:1"]]}
    assert graph.evaluate_link(gold).links.f1 == 1


@pytest.mark.parametrize(("iri", "cause"), [("zz:1", "prefix zz: is not known"), ("Q42", "is not an IRI")])
def test_an_unreadable_gold_iri_is_refused_only_where_it_is_needed(terms, iri, cause):
    gold = {"id": "a", "text": "edema", "mentions": [[0, 5, iri]]}
    assert links(terms, gold, given_spans=True) == [("edema", "edema")]
    with pytest.raises(InputError, match=f"a: mention 1: .*{cause}"):
        terms.evaluate_link(gold)
    with pytest.raises(InputError, match=cause):
        terms.linker(train=gold)


def test_popularity_by_links_or_a_chosen_property():
    graph = loaded(
        PREFIXES + ':a rdfs:label "Zed" ; :fans 9 . :b rdfs:label "Zed" ; :fans 2 . :c :likes :b . :d :likes :b .'
    )
    assert links(graph, "Ask Zed") == [("Zed", "b")]
    assert links(graph, "Ask Zed", popularity=":fans") == [("Zed", "a")]


def test_status(terms):
    (linked,) = terms.link("There is edema but no renal cyst. Possible hearing loss.", negation=True)
    assert [found.status for found in linked] == ["present", "absent", "uncertain"]


def test_scores(places):
    gold = annotated("In Paris, then Italy and Atlantis", ("Paris", "paris_tx"), ("Italy", "italy"), ("Atlantis", None))
    scores = places.evaluate_link(gold)
    assert (scores.links.precision, scores.links.recall, scores.spans.f1) == (0.5, 0.5, 1)
    assert scores.accuracy == pytest.approx(2 / 3)


def test_definitions():
    text = "the outflow tract (OFT), as in (Fig. 1), in mice (2003) and retinal ganglion cells (RGCs; see below)"
    assert [found[:2] for found in definitions(text)] == [("OFT", "outflow tract"), ("RGC", "retinal ganglion cells")]


def test_other_processes_give_the_same_links(places, monkeypatch):
    documents = [f"From {town} to Paris." for town in ("Dallas", "Marseille") * 20]
    alone = places.link(documents, rivals=1)
    answers = []
    ask = batches._Helper.read
    monkeypatch.setattr(batches._Helper, "read", lambda *given: answers.append(ask(*given)) or answers[-1])
    monkeypatch.setattr(batches, "SECONDS_ALONE", 0)
    monkeypatch.setattr(batches, "_CHUNK_DOCUMENTS", 3)
    assert list(places.iter_link(documents, processes=2, rivals=1)) == alone
    assert answers
    assert None not in answers


def test_the_linker_follows_writes_and_the_cache(tmp_path):
    with KnowledgeGraph(tmp_path) as graph:
        graph.load(data=PLACES, format="ttl")
        assert links(graph, "In Quimper") == [("Quimper", None)]
        graph.update('INSERT DATA { :quimper a :Town ; rdfs:label "Quimper" }')
        assert links(graph, "In Quimper") == [("Quimper", "quimper")]
    with KnowledgeGraph(tmp_path) as graph:
        assert links(graph, "In Quimper") == [("Quimper", "quimper")]


def test_accuracy_on_real_articles(data):
    graph = KnowledgeGraph()
    graph.load(data / "linking" / "craft-cl.obo.gz")
    assert graph.evaluate_link(data / "linking" / "craft-cl.jsonl.gz").links.f1 > 0.75
