import math
import random

import numpy as np
import pytest

from kg import KnowledgeGraph
from kg.errors import InputError, TooLargeError
from kg.explore import index as index_module
from kg.explore.arrays import cheapest
from kg.explore.names import name_table
from kg.store.terms import lexical


def found(graph, words, **options):
    atlas = graph.atlas()
    return [term[20:-1] for term in atlas.snapshot.terms.decode(atlas.index.search(words, **options)["resource"])]


def test_names_of_every_vocabulary(graph, short):
    snapshot = graph("""
        @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        @prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
        @prefix crm: <http://www.cidoc-crm.org/cidoc-crm/> .
        :a rdfs:label "liver"@en ; oio:hasExactSynonym "hepar" ; oio:hasBroadSynonym "organ" ; rdfs:comment "Large." ;
           <http://schema.org/alternateName> "jecur" ; skos:notation "A05" ; :weight 1.5 ; :called "hígado"@es .
        :called rdfs:subPropertyOf rdfs:label .
        :b xl:prefLabel [ xl:literalForm "kidney" ] ; xl:altLabel [ xl:literalForm "ren"@la ] .
        :c rdfs:label "Samuel Clemens" ;
           crm:P131_is_identified_by [ rdf:value "Mark Twain" ], [ rdf:value "Samuel Clemens" ] .
        :d :title :professor . :e :title :professor . :professor rdfs:label "Prof" .
        :worksAtProject :p <http://example.org/Caf%C3%A9_Society> .
    """).snapshot()
    table = snapshot.decode(name_table(snapshot), ["resource"]).select("resource", "kind", "language", "text")
    names = {(short(resource), *rest) for resource, *rest in table.rows()}
    assert {row[1:] for row in names if row[0] == "a"} == {
        *(("label", "en", "liver"), ("label", "es", "hígado"), ("synonym", None, "hepar"), ("synonym", None, "jecur")),
        *(("related", None, "organ"), ("code", None, "A05"), ("code", None, "a"), ("text", None, "Large.")),
        ("value", None, "1.5"),
    }
    assert names >= {
        ("b", "label", None, "kidney"),
        ("b", "synonym", "la", "ren"),
        ("c", "synonym", None, "Mark Twain"),
    }
    assert names >= {("worksAtProject", "local", None, "works At Project")}
    assert names >= {("Caf%C3%A9_Society", "local", None, "Café Society")}
    assert [row[0] for row in names if row[3] in ("Samuel Clemens", "Prof")] in (["c", "professor"], ["professor", "c"])


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("JOSE munoz", "jose"),
        ("ontology", "p1"),
        ("dato", "db"),
        ("handb", "p2"),
        ("Vainu", "victor"),
        ("dbms", "db"),
        ("cooperator", "cooperateWith"),
        ("cooperateWith", "cooperateWith"),
    ],
)
def test_words_as_people_type_them(institute, words, best):
    assert found(institute, words)[0] == best


def test_scripts_without_spaces_match_anywhere(graph):
    assert found(graph(':tower rdfs:label "新東京タワー"@ja .'), "東京") == ["tower"]


def test_numbers_are_never_corrected(institute):
    assert found(institute, "2006") == []


def test_language_keeps_its_own_and_untagged_names(institute):
    assert found(institute, "datos", language="en") == []
    assert found(institute, "datos", language="es-MX") == found(institute, "dbms", language="es") == ["db"]


def test_scores_are_bm25(graph):
    chance = random.Random(1)
    texts = [chance.choices(["red", "blue", "green", "grey"], k=chance.randint(1, 6)) for _ in range(30)]
    index = graph(" ".join(f'[] rdfs:label "{" ".join(text)}" .' for text in texts)).atlas().index
    documents = [text.split() for text in index.names["text"]]
    usual = sum(map(len, documents)) / len(documents)

    def bm25(word, text):
        holders = sum(word in document for document in documents)
        rarity = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        return rarity * text.count(word) * 2.2 / (text.count(word) + 1.2 * (0.25 + 0.75 * len(text) / usual))

    expected = sorted((score for text in texts if (score := bm25("red", text) + bm25("blue", text))), reverse=True)
    assert index.search("red blue", limit=None)["score"].to_list() == pytest.approx(expected, rel=1e-5)


def test_completion(institute):
    (best,) = institute.complete("stu ru")
    assert (best.label, [kind.label for kind in best.classes]) == ("Rudi Studer", ["Professor"])
    assert [(item.label, item.matched) for item in institute.complete("dbm", language="es")] == [
        ("Bases de datos", "DBMS")
    ]
    assert institute.complete("Vainu")[0].label == "Victor Vianu"
    assert institute.complete("") == institute.complete("?!") == []


def test_an_exact_name_completes_first_among_thousands(graph):
    popular = " ".join(f':x{at} rdfs:label "abc{at}" ; :p :y, :z .' for at in range(2000))
    assert graph(f':it rdfs:label "Abc" . {popular}').complete("abc")[0].label == "Abc"


def test_the_index_follows_writes_and_is_reused(tmp_path, monkeypatch):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    with KnowledgeGraph(tmp_path / "store") as graph:
        graph.load(data=f'<urn:a> {label} "zebra" .')
        assert len(graph.search("zebra")) == 1
        graph.load(data=f'<urn:b> {label} "zebra finch" .')
        assert len(graph.search("zebra")) == 2
        graph.update("DELETE WHERE { <urn:a> ?p ?o }")
        assert [answer.focus.iri for answer in graph.search("zebra")] == ["urn:b"]
    with monkeypatch.context() as patched, KnowledgeGraph(tmp_path / "store") as graph:
        patched.setattr(index_module, "build", None)
        assert [answer.focus.iri for answer in graph.search("zebra")] == ["urn:b"]
    for table in (tmp_path / "store").glob("**/explore/*/*/*.arrow"):
        table.write_bytes(table.read_bytes()[:20])
    with KnowledgeGraph(tmp_path / "store") as graph:
        assert [answer.focus.iri for answer in graph.search("zebra")] == ["urn:b"]


def test_sparql_uses_the_index(institute):
    query = """PREFIX : <http://example.org/>
        SELECT ?title ?text { ?who ol:matches "jose" ; ol:score ?score ; ol:matchedText ?text ;
        :publication/:title ?title
        FILTER(?score > 0) } ORDER BY ?title"""
    rows = [tuple(map(lexical, row)) for row in institute.query(query).terms.rows()]
    assert rows == [("Graph mining", "José Muñoz"), ("Handbook of the Web", "José Muñoz")]
    with pytest.raises(InputError, match="ol:matches"):
        institute.query("SELECT * { ?s ol:matches ?words }")


def test_long_queries_are_refused(institute):
    with pytest.raises(TooLargeError):
        institute.search(" ".join(f"w{at}" for at in range(40)))


def test_cheapest_agrees_with_a_loop():
    chance = np.random.default_rng(1)
    keys, costs = chance.integers(0, 40, 500), chance.integers(0, 5, 500)
    expected = [min(np.flatnonzero(keys == key), key=lambda at: (costs[at], at)) for key in np.unique(keys)]
    assert cheapest(keys, costs).tolist() == expected
