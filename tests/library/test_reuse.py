import csv
import itertools
import math
import random

import openpyxl
import polars as pl
import pytest

from kg import InputError, KnowledgeGraph
from kg.authoring.reuse.lists import read_terms
from kg.authoring.reuse.mapping import Decision
from kg.authoring.reuse.matches import best_spans
from kg.authoring.reuse.review import term_keys
from kg.store.terms import DCTERMS, OBO, RDFS

TERMS = ["liver", "GB", "liver cysts", "calculi", "spleen", "mass", "posterior", "posterior cyst", "=comet tail"]
BOTH = ["body", "ill"]


def objects(module, subject, predicate):
    return set(module.quads.filter(s=subject, p=predicate)["o"])


def test_terms_are_ranked_with_their_variants_together():
    texts = [
        "The common bile duct is mildly dilated. No gallstones in the GB at the 22nd week.",
        "COMMON BILE DUCT: 4 mm. A gallstone was seen, and the patient left.",
        "Common bile ducts and x-ray were reviewed.",
    ]
    found = {one.term: one for one in KnowledgeGraph().onto_terms(texts)}
    assert set(found) == {"common bile duct", "gallstone", "GB", "x-ray", "week", "patient left"}
    assert next(iter(found)) == "common bile duct"
    assert (found["common bile duct"].frequency, found["gallstone"].documents) == (3, 2)
    spanish = {one.term for one in KnowledgeGraph().onto_terms("Hay un quiste en la cabeza del páncreas.")}
    assert spanish == {"quiste", "cabeza del páncreas", "cabeza", "páncreas"}
    assert KnowledgeGraph().onto_terms("It is 3.") == []


def test_keys_join_plurals_and_spellings_but_not_other_words():
    same = "cysts cyst|arteries artery|calculi calculus|masses mass|metastases metastasis|testes testis|oedema edema"
    same += "|sinuses sinus|vertebrae vertebra|tumours tumor|diseases disease|Crohn's crohn|lists list|tests test"
    for pair in same.split("|"):
        assert len(set(term_keys(pair.split()))) == 1, pair
    for pair in ("organ organic", "ileum ilium", "normal normalise", "as a"):
        assert len(set(term_keys(pair.split()))) == 2, pair


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "# organs\nliver  # big\n\nbile duct\n"),
        ("t.txt", "\ufeffliver\r\nbile duct\r\nliver\r\n"),
        ("t.txt", "liver, bile duct"),
        ("t.txt", '{"term": "liver"}\n{"term": "bile duct"}\n'),
        ("t.txt", "term\tscore\nliver\t2\nbile duct\t1\n"),
        ("t.csv", "My terms\n\nScore;Term\n2;liver\n;\n1;bile duct\n"),
        ("t.csv", '"liver"\n"bile duct"\n'),
        ("t.txt", "\ufeff```text\r\nliver\r\nbile duct\r\n```\r\n"),
        ("t.txt", "~~~\nliver, bile duct\n~~~"),
        ("t.csv", "```csv\nterm,score\nliver,2\nbile duct,1\n```"),
        ("t.txt", '```json\n{"term": "liver"}\n```\n\n```\n{"term": "bile duct"}\n```'),
        ("t.txt", "liver\nbile duct\n```\n"),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_terms(tmp_path / name) == ["liver", "bile duct"]


@pytest.mark.parametrize("terms", [["price", "label", "term", "id"], ["label", "price"], ["1,2-dichloroethane"]])
def test_a_plain_list_loses_no_term_that_looks_like_a_header_or_a_row(tmp_path, terms):
    (tmp_path / "t.txt").write_text("\n".join(terms))
    assert read_terms(tmp_path / "t.txt") == terms


@pytest.mark.parametrize("seed", range(5))
def test_best_spans_equal_an_exhaustive_search(seed):
    chance = random.Random(seed)
    rows = [(g, *sorted(chance.sample(range(7), 2)), chance.randint(1, 9)) for g in range(20) for _ in range(6)]
    found = best_spans(pl.DataFrame(rows, schema=["g", "first", "last", "score"], orient="row"), "g")

    def apart(spans):
        return all(a[2] <= b[1] or b[2] <= a[1] for a, b in itertools.combinations(spans, 2))

    for group in range(20):
        own, chosen = [row for row in rows if row[0] == group], found.filter(g=group).rows()
        subsets = (subset for size in range(7) for subset in itertools.combinations(own, size))
        assert apart(chosen)
        assert sum(row[3] for row in chosen) == max(sum(row[3] for row in one) for one in subsets if apart(one))


def test_recommender_scores_follow_the_formulas(shelve):
    padding = "".join(f"obo:A_p{number} a owl:Class . " for number in range(97))
    knowledge = shelve(
        f"""obo:a.owl a owl:Ontology . {padding} obo:A_1 a owl:Class ; rdfs:label "bile duct" ; obo:IAO_0000115 "d" .
        obo:A_2 a owl:Class ; rdfs:label "hepar" ; oio:hasExactSynonym "liver" ; rdfs:subClassOf obo:A_3 .
        obo:A_3 a owl:Class .""",
        """obo:b.owl a owl:Ontology . obo:B_1 a owl:Class ; rdfs:label "liver" .
        obo:B_2 a owl:Class ; rdfs:label "duct" .""",
    )
    a, b = knowledge.onto_recommend(["bile duct", "liver", "unheard"])
    detail = (1 / 3 + (1 / 3 + 1 / 17) / 3) / 2
    special_a, special_b = (32 + 2 + 5 + 4) / math.log10(100), (12 + 12) / math.log10(10)
    assert (a.coverage, b.coverage) == pytest.approx((37 / 42, 20 / 42), abs=1e-4)
    assert (a.detail, a.specialisation, b.specialisation) == pytest.approx((detail, special_a / special_b, 1), abs=1e-4)
    assert a.score == pytest.approx(0.55 * 37 / 42 + 0.15 * (0.01 + detail + special_a / special_b), abs=1e-4)
    assert (a.terms, a.wins, b.terms, b.wins) == (2, 1, 1, 1)
    (both,) = knowledge.onto_recommend(["bile duct", "liver"], sets=3)
    assert (both.names, both.coverage) == (("a", "b"), 1)
    assert knowledge.onto_recommend(["bile duct"], sets=2) == []
    assert knowledge.onto_recommend(["unheard"]) == knowledge.onto_recommend(["unheard"], sets=2) == []
    assert knowledge.onto_reuse(["unheard"]).coverage.none == 1


def test_each_kind_of_match(library):
    result = library.onto_reuse(TERMS, sources=BOTH)
    found = [
        (one.match, one.status, *(concept.iri.rpartition("/")[2] for concept in one.concepts)) for one in result.terms
    ]
    assert found == [
        ("label", "matched", "BODY_3"),
        ("synonym", "matched", "BODY_4"),
        ("partial", "partial", "BODY_3", "ILL_2"),
        ("label", "ambiguous", "ILL_4"),
        ("label", "matched", "ILL_7"),
        ("none", "unmatched"),
        ("synonym", "loose", "BODY_6"),
        ("none", "unmatched"),
        ("none", "unmatched"),
    ]
    counts = [(one.label, one.synonym, one.partial, one.none) for one in (result.coverage, *result.sources)]
    assert counts == [(3, 2, 1, 3), (1, 2, 0, 6), (3, 0, 1, 5)]
    assert library.onto_reuse(["liver"], sources=["ill", "body"]).terms[0].concepts[0].source == "ill"


def test_the_module_merges_under_the_first_source_and_credits_each_term(library):
    result = library.onto_reuse(TERMS, sources=BOTH)
    module = result.module
    assert objects(module, OBO.ILL_7, RDFS.subClassOf) == {OBO.BODY_2}
    assert result.merged == {f"{OBO}ILL_5": f"{OBO}BODY_2"}
    assert objects(module, OBO.ILL_2, RDFS.subClassOf) == {OBO.ILL_1}
    assert {OBO.BODY_5, OBO.BODY_7, OBO.ILL_5, OBO.ILL_6}.isdisjoint(module.quads["s"])
    assert objects(module, OBO.BODY_1, DCTERMS.source) == {OBO["body.owl"]}
    assert objects(module, OBO.ILL_1, DCTERMS.license) == {"<https://creativecommons.org/publicdomain/zero/1.0/>"}
    assert "largest gland" in module.serialize("ofn")
    assert "largest gland" not in library.onto_reuse(TERMS, annotations="names").module.serialize()


def test_a_copy_is_credited_to_its_owner_and_retired_with_it(library, ontology):
    copies = 'obo:BODY_5 a owl:Class ; rdfs:label "spleen" . obo:BODY_7 a owl:Class ; rdfs:label "bone" .'
    library.onto_add(ontology("app.ttl", f"obo:app.owl a owl:Ontology . {copies}"))
    result = library.onto_reuse(["spleen", "bone"], sources=["app"])
    assert [one.match for one in result.terms] == ["none", "label"]
    assert objects(result.module, OBO.BODY_7, DCTERMS.source) == {OBO["body.owl"]}


def test_the_experts_edits_are_honoured_and_kept(cli, files, tmp_path):
    cli("onto", "add", *files)
    (tmp_path / "terms.txt").write_text("\n".join(TERMS))
    command, sheet = ("onto", "reuse", "terms.txt", "--json"), tmp_path / "module.review.csv"
    assert cli(*command).exit_code == 0

    def rows(separator):
        return list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(), delimiter=separator))

    edits = {
        "calculi": {"decision": "2", "note": "stones, not tartar", "Checked by": "Ana"},
        "posterior": {"decision": "Skip"},
        "mass": {"decision": "new", "parent": "obo:ILL_1 finding"},
        "'=comet tail": {"decision": "new", "parent": "mass"},
        "posterior cyst": {"decision": "obo:ILL_2"},
        "liver cysts": {"decision": "accept"},
    }
    edited = [row | edits[row["term"]] for row in rows(",")] + [{"term": "gone", "note": "keep me"}]
    with sheet.open("w", newline="") as file:
        file.write("Review, round 1\n\n")
        writer = csv.DictWriter(file, [*edited[0]], delimiter=";")
        writer.writeheader()
        writer.writerows(edited)
    first = cli(*command)
    matches = {row["term"]: row["match"] for row in first.rows if "term" in row}
    assert [matches[term] for term in TERMS[2:]] == ["partial", "chosen", "label", "new", "skipped", "chosen", "new"]
    module, written = (tmp_path / "module.ttl").read_text(), sheet.read_bytes()
    built = KnowledgeGraph()
    built.load(data=module)
    assert built.query('ASK { ?c rdfs:label "=comet tail" ; rdfs:subClassOf/rdfs:subClassOf obo:ILL_1 }')
    assert built.query('ASK { obo:ILL_2 ?p "posterior cyst" . obo:ILL_3 a owl:Class }') and "anal region" not in module
    kept = {row["term"]: row for row in rows(";")}
    assert (kept["calculi"]["Checked by"], kept["gone"]["note"]) == ("Ana", "keep me")
    assert kept["calculi"]["decision"].endswith("ILL_3") and "'=comet tail" in kept
    assert cli(*command).exit_code == 0
    assert ((tmp_path / "module.ttl").read_text(), sheet.read_bytes()) == (module, written)

    sheet.write_text("term,decision\nmass,obo:BODY_5\n")
    outcome = cli(*command)
    assert outcome.exit_code == 2 and "row 2" in outcome.stderr and "obsolete" in outcome.stderr
    assert (tmp_path / "module.ttl").read_text() == module
    assert "overwritten" in cli(*command, "--review", "terms.txt").stderr


def test_a_review_saved_as_a_workbook_is_read_and_left_alone(library, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "review.xlsx"
    for row in (("Term", "Decision"), ("calculi", 2)):
        book.active.append(row)
    book.save(path)
    before = path.read_bytes()
    assert library.onto_reuse(["calculi"], review=path).terms[0].concepts[0].iri.endswith("ILL_3")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ([Decision("calculi", "7")], "no candidate 7"),
        ([Decision("mass", "accept")], "nothing to accept"),
        ([Decision("mass", "perhaps")], "is not a candidate's number"),
        ([Decision("mass", "obo:NOWHERE_1")], "not a class in the library"),
        ([Decision("mass", "skip"), Decision("masses", "new")], "decided twice"),
        ([Decision("mass", "new", "GB"), Decision("GB", "new", "mass")], "lead back"),
    ],
)
def test_bad_decisions_are_named(library, decisions, message):
    with pytest.raises(InputError, match=message):
        library.onto_reuse(TERMS, decisions=decisions)


def test_the_ultrasound_module_covers_more_than_any_source_at_a_fraction_of_their_size(unpack, data):
    anatomy, diseases = unpack("ontologies/uberon-modules.tar.gz"), unpack("ontologies/doid.tar.gz")
    knowledge = KnowledgeGraph()
    knowledge.onto_add(anatomy / "uberon-from-maxo.obo", diseases / "doid-NCIthesaurus.obo")
    terms = knowledge.onto_terms(data / "ultrasound/reports.jsonl")
    assert {"amniotic fluid", "hydronephrosis", "gestational age"} <= {one.term for one in terms[:40]}
    assert knowledge.onto_recommend(terms, by="wins")[0].name == "uberon-from-maxo"
    result = knowledge.onto_reuse(terms)
    assert all(result.coverage.covered > source.covered for source in result.sources)
    assert result.module.classes < min(source.classes for source in result.sources) / 10
